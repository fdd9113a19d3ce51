package param

// Logging holds the settings of message logs and recordings.
type Logging struct {
	Recover     bool   `env:"GOMPI_RECOVER" default:"0" help:"Log messages, so that a rank that is killed can start again alone. mpiexec --recover sets it."`
	LogMemory   Bytes  `env:"GOMPI_LOG_MEMORY" default:"512M" min:"0" help:"How much of its message log a rank keeps in memory. Older parts go to GOMPI_LOG_DIR."`
	LogDir      string `env:"GOMPI_LOG_DIR" help:"Where message logs spill to, in files without a name. The default is TMPDIR, or else /var/tmp."`
	Record      string `env:"GOMPI_RECORD" help:"A folder in which each rank records what it receives. mpiexec --record sets it."`
	Replay      string `env:"GOMPI_REPLAY" help:"One rank's recording, which then stands in for the rest of its job. gompi replay sets it."`
	ReplayCheck string `env:"GOMPI_REPLAY_CHECK" default:"data" values:"data,envelopes" help:"What a replayed rank's messages must have in common with those of the first time: all their data, or only their destination, length, tag and communicator."`
}
