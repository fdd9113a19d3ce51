package param

// Join holds the settings for starting under other launchers.
type Join struct {
	Singleton   bool   `env:"GOMPI_SINGLETON" default:"0" help:"Run each process as a job of one rank, whatever started it."`
	PMIxLibrary string `env:"GOMPI_PMIX_LIBRARY" default:"" help:"The libpmix to load under a PMIx launcher. Without it, gompi takes the launcher's own if it can tell which that is, or else the system's."`
}
