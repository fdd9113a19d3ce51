package param

// Launch holds the settings that pass between mpiexec and its ranks.
type Launch struct {
	HostCores         int    `env:"GOMPI_HOST_CORES" default:"0" min:"0" help:"The number of cores that this host's ranks share, or 0 if unknown. mpiexec sets it."`
	FanOut            int    `env:"GOMPI_LAUNCH_FANOUT" default:"32" min:"1" help:"The most hosts that mpiexec, or one of its agents, starts by itself. Beyond that the hosts start each other, as a tree."`
	InitialErrhandler string `env:"GOMPI_INITIAL_ERRHANDLER" default:"mpi_errors_are_fatal" values:"mpi_errors_are_fatal,mpi_errors_abort,mpi_errors_return" help:"The error handler that applies until the program sets one, also before MPI_Init and after MPI_Finalize. mpiexec -initial-errhandler sets it."`
	OnDeadlock        string `env:"GOMPI_ON_DEADLOCK" default:"abort" values:"abort,report,ignore" help:"What mpiexec does when all ranks are blocked for good: explain it and end the job, only explain it, or nothing. mpiexec --on-deadlock sets it."`
	WarnUnknown       bool   `env:"GOMPI_WARN_UNKNOWN" default:"true" help:"Warn of variables that start with GOMPI_ but are not settings. mpiexec turns it off for the ranks once it has warned."`
}
