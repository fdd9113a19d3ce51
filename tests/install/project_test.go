package install

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gompi/tests/rig"
)

// slow is the hang guard of a whole build.
const slow = 15 * time.Minute

// user is someone who has gompi, and nothing from the test's own environment.
type user struct {
	enter   []string // a command that takes what follows it to their machine
	profile string   // shell commands that put gompi within their reach
	prefix  string   // which is $P to those
}

// sh runs a script that must succeed, in a folder, and returns its output.
func (u user) sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	line := slices.Concat(u.enter, []string{
		"env", "-i", "-C", dir, "PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOME=" + dir, "P=" + u.prefix,
		"sh", "-c", u.profile + "\nset -e\n" + script, "sh",
	}, args)
	return succeed(t, rig.Job{Program: line[0], Args: line[1:], Timeout: slow})
}

// buildSystems each build the programs of testdata, beside their sources.
var buildSystems = map[string]string{
	"cmake": `cmake . && cmake --build .`,
	// Without gompi's own ompi-c.pc, Meson 1.0 would take that of an installed Open MPI before any wrapper.
	"meson":      `PKG_CONFIG_LIBDIR=/nonexistent meson setup out && ninja -C out && find out -maxdepth 1 -type f -name 'sum_*' -exec cp {} . ';'`,
	"autoconf":   `aclocal && autoconf && ./configure && make`,
	"pkg-config": `make -f pkgconfig.mk`,
}

// buildProjects builds a project with each build system, on a machine that has
// MPICH and Open MPI too, and runs its programs.
func (u user) buildProjects(t *testing.T) {
	library := regexp.MustCompile(`libgompi\.so => (.*) \(`)
	for name, script := range buildSystems {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(source(""))))
			u.sh(t, dir, script)
			for _, program := range []string{"sum_c", "sum_cxx", "sum_fortran", "sum_module", "sum_f08"} {
				// mpiexec would run a program of MPICH's just as well, so ldd has a say.
				out := u.sh(t, dir, `mpiexec -n 3 "$1"; ldd "$1"`, "./"+program)
				found := library.FindStringSubmatch(out)
				if !strings.Contains(out, "sum 1..n = 6\n") || found == nil || strings.Contains(out, "libmpi") {
					t.Fatalf("%s is not a working program of gompi:\n%s", program, out)
				}
				if got := u.sh(t, dir, `realpath "$1"`, found[1]); got != u.prefix+"/lib/libgompi.so\n" {
					t.Errorf("%s uses %s", program, got)
				}
			}
		})
	}
}

func realTempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}
