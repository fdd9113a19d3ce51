package dropin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// emptyInstallation makes a prefix with the files that Environ looks for.
func emptyInstallation(t *testing.T, name string) string {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), name)
	if err := os.MkdirAll(filepath.Dir(AuditLibrary(prefix)), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{AuditLibrary(prefix), Library(prefix)} {
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return prefix
}

func TestEnviron(t *testing.T) {
	prefix := emptyInstallation(t, "a prefix")
	audit := AuditLibrary(prefix)
	const reserve = "glibc.rtld.optional_static_tls=4096"
	for _, c := range []struct{ env, want []string }{
		{[]string{"A=1"}, []string{"A=1", "GLIBC_TUNABLES=" + reserve, "LD_AUDIT=" + audit}},
		{
			[]string{"LD_AUDIT=/old/libgompi-audit.so:/tracer.so", "GLIBC_TUNABLES=glibc.malloc.check=3"},
			[]string{"GLIBC_TUNABLES=glibc.malloc.check=3:" + reserve, "LD_AUDIT=/tracer.so:" + audit},
		},
		{
			[]string{"GLIBC_TUNABLES=glibc.rtld.optional_static_tls=9"},
			[]string{"GLIBC_TUNABLES=glibc.rtld.optional_static_tls=9", "LD_AUDIT=" + audit},
		},
	} {
		before := slices.Clone(c.env)
		for _, env := range [][]string{c.env, c.want} { // doing it twice changes nothing more
			if got, err := Environ(prefix, env); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%q gives %q, %v; want %q", env, got, err, c.want)
			}
		}
		if !slices.Equal(c.env, before) {
			t.Errorf("the caller's %q became %q", before, c.env)
		}
	}
}

func TestEnvironRefusesWhatTheLoaderWouldSkip(t *testing.T) {
	for prefix, reason := range map[string]string{
		t.TempDir():                 "incomplete",
		emptyInstallation(t, "a:b"): "colon",
		emptyInstallation(t, strings.Repeat("x", 250)): "bytes long",
	} {
		if _, err := Environ(prefix, nil); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s gives %v; want %q", prefix, err, reason)
		}
	}
}

func TestWithout(t *testing.T) {
	for entry, want := range map[string][]string{
		"LD_AUDIT=/p/libgompi-audit.so":            {"A=1"},
		"LD_AUDIT=/p/libgompi-audit.so:/tracer.so": {"A=1", "LD_AUDIT=/tracer.so"},
	} {
		if got := Without([]string{entry, "A=1"}); !slices.Equal(got, want) {
			t.Errorf("%s gives %q; want %q", entry, got, want)
		}
	}
}
