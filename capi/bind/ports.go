package bind

import "gompi/impl"

// atPort reads the port name and the info of MPI_Comm_accept or MPI_Comm_connect
// only where they are significant. A null pointer gives a name that no port has.
func (c *call) atPort(comm *impl.Comm, root int, meet func(string, *impl.Info, int) (*impl.Comm, error)) (*impl.Comm, error) {
	if comm.Rank() != root {
		return meet("", nil, root)
	}
	name, info := "", c.infoOrNull(int32(c.int(1)), "info")
	if c.err != nil {
		return comm.FailAtRoot(c.err)
	}
	if at := c.addr(0); at != 0 {
		name = stringAt(at)
	}
	return meet(name, info, root)
}
