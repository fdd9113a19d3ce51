// Package install tests gompi as `make install` leaves it.
package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gompi/impl/version"
	"gompi/tests/rig"
)

// awkward is a folder name that a careless script would split, expand or run.
const awkward = `my 'gompi' "$HOME" *, v1`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// succeed runs a job that must exit with 0, and returns its output.
func succeed(t *testing.T, job rig.Job) string {
	t.Helper()
	result := rig.Run(t, job)
	if result.Code != 0 {
		t.Fatalf("%s %q: %v", job.Program, job.Args, result)
	}
	return result.Stdout
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return succeed(t, rig.Job{Program: program, Args: args})
}

// runMake never rebuilds, since other tests are using what is built.
func runMake(t *testing.T, args ...string) {
	t.Helper()
	build := rig.Prefix(t)
	if inside, ok := strings.CutPrefix(build, rig.Root()+"/"); ok {
		build = inside // the checkout's own path may hold spaces
	}
	succeed(t, rig.Job{
		Program: "make", Args: append([]string{"--old-file=all", "BUILD=" + build}, args...),
		Dir: rig.Root(), Env: []string{"MAKEFLAGS=", "DESTDIR="},
	})
}

// install installs into a new folder of the given name.
func install(t *testing.T, name string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	prefix := filepath.Join(parent, name)
	runMake(t, "install", "PREFIX="+prefix)
	return prefix
}

func source(name string) string {
	return filepath.Join(rig.Root(), "tests", "install", "testdata", name)
}

// checkProgram runs a build of sum.c or sum.f, which must use the library in prefix.
func checkProgram(t *testing.T, prefix, program string) {
	t.Helper()
	if out := run(t, prefix+"/bin/mpirun", "-n", "3", program); !strings.Contains(out, "sum 1..n = 6\n") {
		t.Errorf("%s printed %q", program, out)
	}
	libraries := run(t, "ldd", program)
	if !strings.Contains(libraries, "libgompi.so => "+prefix+"/") && !strings.Contains(libraries, "libmpi_abi.so.1 => "+prefix+"/") {
		t.Errorf("%s does not use the library in %s:\n%s", program, prefix, libraries)
	}
}

func TestStagedInstallAndUninstall(t *testing.T) {
	stage, prefix := filepath.Join(t.TempDir(), awkward), filepath.Join(t.TempDir(), "opt")
	runMake(t, "install", "DESTDIR="+stage, "PREFIX="+prefix)
	runMake(t, "install", "DESTDIR="+stage, "PREFIX="+prefix) // an upgrade
	for file, mode := range map[string]fs.FileMode{
		"bin/mpiexec": 0o755, "bin/mpirun": 0o755, "bin/gompi": 0o755, "bin/mpicc": 0o755, "bin/mpicxx": 0o755,
		"bin/mpif77": 0o755, "bin/mpif90": 0o755, "bin/mpifort": 0o755, "lib/libgompi.so": 0o755,
		"lib/libgompi-ch3-unix.so": 0o755, "include/gompi_channel.h": 0o644,
		"include/mpi.h": 0o644, "include/mpif.h": 0o644, "lib/pkgconfig/gompi.pc": 0o644,
	} {
		if info, err := os.Stat(filepath.Join(stage, prefix, file)); err != nil || info.Mode() != mode {
			t.Errorf("%s is %v, %v; want a file of mode %v", file, info, err, mode)
		}
	}
	if _, err := os.Stat(prefix); err == nil {
		t.Errorf("%s was written in spite of DESTDIR", prefix)
	}

	runMake(t, "uninstall", "DESTDIR="+stage, "PREFIX="+prefix)
	if left := run(t, "find", stage, "!", "-type", "d"); left != "" {
		t.Errorf("uninstall left:\n%s", left)
	}
}

func TestWrappersInAMovedPrefix(t *testing.T) {
	first := install(t, "first")
	prefix := filepath.Join(filepath.Dir(first), awkward)
	must(t, os.Rename(first, prefix))
	for wrapper, file := range map[string]string{
		"mpicc": "sum.c", "mpicxx": "sum.c", "mpicc_abi": "sum.c", "mpif77": "sum.f", "mpif90": "sum.f", "mpifort": "sum.f",
	} {
		t.Run(wrapper, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			link := dir + "/another name"
			must(t, os.Symlink(prefix+"/bin/"+wrapper, link))
			run(t, link, "-c", source(file), "-o", dir+"/sum.o")
			run(t, link, dir+"/sum.o", "-o", dir+"/sum")
			checkProgram(t, prefix, dir+"/sum")
		})
	}
}

func TestChannelInAMovedPrefix(t *testing.T) {
	first := install(t, "first")
	prefix := filepath.Join(filepath.Dir(first), awkward)
	must(t, os.Rename(first, prefix))
	must(t, os.Rename(prefix+"/lib/libgompi-ch3-unix.so", prefix+"/lib/libgompi-ch3-moved.so"))
	program := t.TempDir() + "/sum"
	run(t, prefix+"/bin/mpicc", source("sum.c"), "-o", program)
	run(t, prefix+"/bin/gompi", "channel-test", "moved", "dial")
	t.Setenv("GOMPI_CHANNEL", "moved")
	checkProgram(t, prefix, program)
}

func TestPlainCompiler(t *testing.T) {
	prefix, program := install(t, "gompi"), t.TempDir()+"/sum"
	succeed(t, rig.Job{
		Program: "gcc", Args: []string{source("sum.c"), "-lgompi", "-o", program},
		Env: []string{"CPATH=" + prefix + "/include", "LIBRARY_PATH=" + prefix + "/lib", "LD_RUN_PATH=" + prefix + "/lib"},
	})
	checkProgram(t, prefix, program)
	if out := run(t, program); !strings.HasPrefix(out, "sum 1..n = 1\n"+version.Library) {
		t.Errorf("without mpiexec it printed %q", out)
	}
}

func TestPkgConfig(t *testing.T) {
	prefix, program := install(t, "with space"), t.TempDir()+"/sum"
	t.Setenv("PKG_CONFIG_PATH", prefix+"/lib/pkgconfig")
	if got := run(t, "pkg-config", "--modversion", "gompi"); got != version.Gompi+"\n" {
		t.Errorf("the version is %q", got)
	}
	// As in a Makefile, a shell reads the flags.
	run(t, "sh", "-c", `gcc "$1" -o "$2" `+run(t, "pkg-config", "--cflags", "--libs", "gompi"), "sh", source("sum.c"), program)
	checkProgram(t, prefix, program)
}

func TestCMakeFindsIt(t *testing.T) {
	prefix, build := install(t, "with space"), t.TempDir()
	t.Setenv("MAKEFLAGS", "")
	run(t, "cmake", "-S", source(""), "-B", build, "-DMPI_HOME="+prefix)
	run(t, "cmake", "--build", build)
	checkProgram(t, prefix, build+"/sum_c")
	checkProgram(t, prefix, build+"/sum_fortran")
}
