package install

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gompi/impl/version"
	"gompi/tests/rig"
)

func TestPackages(t *testing.T) {
	t.Parallel()
	dist := t.TempDir() + "/two words"
	runMake(t, "dist", "DIST="+dist)
	t.Run("tarball", func(t *testing.T) {
		t.Parallel()
		name := "gompi-" + version.Gompi + "-linux-" + strings.TrimSpace(run(t, "uname", "-m"))
		dir := realTempDir(t) + "/with space"
		must(t, os.Mkdir(dir, 0o755))
		run(t, "tar", "-C", dir, "-xf", filepath.Join(dist, name+".tar.gz"))
		u := user{prefix: filepath.Join(dir, name), profile: `export PATH="$P/bin:$PATH" PKG_CONFIG_PATH="$P/lib/pkgconfig"`}

		const list = `cd "$1" && find . ! -type d -printf '%p %m %l\n' | sort`
		if got, want := run(t, "sh", "-c", list, "sh", u.prefix), run(t, "sh", "-c", list, "sh", install(t, "p")); got != want {
			t.Errorf("the tarball holds\n%s\nbut make install gives\n%s", got, want)
		}
		checkVerbs(t, u.prefix)
		u.buildProjects(t)
	})
	t.Run("deb", func(t *testing.T) {
		t.Parallel()
		checkDebianPackage(t, filepath.Join(dist, "gompi_"+version.Gompi+"_"+runtime.GOARCH+".deb"))
	})
}

func checkVerbs(t *testing.T, prefix string) {
	t.Helper()
	for _, file := range []string{"lib/libgompi.so", "bin/gompi"} {
		info, err := buildinfo.ReadFile(prefix + "/" + file)
		must(t, err)
		if !strings.Contains(info.String(), "-tags=ibverbs") {
			t.Errorf("%s lacks the verbs provider:\n%v", file, info)
		}
	}
}

func TestDistNeedsVerbs(t *testing.T) {
	build := t.TempDir() + "/build"
	got := rig.Run(t, rig.Job{Program: "make", Args: []string{"dist", "IBVERBS=no", "BUILD=" + build}, Dir: rig.Root(), Env: []string{"MAKEFLAGS="}})
	if _, err := os.Stat(build); got.Code == 0 || !strings.Contains(got.Stderr, "install libibverbs-dev") || err == nil {
		t.Errorf("want a refusal before anything is built, got %v", got)
	}
}

// The repository is made from the checkout's files as they are, committed or not.
// What it ignores is left behind, so the clone shows that none of that is needed.
func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	dir := realTempDir(t)
	u := user{prefix: dir + "/with space"}
	u.sh(t, dir, `git init -q --bare origin
		git --git-dir=origin --work-tree="$1" -c core.compression=0 add -A
		git --git-dir=origin --work-tree="$1" -c user.name=test -c user.email= commit -qm test
		git clone -q "file://$PWD/origin" clone`, rig.Root())
	// Go's cache has the Go code, and the C code need not be fast.
	succeed(t, rig.Job{
		Program: "make", Args: []string{"-j2", "install", "BUILD=build", "CFLAGS=-O0", "PREFIX=" + u.prefix},
		Dir: dir + "/clone", Env: []string{"MAKEFLAGS=", "DESTDIR="}, Timeout: slow,
	})
	u.sh(t, dir, `make -C clone clean && test ! -e clone/build && test -z "$(git -C clone status --porcelain)" && rm -rf clone`)

	u.profile = `. /usr/share/modules/init/sh; module use "$P/share/modulefiles"; module load gompi || exit`
	u.buildProjects(t)
	if got := u.sh(t, dir, `module unload gompi; command -v mpicc; echo "$MPI_HOME"`); got != "/usr/bin/mpicc\n\n" {
		t.Errorf("after unloading the module, mpicc and MPI_HOME are %q", got)
	}
}
