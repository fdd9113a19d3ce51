//go:build !cgo

package pin

import (
	"errors"

	"gompi/impl/mem"
)

// reader needs a thread that the Go runtime cannot stop, so without cgo there is none.
type reader struct{}

func startReader(int) (*reader, error) { return nil, errors.New("this program was built without cgo") }

func (*reader) stop()                                   {}
func (*reader) turn() uint32                            { return 0 }
func (*reader) next() (gone span, unmapped, found bool) { return span{}, false, false }

func programHeaders() (at mem.Addr, count int) { return 0, 0 }
