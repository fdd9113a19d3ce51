package param

// Launch holds the settings that pass between mpiexec and its ranks.
type Launch struct {
	HostCores   int  `env:"GOMPI_HOST_CORES" default:"0" min:"0" help:"The number of cores that this host's ranks share, or 0 if unknown. mpiexec sets it."`
	WarnUnknown bool `env:"GOMPI_WARN_UNKNOWN" default:"true" help:"Warn of variables that start with GOMPI_ but are not settings. mpiexec turns it off for the ranks once it has warned."`
}
