package main

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/dropin"
)

const rebuild = "rebuild it with gompi's mpicc or mpifort"

func settled(name string, f finding) check { return check{name, func() finding { return f }} }

// programChecks only reads files: neither the program nor its loader runs.
func (p *patient) programChecks(name string) []check {
	only := func(f finding) []check { return []check{settled("program", f)} }
	path := name
	if !strings.Contains(name, "/") {
		path = cmp.Or(p.inPath(name), name)
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return only(trouble.say("%s is not a file; name the program that you give to mpiexec", path))
	}
	var file *os.File
	if err == nil {
		file, err = os.Open(path)
	}
	if err != nil {
		return only(trouble.say("cannot read %s: %v; check its name and permissions", path, withoutPath(err)))
	}
	defer func() { _ = file.Close() }() // it was only read
	start := make([]byte, 256)
	n, _ := file.Read(start) // what is too short is no program
	if line, isScript := bytes.CutPrefix(start[:n], []byte("#!")); isScript {
		return only(p.script(path, string(line)))
	}
	program, err := elf.NewFile(file)
	if err != nil || program.Type != elf.ET_EXEC && program.Type != elf.ET_DYN {
		return only(trouble.say("%s is neither a linked program nor a script that starts with #!; build it with mpicc or mpifort", path))
	}
	libraries := p.librariesOf(path, program)
	return []check{
		settled("program", runnable(path, program)), settled("built for", p.builtFor(program, libraries)),
		settled("libraries", p.missingLibraries(libraries)), settled("debug info", debugInformation(program)),
	}
}

func withoutPath(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withPath.Err
	}
	return err
}

func (p *patient) script(path, start string) finding {
	line, _, _ := strings.Cut(start, "\n")
	words := strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' })
	switch {
	case strings.HasSuffix(line, "\r"):
		return trouble.say("%s is a script with Windows line ends; convert it with dos2unix", path)
	case len(words) == 0 || unix.Access(words[0], unix.X_OK) != nil,
		len(words) == 2 && filepath.Base(words[0]) == "env" && !strings.Contains(words[1], "/") && p.inPath(words[1]) == "":
		return trouble.say("%s is a script for %q, which is missing; install that, or mend the first line", path, line)
	case unix.Access(path, unix.X_OK) != nil:
		return trouble.say("%s may not be run; allow that with `chmod +x`", path)
	}
	return fine.say("%s is a script for %s; to learn its MPI, give the doctor the program or module that it starts", path, strings.Join(words, " "))
}

func runnable(path string, program *elf.File) finding {
	own := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	loader := ""
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			text, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax)) // a damaged one names no file
			loader = string(bytes.TrimRight(text, "\x00"))
		}
	}
	soname, _ := program.DynString(elf.DT_SONAME) // a program has none
	switch {
	case program.Machine != own:
		return trouble.say("%s is for the processor %v, and this is %v; %s on this host", path, program.Machine, own, rebuild)
	case loader == "" && (soname != nil || strings.Contains(filepath.Base(path), ".so")):
		return fine.say("%s is a library", path)
	case loader != "" && unix.Access(loader, unix.X_OK) != nil:
		return trouble.say("%s needs the loader %s, which is missing; %s on this host", path, loader, rebuild)
	case unix.Access(path, unix.X_OK) != nil:
		return trouble.say("%s may not be run; allow that with `chmod +x`", path)
	}
	return fine.say("%s", path)
}

// mpiFamily is a binary interface, as a finding names it.
type mpiFamily string

const (
	noMPI       mpiFamily = ""
	ownMPI      mpiFamily = "gompi"
	mpichABI    mpiFamily = "MPICH's ABI"
	standardABI mpiFamily = "the standard ABI"
	openMPI     mpiFamily = "Open MPI"
	otherMPI    mpiFamily = "another MPI"
)

