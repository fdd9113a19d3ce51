// Package dropin makes programs that were built against MPICH load gompi.
//
// It does so through the dynamic loader's audit interface: the library built
// from audit/ answers every search for one of MPICH's sonames with libgompi.so,
// and for libmpi_abi.so.1 with gompi's.
package dropin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	auditVariable = "LD_AUDIT"
	auditName     = "libgompi-audit.so"
)

// Prefix returns the installation that the running executable is in: the
// parent of its folder, with symbolic links resolved.
func Prefix() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where gompi is installed: %w", err)
	}
	return filepath.Dir(filepath.Dir(executable)), nil
}

// Library returns the path of libgompi.so under prefix.
func Library(prefix string) string {
	return filepath.Join(prefix, "lib", "libgompi.so")
}

// AuditLibrary returns the path of the audit library under prefix.
func AuditLibrary(prefix string) string {
	return filepath.Join(prefix, "lib", "gompi", auditName)
}

// Environ returns a copy of env under which programs built against MPICH load
// the gompi in prefix. Other audit libraries stay, but for that of another gompi.
func Environ(prefix string, env []string) ([]string, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, fmt.Errorf("cannot tell where gompi is installed: %w", err)
	}
	audit := AuditLibrary(prefix)
	for _, file := range []string{audit, Library(prefix)} {
		// The loader would only warn, and go on to run the program on MPICH.
		if _, err := os.Stat(file); err != nil {
			return nil, fmt.Errorf("gompi's installation is incomplete (%w); run `make install` again", err)
		}
	}
	if strings.Contains(audit, ":") {
		return nil, fmt.Errorf("%s cannot name %q, because of its colon; install gompi elsewhere", auditVariable, audit)
	}
	// glibc skips longer entries without a word.
	const longestEntry = 254
	if len(audit) > longestEntry {
		return nil, fmt.Errorf("%s cannot name %q, because it is over %d bytes long; install gompi elsewhere",
			auditVariable, audit, longestEntry)
	}
	rest, others := splitAudit(env)
	return append(reserveStaticTLS(rest), auditVariable+"="+strings.Join(append(others, audit), ":")), nil
}

// reserveStaticTLS widens the spare thread-local storage, unless env sets its size.
// Under any audit library glibc fixes that storage before it has seen the program's
// libraries, and one with over 1.6 KB of it, such as jemalloc, would fail to load.
// The reserve comes out of every thread's stack, so it stays small.
func reserveStaticTLS(env []string) []string {
	const variable, tunable, bytes = "GLIBC_TUNABLES=", "glibc.rtld.optional_static_tls=", "4096"
	for i, entry := range env {
		if list, found := strings.CutPrefix(entry, variable); found {
			if !strings.Contains(list, tunable) {
				env[i] = variable + strings.TrimPrefix(list+":"+tunable+bytes, ":")
			}
			return env
		}
	}
	return append(env, variable+tunable+bytes)
}

// Without returns a copy of env in which no gompi stands in for MPICH.
func Without(env []string) []string {
	rest, others := splitAudit(env)
	if len(others) == 0 {
		return rest
	}
	return append(rest, auditVariable+"="+strings.Join(others, ":"))
}

// splitAudit returns env less LD_AUDIT, and the libraries in it that are not gompi's.
func splitAudit(env []string) (rest, others []string) {
	for _, entry := range env {
		list, isAudit := strings.CutPrefix(entry, auditVariable+"=")
		if !isAudit {
			rest = append(rest, entry)
			continue
		}
		for library := range strings.SplitSeq(list, ":") {
			if library != "" && filepath.Base(library) != auditName {
				others = append(others, library)
			}
		}
	}
	return rest, others
}
