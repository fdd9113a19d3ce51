package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// library is an MPI implementation with the settings that suit it best.
type library struct {
	name, title string
	folder      string // of a peer's prefix, within the peers' folder
	pkg         string // a peer's conda-forge package
	link        string
	shm, tcp    transport
	flags       []string // for mpiexec
	fitting     []string // more flags when each rank has a core
	crowded     []string // more flags when not

	prefix, program string // set by prepare
}

// transport is what makes a library use shared memory, or loopback TCP.
type transport struct{ env, flags []string }

const gompi = "gompi"

func libraries() []*library {
	ucxShared, ucxTCP := []string{"UCX_TLS=self,sm"}, []string{"UCX_TLS=tcp,self", "UCX_NET_DEVICES=lo"}
	overUCX := strings.Fields("--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any")
	openMPI := func(name, title string, shm, tcp transport) *library {
		return &library{
			name: name, title: title, folder: "openmpi", pkg: "openmpi=5.0.11", link: "-lmpi", shm: shm, tcp: tcp,
			flags:   []string{"--allow-run-as-root", "--oversubscribe"},
			fitting: []string{"--bind-to", "core"},
			// Open MPI counts the host's cores, not those it is confined to.
			crowded: []string{"--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"},
		}
	}
	return []*library{
		{name: gompi, title: "gompi", link: "-lgompi", tcp: transport{env: []string{"GOMPI_CHANNEL=tcp"}}},
		{
			name: "mpich", title: "MPICH", folder: "mpich", pkg: "mpich=5.0.2", link: "-lmpi",
			shm: transport{env: ucxShared}, tcp: transport{env: append([]string{"MPIR_CVAR_NOLOCAL=1"}, ucxTCP...)},
			fitting: []string{"-bind-to", "core"},
		},
		openMPI("openmpi", "Open MPI", transport{ucxShared, strings.Fields("--mca pml ob1 --mca btl self,sm")},
			transport{ucxShared, strings.Fields("--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo")}),
		openMPI("ucx", "Open MPI, UCX", transport{ucxShared, overUCX}, transport{ucxTCP, overUCX}),
	}
}

func (l *library) transportFor(r row) transport {
	if r.overTCP() {
		return l.tcp
	}
	return l.shm
}

func (l *library) mpiexec() string { return filepath.Join(l.prefix, "bin", "mpiexec") }

// prepare finds or installs the library, and builds the sources in the work folder against it.
func (l *library) prepare(o *options, work string) error {
	l.prefix = o.prefix
	if l.name != gompi {
		l.prefix = filepath.Join(o.peers, l.folder)
	}
	if _, err := os.Stat(l.mpiexec()); err != nil {
		if l.name == gompi {
			return fmt.Errorf("%w: run make first", err)
		}
		if !o.install {
			return err
		}
		if err := l.install(); err != nil {
			return err
		}
	}
	l.program = filepath.Join(work, l.name)
	lib := filepath.Join(l.prefix, "lib")
	files, err := programSources(work)
	if err != nil {
		return err
	}
	// The conda wrappers want conda's compilers, and all must get the same one anyway.
	return compile(l.program, append(files, "-I", filepath.Join(l.prefix, "include"), "-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib, l.link, "-ldl")...)
}

// programSources returns the paths that the MPI program's files have under folder.
func programSources(folder string) ([]string, error) {
	names, err := fs.Glob(sources, "src/*.c")
	for i, name := range names {
		names[i] = filepath.Join(folder, name)
	}
	return names, err
}

func compile(program string, args ...string) error {
	return runQuietly("gcc", append([]string{"-O2", "-pthread", "-Wall", "-Wextra", "-Werror", "-o", program}, args...)...)
}

func (l *library) install() error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errors.New("it is not installed: put micromamba on the PATH to have it installed, or use -peers")
	}
	fmt.Fprintf(os.Stderr, "Installing %s from conda-forge in %s\n", l.pkg, l.prefix)
	return runQuietly("micromamba", "create", "-y", "-q", "-p", l.prefix, "-c", "conda-forge", l.pkg)
}

// launchFlags returns what goes between mpiexec and -n.
func (l *library) launchFlags(r row) []string {
	if r.busyThreads() > benchCores {
		return slices.Concat(l.flags, l.transportFor(r).flags, l.crowded)
	}
	return slices.Concat(l.flags, l.transportFor(r).flags, l.fitting)
}

func runQuietly(name string, args ...string) error {
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}
