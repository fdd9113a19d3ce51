package param

import "time"

// Checking holds the settings of mpiexec --check.
type Checking struct {
	Check     bool          `env:"GOMPI_CHECK" default:"0" help:"Report collectives and types that disagree, misused buffers and leftovers. All ranks must have the same value. mpiexec --check sets it."`
	CheckWait time.Duration `env:"GOMPI_CHECK_WAIT" default:"5s" help:"How long GOMPI_CHECK may keep a send waiting for its receive, or a collective for the other ranks. With 0s neither waits, and sends that need buffering are not found."`
}
