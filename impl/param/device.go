package param

// Device holds the settings of the device and its channels.
type Device struct {
	EagerLimit     Bytes  `env:"GOMPI_EAGER_LIMIT" default:"64K" min:"0" help:"The largest message that is sent without waiting for its receive."`
	EagerBudget    Bytes  `env:"GOMPI_EAGER_BUDGET" default:"64M" min:"0" help:"How much eager data may wait unreceived at one rank. Each sender gets an equal share, and at least 1/256. Past its share, sends wait for their receives."`
	SingleCopy     bool   `env:"GOMPI_SINGLE_COPY" default:"1" help:"Copy large messages straight between processes where the kernel allows it. Otherwise they pass through shared memory."`
	FastLane       bool   `env:"GOMPI_FAST_LANE" default:"1" help:"Let the commonest small operations finish in C, without entering Go."`
	ProgressThread bool   `env:"GOMPI_PROGRESS_THREAD" default:"1" help:"Let a thread move transfers and nonblocking collectives on while the program is outside MPI."`
	Wait           string `env:"GOMPI_WAIT" default:"auto" values:"auto,spin,yield,sleep" help:"How a waiting rank starts out. Spinning gives way to yielding, and yielding to sleep. auto spins only when every rank has a core."`
}
