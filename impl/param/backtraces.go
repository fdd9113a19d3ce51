package param

import "time"

// Backtraces holds the settings of backtraces.
type Backtraces struct {
	Backtrace        bool          `env:"GOMPI_BACKTRACE" default:"true" help:"Print a backtrace on a crash, a fatal MPI error or MPI_Abort. Without it gompi installs no signal handler and no signal stack."`
	BacktraceTimeout time.Duration `env:"GOMPI_BACKTRACE_TIMEOUT" default:"1500ms" min:"1ms" max:"10m" help:"How long a failing rank waits for the source lines of its backtrace. After that it prints modules and offsets."`
	BacktraceInGo    bool          `env:"GOMPI_BACKTRACE_IN_GO" default:"false" help:"The Go runtime's own tracebacks list the C frames that called it. This slows each call that enters Go by about a tenth."`
}
