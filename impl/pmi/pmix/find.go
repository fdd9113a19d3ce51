// Package pmix joins a job under a PMIx launcher, through a libpmix that it
// loads at run time. Building it needs no part of PMIx.
package pmix

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gompi/impl/pmi"
)

const soname = "libpmix.so.2"

// candidates lists where to look for libpmix, best first. The launcher's own
// comes first, since it is sure to suit the server.
func candidates(setting string, getenv func(string) string) (paths []string) {
	if setting != "" {
		return []string{setting}
	}
	for folder := range pmi.Ancestors() {
		maps, _ := os.ReadFile(folder + "/maps") // unreadable for another user's daemon, such as Slurm's
		if path := libraryIn(string(maps)); path != "" {
			paths = append(paths, path)
			break
		}
	}
	for _, name := range []string{"PMIX_PREFIX", "PRTE_PREFIX", "OPAL_PREFIX"} {
		if prefix := getenv(name); filepath.IsAbs(prefix) {
			paths = append(paths, filepath.Join(prefix, "lib", soname), filepath.Join(prefix, "lib64", soname))
		}
	}
	machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	return append(paths, soname, "/usr/lib/"+machine+"-linux-gnu/pmix2/lib/"+soname, "libpmix.so")
}

// libraryIn finds libpmix in the text of a process's maps.
func libraryIn(maps string) string {
	for line := range strings.Lines(maps) {
		if start := strings.IndexByte(line, '/'); start >= 0 {
			if path := strings.TrimSuffix(line[start:], "\n"); strings.HasPrefix(filepath.Base(path), "libpmix.so") {
				return path
			}
		}
	}
	return ""
}
