package symbols

import (
	"debug/elf"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gompi/impl/callstack"
)

func run(t *testing.T, dir, command string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", command)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, out)
	}
}

// build makes a library of the source, and returns the frame at the start of each symbol.
func build(t *testing.T, name, source, flags string, symbols ...string) (dir string, frames []callstack.Frame) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "gcc -shared -fPIC -nostdlib -o solver "+flags+" "+name)
	path := filepath.Join(dir, "solver")
	for _, symbol := range symbols {
		all := readModule(path, "").functions
		i := slices.IndexFunc(all, func(s elf.Symbol) bool { return s.Name == symbol })
		if i < 0 {
			t.Fatalf("%s is not among %v", symbol, all)
		}
		frames = append(frames, callstack.Frame{Module: path, Offset: all[i].Value})
	}
	return dir, frames
}

const solver = "\n\n__attribute__((visibility(\"hidden\"))) void exchange(void) {}\n"

func TestWhereverTheInformationIs(t *testing.T) {
	const (
		split     = "objcopy --only-keep-debug solver solver.debug; strip solver; "
		link      = split + "objcopy --add-gnu-debuglink=solver.debug solver; "
		whole     = "solver.c:3 in exchange"
		noID      = "-g -Wl,--build-id=none"
		rebuilt   = "echo 'void other(void) {}' >other.c; gcc -g -shared -nostdlib -o solver.debug other.c"
		offsetAt  = "solver+"
		namedOnly = "exchange (solver+"
	)
	for name, c := range map[string]struct{ flags, then, want string }{
		"DWARF 5":               {"-gdwarf-5", "", whole},
		"DWARF 4":               {"-gdwarf-4 -O2", "", whole},
		"compressed":            {"-g", "objcopy --compress-debug-sections=zlib solver", whole},
		"compressed of old":     {"-g", "objcopy --compress-debug-sections=zlib-gnu solver", whole},
		"linked":                {"-g", link, whole},
		"linked by checksum":    {noID, link + "mkdir .debug; mv solver.debug .debug", whole},
		"by build id":           {"-g -Wl,--build-id=0xabcdef01", split + "mkdir -p .build-id/ab; mv solver.debug .build-id/ab/cdef01.debug", whole},
		"of another build":      {"-g", link + rebuilt, offsetAt},
		"with another checksum": {noID, link + rebuilt + " -Wl,--build-id=none", offsetAt},
		"only symbols":          {"", "", namedOnly},
		"stripped":              {"-g", "strip solver", offsetAt},
		"gone":                  {"-g", "rm solver", offsetAt},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, frames := build(t, "solver.c", solver, c.flags, "exchange")
			run(t, dir, c.then)
			r := Resolver{DebugRoot: dir}
			if got := r.Site(frames).String(); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNamesOfOtherLanguages(t *testing.T) {
	const fortran = "module halo\ncontains\nsubroutine swap()\nend subroutine\nend module\nend\n"
	for _, c := range []struct{ file, source, flags, symbol, want string }{
		{"a.f90", fortran, "-g", "__halo_MOD_swap", "halo::swap"},
		{"a.f90", fortran, "", "__halo_MOD_swap", "halo::swap"},
		{"a.f90", fortran, "-g", "MAIN__", "the main program"},
		{"a.f90", fortran, "", "MAIN__", "the main program"},
		{"a.cc", "namespace n { struct Grid { void swap(); }; void Grid::swap() {} }", "-g", "_ZN1n4Grid4swapEv", "n::Grid::swap"},
	} {
		_, frames := build(t, c.file, c.source, c.flags, c.symbol)
		if got := new(Resolver).Site(frames).Function; got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.symbol, c.flags, got, c.want)
		}
	}
}

func TestTheCallIsTheOutermost(t *testing.T) {
	_, ours := build(t, "a.c", "void lane(void) {} void PMPI_Wait(void) {} void PMPI_Recv(void) {} void mpi_recv_(void) {}",
		"-Wl,-soname,libgompi.so", "lane", "PMPI_Wait", "PMPI_Recv", "mpi_recv_")
	_, theirs := build(t, "solver.c", solver+"void MPI_Recv(void) {} void mpi_setup_(void) {}", "-g", "exchange", "MPI_Recv", "mpi_setup_")
	for _, c := range []struct {
		frames         []callstack.Frame
		call, function string
	}{
		{[]callstack.Frame{ours[1], ours[0], ours[2], theirs[0], ours[1]}, "MPI_Recv", "exchange"},
		{[]callstack.Frame{ours[2], theirs[1], ours[3], theirs[0]}, "MPI_Recv", "exchange"}, // through a profiler
		{[]callstack.Frame{ours[3], theirs[2], theirs[0]}, "MPI_Recv", "mpi_setup_"},
		{[]callstack.Frame{ours[0], theirs[0]}, "", "exchange"},
		{ours[1:2], "MPI_Wait", ""},
		{nil, "", ""},
	} {
		if got := new(Resolver).Site(c.frames); got.Call != c.call || got.Function != c.function {
			t.Errorf("%v: got %#v, want %q in %q", c.frames, got, c.call, c.function)
		}
	}
}

func TestEveryBindingHasTheCName(t *testing.T) {
	for want, symbols := range map[string]string{
		"MPI_Recv":         "MPI_Recv PMPI_Recv.cold MPI_RECV mpi_recv__ pmpi_recv_ mpi_recv_f08ts_ pmpir_recv_f08ts_ mpi_recv_fts",
		"MPI_Irecv_c":      "PMPI_Irecv_c mpi_irecv_c_f08ts_cfi mpi_irecv_f08ts_large_",
		"MPIX_Comm_shrink": "PMPIX_Comm_shrink pmpixr_comm_shrink_f08_",
		"MPI_T_cvar_read":  "PMPI_T_cvar_read",
		"":                 "main mpi mpi_ mpirinitf_ gompi_cross",
	} {
		for symbol := range strings.FieldsSeq(symbols) {
			if got := mpiName(symbol); got != want {
				t.Errorf("%s: got %q, want %q", symbol, got, want)
			}
		}
	}
}

func TestDamagedFilesKeepTheOffset(t *testing.T) {
	_, frames := build(t, "solver.c", solver, "-g -Wl,-N", "exchange")
	path := frames[0].Module
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	check := func() {
		if got := new(Resolver).Site(frames); got.Offset != frames[0].Offset || strings.Contains(got.String(), "\n") {
			t.Fatalf("got %#v", got)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		damaged := slices.Clone(whole)
		for range 8 {
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		}
		if err := os.WriteFile(path, damaged, 0o644); err != nil {
			t.Fatal(err)
		}
		check()
	}
	frames[0].Module += ".fifo"
	if err := syscall.Mkfifo(frames[0].Module, 0o600); err != nil {
		t.Fatal(err)
	}
	check()
}

func TestRecursionIsFolded(t *testing.T) {
	got := foldRecursion(strings.Fields("x x a b a b a b a m"))
	if want := []string{"x", "x", "a", "b", "... those 2 lines at least 2 more times", "a", "m"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
