package param

// Launch holds the settings that pass between mpiexec and its ranks.
type Launch struct {
	HostCores         int    `env:"GOMPI_HOST_CORES" default:"0" min:"0" help:"The number of cores that this host's ranks share, or 0 if unknown. mpiexec sets it."`
	InitialErrhandler string `env:"GOMPI_INITIAL_ERRHANDLER" default:"mpi_errors_are_fatal" values:"mpi_errors_are_fatal,mpi_errors_abort,mpi_errors_return" help:"The error handler that applies until the program sets one, also before MPI_Init and after MPI_Finalize. mpiexec -initial-errhandler sets it."`
	WarnUnknown       bool   `env:"GOMPI_WARN_UNKNOWN" default:"true" help:"Warn of variables that start with GOMPI_ but are not settings. mpiexec turns it off for the ranks once it has warned."`
}
