package impl

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/pmi"
)

// InitialErrhandlerVariable names the handler that applies until the program sets one.
const InitialErrhandlerVariable = "GOMPI_INITIAL_ERRHANDLER"

func errhandlerNames() [UserHandler]string {
	return [...]string{ErrorsAreFatal: "mpi_errors_are_fatal", ErrorsReturn: "mpi_errors_return", ErrorsAbort: "mpi_errors_abort"}
}

// InitialErrhandler returns the handler of the predefined communicators at the
// start, and of failures that belong to no object. It works before Init.
func (p *Process) InitialErrhandler() *Errhandler {
	wanted := p.Getenv(InitialErrhandlerVariable)
	for kind, name := range errhandlerNames() {
		if name == wanted {
			return &p.errhandlers[kind]
		}
	}
	return &p.errhandlers[ErrorsAreFatal]
}

// Getenv reads the process's environment. It needs no lock.
func (p *Process) Getenv(name string) string {
	for _, entry := range p.config.Environ() {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// InfoCreateEnv is MPI_Info_create_env. It works before Init.
func (p *Process) InfoCreateEnv(args []string) *Info {
	info := NewInfo()
	if len(args) > 0 {
		info.put("command", args[0])
	}
	if len(args) > 1 {
		info.put("argv", strings.Join(args[1:], " "))
	}
	if size := p.announcedSize(); size != "" {
		info.put("maxprocs", size)
	}
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		info.put("host", unix.ByteSliceToString(system.Nodename[:]))
		info.put("arch", unix.ByteSliceToString(system.Machine[:]))
	}
	if directory, err := unix.Getwd(); err == nil {
		info.put("wdir", directory)
	}
	info.put("mpi_initial_errhandler", errhandlerNames()[p.InitialErrhandler().Kind])
	return info
}

// announcedSize returns the job's size, or nothing if only connecting would tell it.
func (p *Process) announcedSize() string {
	if launcher := p.launcher.Load(); launcher != nil {
		return strconv.Itoa((*launcher).Job().Size)
	}
	if size := p.recordedSize(); size > 0 {
		return strconv.Itoa(size)
	}
	if size := pmi.Announced(p.Getenv).Size; size > 0 {
		return strconv.Itoa(size)
	}
	return ""
}

// FillEnv makes env what MPI_INFO_ENV is once MPI has started.
func (p *Process) FillEnv(env *Info, args []string) {
	env.entries = p.InfoCreateEnv(args).entries
	env.put("maxprocs", strconv.Itoa(p.job.Size))
	env.put(threadLevelKey, p.threadLevel.String())
	env.put(memoryKindsKey, defaultMemoryKinds)
}
