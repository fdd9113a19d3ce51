package param

// Profiling holds the settings of mpiexec --profile and --trace.
type Profiling struct {
	Profile bool   `env:"GOMPI_PROFILE" default:"0" help:"When the job ends, gompi's mpiexec prints the time in MPI by call and rank, and who waited for whom. mpiexec --profile sets it."`
	Trace   string `env:"GOMPI_TRACE" help:"A file to which gompi's mpiexec writes a timeline of all MPI calls and messages, for Perfetto. mpiexec --trace sets it."`
}
