package control

import (
	"encoding/binary"
	"fmt"
)

// The topics of a job whose ranks outlive each other. Where a note has Data, Pack made it.
const (
	// Died says that the rank in Code has. All ranks get these in one order.
	Died Topic = "died"
	// Revoked names a communicator, and Broken part of a context. mpiexec passes each on to all ranks, once.
	Revoked Topic = "revoked"
	Broken  Topic = "broken"
	// Agree carries a Vote up, and a Decision down to those who voted.
	Agree Topic = "agree"
)

// Vote is a rank's part in an agreement. mpiexec knows no groups: it decides once
// it has as many votes as there are living members. So a rank that waits for the
// decision repeats its vote after each death.
type Vote struct {
	Agreement    uint64
	Deaths       int32 // in the job, as far as the rank knows
	Living       int32 // members, after those
	Acknowledged int32 // how many of the deaths the program has acknowledged
	Flags        [2]int32
	Repeated     bool
}

// Decision is the same for all who get it. Votes of the dead do not count.
type Decision struct {
	Agreement    uint64
	Deaths       int32    // in the job, all announced before this
	Acknowledged int32    // the least of the votes'
	Flags        [2]int32 // the bitwise AND of the votes'
}

// Pack returns the Data for a value of fixed size.
func Pack(value any) string {
	data, _ := binary.Append(nil, binary.LittleEndian, value) // Unpack refuses what this cannot take
	return string(data)
}

// Unpack undoes Pack.
func Unpack[T any](n Note) (value T, err error) {
	if used, err := binary.Decode([]byte(n.Data), binary.LittleEndian, &value); err != nil || used != len(n.Data) {
		return value, fmt.Errorf("%w (its topic is %s): use the mpiexec that came with the library", errDamaged, n.Topic)
	}
	return value, nil
}