func familyOf(library string) mpiFamily {
	name := filepath.Base(library)
	among := func(sonames ...string) bool {
		return slices.ContainsFunc(sonames, func(s string) bool { return strings.HasPrefix(name+".", s+".") })
	}
	switch {
	case among("libgompi.so"):
		return ownMPI
	case among("libmpi.so.12", "libmpifort.so.12", "libmpich.so.12", "libmpichfort.so.12"):
		return mpichABI
	case among("libmpi_abi.so.1"):
		return standardABI
	case among("libmpi.so.20", "libmpi.so.40", "libmpi_mpifh.so", "libmpi_usempif08.so"):
		return openMPI
	case among("libmpi.so", "libmpich.so", "libmpi_abi.so", "libmpi_cray.so", "libmpi_gnu.so", "libmpi_intel.so", "libmpi_ibm.so"):
		return otherMPI
	}
	return noMPI
}

// standsIn reports whether mpiexec answers for such a library with gompi's.
func (f mpiFamily) standsIn() bool { return f == mpichABI || f == standardABI }

func (p *patient) builtFor(program *elf.File, libraries []*library) finding {
	mpis := slices.DeleteFunc(slices.Clone(libraries), func(l *library) bool { return familyOf(l.name) == noMPI })
	if len(mpis) == 0 {
		return builtWithoutLibrary(program)
	}
	foreign := slices.IndexFunc(mpis, func(l *library) bool { return familyOf(l.name) == openMPI || familyOf(l.name) == otherMPI })
	l := mpis[max(foreign, 0)]
	family := familyOf(l.name)
	text := string(family) + " (" + l.String() + ")"
	switch {
	case foreign >= 0:
		return trouble.say("%s, which gompi cannot stand in for; %s, or start it with that MPI's launcher", text, rebuild)
	case family.standsIn():
		return fine.say("%s; it runs on gompi under gompi's mpiexec or `gompi run`", text)
	case l.path != "" && !sameFile(l.path, dropin.Library(p.prefix)):
		return caution.say("%s, but it loads %s, of another installation; use that one's mpiexec, or %s", text, l.path, rebuild)
	}
	return fine.say("%s", text)
}

func builtWithoutLibrary(program *elf.File) finding {
	symbols, _ := program.Symbols() // a stripped program has none, but still has its messages
	var constants []byte
	if section := program.Section(".rodata"); section != nil {
		constants, _ = section.Data()
	}
	defines := func(names ...string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Section != elf.SHN_UNDEF && slices.Contains(names, s.Name) })
	}
	switch {
	case defines("ompi_mpi_comm_world") || symbols == nil && bytes.Contains(constants, []byte("ompi_mpi_init")):
		return trouble.say("Open MPI, linked statically, which gompi cannot stand in for; %s", rebuild)
	case defines("PMPI_Init", "MPI_Init", "MPI_Init_thread") || symbols == nil && bytes.Contains(constants, []byte("MPIR_CVAR_")):
		return caution.say("an MPI that is linked statically, so it does not run on gompi's library; %s", rebuild)
	}
	return caution.say("no MPI, unless it loads one as it runs, as Python does; give the doctor that module, or %s", rebuild)
}

func (p *patient) missingLibraries(libraries []*library) finding {
	var missing []string
	hint := ""
	for _, l := range libraries {
		if family := familyOf(l.name); l.path == "" && !family.standsIn() {
			if missing = append(missing, l.String()); family == ownMPI {
				hint = " (gompi's is " + filepath.Join(p.prefix, "lib") + ")"
			}
		}
	}
	if missing != nil {
		return trouble.say("cannot find %s; install what is missing, or add its folder to LD_LIBRARY_PATH%s", strings.Join(missing, ", "), hint)
	}
	return fine.say("none of %d is missing", len(libraries))
}

func debugInformation(program *elf.File) finding {
	if program.Section(".debug_line") != nil || program.Section(".zdebug_line") != nil {
		return fine.say("present, so reports can name files and lines")
	}
	return caution.say("none in the file, so reports give %s in place of lines; build it with -g, and do not strip it",
		either(program.Section(".symtab") != nil, "functions", "offsets"))
}
