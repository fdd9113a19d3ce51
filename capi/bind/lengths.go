package bind

import (
	"gompi/impl"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// These give the lengths of arrays that depend on an object. An array that is
// not significant on this rank has length zero, so it is never read.

// peers is the number of ranks that the communicator's ranks can name.
func peers(comm *impl.Comm) int {
	if !comm.TestInter() {
		return comm.Size()
	}
	n, _ := comm.RemoteSize() // fails only on an intracommunicator
	return n
}

func peersAtRoot(comm *impl.Comm, root int) int {
	if comm.TestInter() && root == request.Root || !comm.TestInter() && root == comm.Rank() {
		return peers(comm)
	}
	return 0
}

func peersUnlessInPlace(comm *impl.Comm, sendbuf mem.Addr) int {
	if sendbuf == impl.InPlace {
		return 0
	}
	return peers(comm)
}

// dimensions is zero without a Cartesian topology, which impl then reports.
func dimensions(comm *impl.Comm) int {
	n, _ := comm.CartdimGet()
	return n
}

// edgeCount is zero for an index that does not ascend, which impl then reports.
func edgeCount(index []int) int {
	n := 0
	for _, next := range index {
		if next < n {
			return 0
		}
		n = next
	}
	return n
}

// degreeSum is zero if a degree is negative, which impl then reports.
func degreeSum(degrees []int) int {
	n := 0
	for _, degree := range degrees {
		if degree < 0 {
			return 0
		}
		n += degree
	}
	return n
}

func indegree(comm *impl.Comm) int {
	n, _ := comm.Degrees()
	return n
}

func outdegree(comm *impl.Comm) int {
	_, n := comm.Degrees()
	return n
}
