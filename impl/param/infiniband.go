package param

// InfiniBand holds the settings of the ib channel.
type InfiniBand struct {
	IBProvider     string `env:"GOMPI_IB_PROVIDER" default:"verbs" values:"verbs,soft" help:"What drives the ib channel: rdma-core's libibverbs, or gompi's own emulation, which is for tests."`
	IBDevice       string `env:"GOMPI_IB_DEVICE" default:"" help:"The adapter to use, such as mlx5_0. Without it, the one with the fastest active port."`
	IBPort         int    `env:"GOMPI_IB_PORT" default:"0" min:"0" max:"255" help:"The adapter's port, or 0 for the fastest active one."`
	IBGIDIndex     int    `env:"GOMPI_IB_GID_INDEX" default:"-1" min:"-1" max:"255" help:"The entry of the port's GID table to use. With -1, RoCE takes a routable RoCE v2 address, IPv4 first, and InfiniBand goes by LID."`
	IBMTU          int    `env:"GOMPI_IB_MTU" default:"0" min:"0" max:"4096" help:"The largest packet: 256, 512, 1024, 2048 or 4096, or 0 for the port's."`
	IBServiceLevel int    `env:"GOMPI_IB_SERVICE_LEVEL" default:"0" min:"0" max:"15" help:"The service level of all packets."`
	IBTrafficClass int    `env:"GOMPI_IB_TRAFFIC_CLASS" default:"0" min:"0" max:"255" help:"The traffic class of RoCE packets, by which switches find the lossless queue."`
	IBCache        string `env:"GOMPI_IB_CACHE" default:"auto" values:"auto,userfaultfd,odp,off" help:"What keeps cached registrations of the program's buffers valid: the kernel's unmap events, or the adapter's on-demand paging. auto takes the events where it can, and paging for other memory. With off, each transfer registers anew."`
	IBCacheSize    Bytes  `env:"GOMPI_IB_CACHE_SIZE" default:"1G" min:"0" help:"How much of the program's memory a rank keeps registered between transfers."`
	IBRings        int    `env:"GOMPI_IB_RINGS" default:"8" min:"0" max:"64" help:"How many peers at a time may write small messages straight into a ring of this rank."`
	IBMulticast    bool   `env:"GOMPI_IB_MULTICAST" default:"0" help:"On RoCE, also send the data of a small MPI_Bcast to all ranks in one datagram."`
	IBSoftFaults   string `env:"GOMPI_IB_SOFT_FAULTS" default:"" help:"Faults for the soft provider to inject, with commas between: port-down, no-windows, no-odp, no-multicast, no-inline, roce, hardware (it does not call itself emulated), scramble (a write lands piece by piece, in any order), unreachable, lost-arp (each connection's first try finds no path), memlock=BYTES, refuse-registration=N (every Nth after the first three), not-ready=N (every Nth send finds no buffer at first), drop-datagrams=N (every Nth), cut-after=N (no packet gets through from the Nth piece of work on), fatal-after=N (the device fails at it)."`
}
