package bind

import (
	"gompi/capi/abi"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// cStatus is MPI_Status. It is aligned to 4 bytes only, hence the split count.
type cStatus struct {
	countLow              uint32
	countHighAndCancelled uint32
	source, tag, code     int32
}

func (s *cStatus) bytes() int { return int(s.countHighAndCancelled>>1)<<32 | int(s.countLow) }

func (s *cStatus) cancelled() bool { return s.countHighAndCancelled&1 != 0 }

func (s *cStatus) setCount(bytes int, cancelled bool) {
	s.countLow = uint32(bytes)
	s.countHighAndCancelled = uint32(bytes>>32<<1 | truth(cancelled))
}

// set leaves MPI_ERROR alone, as the standard asks, except in an empty status or on request.
func (s *cStatus) set(from *request.Status) {
	s.setCount(from.Bytes, from.Cancelled)
	s.source, s.tag = int32(from.Source), int32(from.Tag)
	if from.Inactive || from.ClearsError {
		s.code = abi.MPI_SUCCESS
	}
}

// status returns a status that the call reads or changes in place.
func (c *call) status(i int, name string) *cStatus {
	a := c.addr(i)
	if a == 0 || a == abi.MPI_STATUS_IGNORE {
		c.fail(badPointer(name, a))
		return nil
	}
	return mem.At[cStatus](a)
}

func (c *call) storeStatus(i int, status *request.Status) {
	if a := c.addr(i); a != abi.MPI_STATUS_IGNORE {
		mem.At[cStatus](a).set(status)
	}
}

// storeStatuses also sets each MPI_ERROR if the call's error is MPI_ERR_IN_STATUS.
func (a array) storeStatuses(statuses []request.Status, err error) {
	inStatus := err != nil && errs.ClassOf(err) == errs.InStatus
	if err != nil && !inStatus {
		return
	}
	out := mem.Slice[cStatus](a.at, len(statuses))
	for i := range statuses {
		out[i].set(&statuses[i])
		if inStatus {
			out[i].code = codeOf(a.c.name(), statuses[i].Err)
		}
	}
}
