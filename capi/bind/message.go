package bind

import (
	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/errs"
)

type messageValue = *impl.Message

var messages = table[impl.Message]{null: abi.MPI_MESSAGE_NULL, nullName: "MPI_MESSAGE_NULL", noun: "message", class: errs.Request}

// message also makes the message's communicator the one to blame.
func (c *call) message(handle int32, name string) *impl.Message {
	if handle == abi.MPI_MESSAGE_NO_PROC {
		return &impl.Message{}
	}
	m := messages.check(c, handle, name)
	if m != nil {
		c.blamed = m.Comm()
	}
	return m
}

func messageHandle(m *impl.Message) int32 {
	switch {
	case m == nil:
		return abi.MPI_MESSAGE_NULL
	case m.Comm() == nil:
		return abi.MPI_MESSAGE_NO_PROC
	}
	return messages.add(m)
}
