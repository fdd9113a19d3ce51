package bind

import (
	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/mem"
)

// libmpi_abi.so translates between the standard ABI and this package's. Here is what it cannot do alone.

func standardABI() bool { return host.StandardABI != 0 && *mem.At[int32](host.StandardABI) != 0 }

// lastSerial keeps error codes below the program's MPI_ERR_LASTCODE.
func lastSerial() int32 {
	if standardABI() {
		return abi.StandardLastCode>>classBits - 1
	}
	return abi.MPI_ERR_LASTCODE>>classBits - 1
}

func maxStringtag() int {
	if standardABI() {
		return abi.StandardMaxStringtag
	}
	return impl.MaxStringtag
}

// spawnCode returns a code of the class MPI_ERR_SPAWN as it must be in array_of_errcodes.
func spawnCode(code int32) int32 {
	if standardABI() {
		return code&^classMask | abi.StandardErrSpawn
	}
	return code
}

// shapeOf returns what the lengths of a call's arrays depend on, and raises no error.
func shapeOf(handle int) (rank, peerCount, in, out int) {
	comm := comms.get(int32(handle))
	if comm == nil {
		return -1, 0, 0, 0
	}
	in, out = comm.Degrees()
	return comm.Rank(), peers(comm), in, out
}
