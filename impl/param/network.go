package param

import "time"

// Network holds the settings that choose channels and reach other hosts.
type Network struct {
	Channel        string        `env:"GOMPI_CHANNEL" default:"auto" help:"The one channel for all peers: shm, tcp, ib, or the NAME of a loadable one. auto takes shared memory within a host and the best network between hosts. MPICH_CH3CHANNEL is read if this is not set, where sock means tcp and nemesis means auto."`
	ChannelPath    string        `env:"GOMPI_CHANNEL_PATH" default:"" help:"Folders, separated by colons, in which to look for libgompi-ch3-NAME.so before the install's lib folder."`
	Interfaces     string        `env:"GOMPI_IFACE" default:"" help:"The network interfaces to use between hosts: names or subnets, separated by commas, such as eth1 or 10.1.0.0/16. Without it each address of a host is tried. mpiexec -iface sets it."`
	PortRange      string        `env:"GOMPI_PORT_RANGE" default:"" help:"The TCP ports to listen on, as LOW:HIGH, for hosts behind a firewall. Without it the kernel picks them."`
	NetTimeout     time.Duration `env:"GOMPI_NET_TIMEOUT" default:"30s" min:"1s" help:"The time within which an unreachable or lost host ends the job."`
	ConnectTimeout time.Duration `env:"GOMPI_CONNECT_TIMEOUT" default:"180s" min:"1s" help:"How long MPI_Comm_connect waits at an open port for MPI_Comm_accept. The info key timeout comes first. MPIR_CVAR_CH3_COMM_CONNECT_TIMEOUT, in seconds, is read if this is not set."`
	Stats          bool          `env:"GOMPI_STATS" default:"0" help:"At the end, each rank prints its messages and bytes per channel to standard error."`
}
