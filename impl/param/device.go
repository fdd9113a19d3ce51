package param

// Device holds the settings of the device and its channels.
type Device struct {
	EagerLimit       Bytes  `env:"GOMPI_EAGER_LIMIT" default:"256K" min:"0" help:"The largest message that is sent without waiting for its receive."`
	NarrowEagerLimit Bytes  `env:"GOMPI_NARROW_EAGER_LIMIT" default:"64K" min:"0" help:"A lower limit of that kind for peers over a network, for those that have only a small ring, and where ranks outnumber the cores."`
	RingLimit        Bytes  `env:"GOMPI_RING_LIMIT" default:"0" min:"0" help:"A lower limit of that kind for contiguous messages that can take a single copy instead. 0 chooses by the processor: 16K on those of Intel, and none on others."`
	RingSize         Bytes  `env:"GOMPI_RING_SIZE" default:"0" min:"0" max:"2M" help:"The size of the large rings in shared memory: 256K, 512K, 1M or 2M. Other sizes are rounded down, but not below 256K. 0 chooses: 256K, but more on a processor of AMD with at most 5 ranks on the host."`
	RingStores       string `env:"GOMPI_RING_STORES" default:"auto" values:"auto,cached,uncached" help:"How large rings are written. uncached goes by way of memory where it can, which is faster if sender and receiver share no cache. auto times both now and then."`
	EagerBudget      Bytes  `env:"GOMPI_EAGER_BUDGET" default:"64M" min:"0" help:"How much eager data may wait unreceived at one rank. Each sender gets an equal share, and at least 1/256. Past its share, sends wait for their receives."`
	SingleCopy       bool   `env:"GOMPI_SINGLE_COPY" default:"1" help:"Copy large messages straight between processes where the kernel allows it. Otherwise they pass through shared memory."`
	FastLane         bool   `env:"GOMPI_FAST_LANE" default:"1" help:"Let the commonest operations finish in C, without entering Go."`
	ProgressThread   bool   `env:"GOMPI_PROGRESS_THREAD" default:"1" help:"Let a thread move transfers and nonblocking collectives on while the program is outside MPI."`
	Wait             string `env:"GOMPI_WAIT" default:"auto" values:"auto,spin,yield,sleep" help:"How a waiting rank starts out. Spinning gives way to yielding, and yielding to sleep. auto spins only when every rank has a core."`
}
