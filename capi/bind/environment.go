package bind

import (
	"strings"
	"syscall"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// infoCreateEnv asks the kernel for the arguments if the program passes none.
func infoCreateEnv(argc int, argv mem.Addr) (*impl.Info, error) {
	if argc < 0 {
		return nil, errs.Invalid(errs.Arg, "argc", argc, "must not be negative")
	}
	if argc == 0 || argv == 0 {
		return proc.InfoCreateEnv(commandLine()), nil
	}
	var args []string
	for i := range argc {
		arg := *mem.At[mem.Addr](argv.Plus(8 * i))
		if arg == 0 {
			break
		}
		args = append(args, stringAt(arg))
	}
	return proc.InfoCreateEnv(args), nil
}

// commandLine reads as much of the process's arguments as an info object can hold.
func commandLine() []string {
	fd, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	var text [syscall.PathMax + impl.MaxInfoVal]byte
	n, _ := syscall.Read(fd, text[:])
	if n <= 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text[:n]), "\x00"), "\x00")
}

// logClock may replace a reading of MPI_Wtime with that of the run that is being replayed.
func logClock(reading mem.Addr) {
	seconds := mem.At[float64](reading)
	*seconds = proc.Wtime(*seconds)
}
