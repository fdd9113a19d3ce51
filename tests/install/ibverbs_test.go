package install

import (
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestNothingLinksToLibibverbs(t *testing.T) {
	for _, name := range []string{"lib/libgompi.so", "bin/gompi"} {
		file, err := elf.Open(filepath.Join(rig.Prefix(t), name))
		must(t, err)
		libraries, err := file.ImportedLibraries()
		must(t, err)
		symbols, err := file.ImportedSymbols()
		must(t, err)
		must(t, file.Close())
		for _, symbol := range symbols {
			libraries = append(libraries, symbol.Name)
		}
		if needs := strings.Join(libraries, " "); !strings.Contains(needs, "libc.so") || strings.Contains(needs, "ibv") {
			t.Errorf("%s needs %s", name, needs)
		}
	}
}

// The compilers are stand-ins that write their arguments as their output.
func TestMakeFollowsTheHeadersOfLibibverbs(t *testing.T) {
	build := t.TempDir()
	headers := filepath.Join(build, "headers")
	compiler := "'" + script(t, `all=$*
case $all in *infiniband/verbs.h*) exec test -e "$HEADERS" ;; esac
while [ "$1" != -o ]; do shift; done
mkdir -p "${2%/*}" && echo "$all" >"$2"`) + "'"
	products := []string{filepath.Join(build, "lib/libgompi.so"), filepath.Join(build, "bin/gompi")}
	check := func(wantProvider bool) {
		t.Helper()
		args := []string{"HEADERS=" + headers, "MAKEFLAGS=", "make", "-s", "-C", rig.Root(), "BUILD=" + build, "CC=" + compiler, "GO=" + compiler}
		said := strings.TrimSpace(run(t, "env", append(args, products...)...))
		if told := strings.Contains(said, "libibverbs-dev"); told == wantProvider || strings.Contains(said, "\n") {
			t.Errorf("with headers %v, make said %q", wantProvider, said)
		}
		for _, product := range products {
			command, err := os.ReadFile(product)
			must(t, err)
			if strings.Contains(string(command), "-tags ibverbs") != wantProvider {
				t.Errorf("with headers %v, %s was made by go %s", wantProvider, product, command)
			}
		}
	}
	check(false)
	must(t, os.WriteFile(headers, nil, 0o600))
	check(true)
	must(t, os.Remove(headers))
	check(false)
}

// The other tests of the package run with the tag.
func TestProviderWithoutItsHeaders(t *testing.T) {
	if said := run(t, "go", "test", "-tags=", "-v", "-run", "TestLoad", "gompi/impl/ib/ibverbs"); !strings.Contains(said, "PASS: TestLoadNamesTheHeaders") {
		t.Error(said)
	}
}
