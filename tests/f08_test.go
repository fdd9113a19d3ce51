package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// The modules only declare, so nothing but a link shows that the library defines it all.
func TestEverythingInF08Links(t *testing.T) {
	if rig.IsPeer(t) {
		t.Skip("it reads gompi's modules")
	}
	var program strings.Builder
	program.WriteString("use mpi_f08\nimplicit none\n")
	const keep = "call keep(%s)\n"
	for _, part := range []struct {
		module, pattern, statement string
		atLeast                    int
	}{
		{"mpi_f08.F90", `(?m)^    (?:subroutine|function) (\w+)\(`, keep, 1100},
		{"mpi_f08_callbacks.f90", `module subroutine (\w+)\(`, keep, 11},
		{"mpi_f08_types.f90", `module subroutine (\w+)\(`, keep, 4},
		{"mpi_f08_link_constants.f90", `\b(MPI_[A-Z_]+)\b[(,\n]`, keep, 10},
		{"mpi_f08_compile_constants.f90", `type\(\w+\), parameter :: (\w+)`, keep, 90},
		{"mpi_f08_types.f90", `:: (\w+)\n +integer\(c_int\) :: MPI_VAL`, "block\ntype(%[1]s) :: h\nclass(*), allocatable :: c\n" +
			"h = %[1]s(1)\nc = h\nprint *, h == h, h /= h, h == 1, h /= 1, 1 == h, 1 /= h\nend block\n", 11},
	} {
		source, err := os.ReadFile(filepath.Join("..", "fortran", "modules", part.module))
		if err != nil {
			t.Fatal(err)
		}
		found := regexp.MustCompile(part.pattern).FindAllSubmatch(source, -1)
		if len(found) < part.atLeast {
			t.Errorf("found only %d of %s in %s", len(found), part.pattern, part.module)
		}
		for _, match := range found {
			fmt.Fprintf(&program, part.statement, match[1])
		}
	}
	source := filepath.Join(t.TempDir(), "everything.f90")
	if err := os.WriteFile(source, []byte(program.String()+"end\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	// Any function will do for keep, since the program never runs.
	rig.CompileFortran(t, source, "-w", "-fallow-argument-mismatch", "-Wl,--defsym=keep_=main")
}
