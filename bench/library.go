package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// library is an MPI implementation with the settings that suit it best within a host.
type library struct {
	name, title string
	folder      string // of a peer's prefix, within the peers' folder
	pkg         string // a peer's conda-forge package
	link        string
	env         []string
	flags       []string // for mpiexec
	fitting     []string // more flags when each rank has a core
	crowded     []string // more flags when not

	prefix, program string // set by prepare
}

const gompi = "gompi"

func libraries() []*library {
	openMPI := func(name, title string, flags ...string) *library {
		return &library{
			name: name, title: title, folder: "openmpi", pkg: "openmpi=5.0.11", link: "-lmpi",
			env:     []string{"UCX_TLS=self,sm"},
			flags:   append([]string{"--allow-run-as-root", "--oversubscribe"}, flags...),
			fitting: []string{"--bind-to", "core"},
			// Open MPI counts the host's cores, not those it is confined to.
			crowded: []string{"--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"},
		}
	}
	return []*library{
		{name: gompi, title: "gompi", link: "-lgompi"},
		{
			name: "mpich", title: "MPICH", folder: "mpich", pkg: "mpich=5.0.2", link: "-lmpi",
			env: []string{"UCX_TLS=self,sm"}, fitting: []string{"-bind-to", "core"},
		},
		openMPI("openmpi", "Open MPI", "--mca", "pml", "ob1", "--mca", "btl", "self,sm"),
		openMPI("ucx", "Open MPI, UCX", "--mca", "pml", "ucx", "--mca", "pml_ucx_tls", "any", "--mca", "pml_ucx_devices", "any"),
	}
}

func (l *library) mpiexec() string { return filepath.Join(l.prefix, "bin", "mpiexec") }

// prepare finds or installs the library, and builds source against it in the work folder.
func (l *library) prepare(o *options, source, work string) error {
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
	// The conda wrappers want conda's compilers, and all must get the same one anyway.
	return runQuietly("gcc", "-O2", "-pthread", "-Wall", "-Wextra", "-Werror", "-I", filepath.Join(l.prefix, "include"),
		"-o", l.program, source, "-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib, l.link)
}

func (l *library) install() error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errors.New("it is not installed: put micromamba on the PATH to have it installed, or use -peers")
	}
	fmt.Fprintf(os.Stderr, "Installing %s from conda-forge in %s\n", l.pkg, l.prefix)
	return runQuietly("micromamba", "create", "-y", "-q", "-p", l.prefix, "-c", "conda-forge", l.pkg)
}

// launchFlags returns what goes between mpiexec and -n.
func (l *library) launchFlags(busyThreads int) []string {
	if busyThreads > benchCores {
		return slices.Concat(l.flags, l.crowded)
	}
	return slices.Concat(l.flags, l.fitting)
}

func runQuietly(name string, args ...string) error {
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}
