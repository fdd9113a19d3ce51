package param

// Collectives holds the settings of collective operations. Every rank of a job
// must have the same values.
type Collectives struct {
	Barrier       string `env:"GOMPI_BARRIER" default:"auto" values:"auto,dissemination,flat" help:"The algorithm of MPI_Barrier."`
	Bcast         string `env:"GOMPI_BCAST" default:"auto" values:"auto,binomial,flat,scatter_allgather,scatter_doubling" help:"The algorithm of MPI_Bcast."`
	Gather        string `env:"GOMPI_GATHER" default:"auto" values:"auto,linear,binomial,flat" help:"The algorithm of MPI_Gather."`
	Scatter       string `env:"GOMPI_SCATTER" default:"auto" values:"auto,linear,binomial,flat" help:"The algorithm of MPI_Scatter."`
	Allgather     string `env:"GOMPI_ALLGATHER" default:"auto" values:"auto,bruck,doubling,flat,pairwise,ring" help:"The algorithm of MPI_Allgather and MPI_Allgatherv."`
	Alltoall      string `env:"GOMPI_ALLTOALL" default:"auto" values:"auto,bruck,pairwise" help:"The algorithm of MPI_Alltoall."`
	Reduce        string `env:"GOMPI_REDUCE" default:"auto" values:"auto,binomial,flat,halving" help:"The algorithm of MPI_Reduce."`
	Allreduce     string `env:"GOMPI_ALLREDUCE" default:"auto" values:"auto,doubling,flat,halving,ring" help:"The algorithm of MPI_Allreduce."`
	ReduceScatter string `env:"GOMPI_REDUCE_SCATTER" default:"auto" values:"auto,halving,pairwise,reduce_scatterv" help:"The algorithm of MPI_Reduce_scatter and MPI_Reduce_scatter_block."`
	Scan          string `env:"GOMPI_SCAN" default:"auto" values:"auto,doubling,chain,halving" help:"The algorithm of MPI_Scan and MPI_Exscan."`
	Hierarchy     bool   `env:"GOMPI_COLL_HIERARCHY" default:"1" help:"Let collectives that span hosts work within each host first, so that less crosses the network."`
	Reproducible  bool   `env:"GOMPI_REPRODUCIBLE" default:"0" help:"Group the operands of a reduction in one way for each number of ranks, so that its bits depend on nothing else. Algorithms that cannot do so give way."`
	Segment       Bytes  `env:"GOMPI_COLL_SEGMENT" default:"512K" min:"1" max:"1G" help:"How much a collective reduces or stages in one step, which bounds its scratch memory."`
}
