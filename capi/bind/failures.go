package bind

import (
	"gompi/impl"
	"gompi/impl/mem"
)

// offerToLane is for a communicator that has just got its handle. Only Go knows of deaths and revocations.
func offerToLane(comm *impl.Comm) {
	if !comm.Troubled() {
		fastLane.AddComm(comm.Handle, comm.Context(), comm.Size())
	}
}

// agree stores the flag even when the call fails, since ranks agree on it all the same.
func agree(comm *impl.Comm, flag mem.Addr) (err error) {
	if flag == 0 {
		return badPointer("flag", flag)
	}
	*mem.At[int32](flag), err = comm.Agree(*mem.At[int32](flag))
	return err
}
