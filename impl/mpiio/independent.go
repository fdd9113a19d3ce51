package mpiio

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

const (
	// slabBytes is how much of a scattered buffer is packed at a time.
	slabBytes = 1 << 20
	// A system call costs about as much as copying this many bytes.
	worthACall = 16 << 10
)

// Access is one read or write, of data as the file represents it.
type Access struct {
	View     *View
	Position int
	Data     datatype.Buffer
	Writes   bool
}

// loans are scratch blocks that go back together.
type loans struct{ blocks [][]byte }

func (l *loans) take(dev *ch3.Device, n int) ([]byte, error) {
	if n == 0 {
		return nil, nil
	}
	at, err := dev.Scratch().Get(n)
	if err != nil {
		return nil, err
	}
	l.blocks = append(l.blocks, at.Bytes(n))
	return at.Bytes(n), nil
}

func (l *loans) giveBack(dev *ch3.Device) {
	for _, block := range l.blocks {
		dev.Scratch().Put(mem.AddrOf(block), len(block))
	}
	l.blocks = l.blocks[:0]
}

// Transfer makes an access without the other ranks, and returns the bytes moved.
func (d *Disk) Transfer(a Access, h *Hints) (done int, err error) {
	n := a.Data.Size()
	if n == 0 {
		return 0, nil
	}
	var scratch loans
	defer scratch.giveBack(d.dev)
	var slab, sieve []byte
	at, contiguous := a.Data.Contiguous()
	if contiguous {
		slab = at.Bytes(n)
	} else if slab, err = scratch.take(d.dev, min(n, slabBytes)); err != nil {
		return 0, err
	}
	if sieve, err = scratch.take(d.dev, a.sieveBytes(h)); err != nil {
		return 0, err
	}
	unlocked(d.dev, func() {
		for whole := true; whole && done < n && err == nil; {
			var moved int
			part := slab[:min(len(slab), n-done)]
			switch {
			case a.Writes:
				if !contiguous {
					a.Data.Pack(part, done)
				}
				moved, err = a.View.piecewise(a.Position+done, part, d.writeAt)
			case sieve != nil:
				moved, err = d.readSieving(a.View, a.Position+done, part, sieve)
			default:
				moved, err = a.View.piecewise(a.Position+done, part, d.readAt)
			}
			if !a.Writes && !contiguous {
				a.Data.Unpack(part[:moved], done)
			}
			done, whole = done+moved, moved == len(part)
		}
	})
	return done, d.failure(a.verb(), err)
}

func (a *Access) verb() string {
	if a.Writes {
		return "write"
	}
	return "read"
}

// span returns the stretch of the file that an ordered access, which is not empty, touches.
func (a *Access) span() (first, end int) {
	return a.View.Offset(a.Position), a.View.Offset(a.Position+a.Data.Size()-1) + 1
}

// sieveBytes is zero unless reading the holes too is cheaper than a call for each piece.
func (a *Access) sieveBytes(h *Hints) int {
	n := a.Data.Size()
	if a.Writes || h.sieves == Disable || a.View.tile.Dense() || !a.View.ordered(a.Position, n) {
		return 0
	}
	first, end := a.span()
	if end-first == n || h.sieves == Automatic && (end-first)/(n/a.View.grain+1) > worthACall {
		return 0
	}
	return min(end-first, h.sieve)
}

// piecewise makes one call for each run, and stops at the first that falls short.
func (v *View) piecewise(position int, data []byte, move func([]byte, int) (int, error)) (done int, err error) {
	v.eachPiece(position, len(data), func(offset, size int) bool {
		var moved int
		moved, err = move(data[done:done+size], offset)
		done += moved
		return moved == size
	})
	return done, err
}

func (d *Disk) readSieving(v *View, position int, data, sieve []byte) (done int, err error) {
	for done < len(data) {
		first := v.Offset(position + done)
		n := v.below(position+done, len(data)-done, first+len(sieve))
		got, err := d.readAt(sieve[:v.Offset(position+done+n-1)+1-first], first)
		moved, _ := v.piecewise(position+done, data[done:done+n], func(to []byte, offset int) (int, error) {
			return copy(to, sieve[min(offset-first, got):got]), nil
		})
		if done += moved; moved < n {
			return done, err
		}
	}
	return done, nil
}
