package profile

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Version changes with the layout of a ledger or the meaning of an event.
const Version = 1

// MaxFunctions bounds the numbers of MPI's functions.
const MaxFunctions = 2048

const (
	ringEvents = 1 << 14
	maxSlots   = 256
)

// slot is a call in progress, unless its Kind is none.
type slot struct {
	Event
	mark    int64 // the time before this has been charged
	awaited int32 // the peer of its latest transfer
}

type total struct{ calls, nanoseconds int64 }

// sheet is the fixed part of a ledger. Only tail is the launcher's to write.
type sheet struct {
	head         atomic.Uint64
	began, ended int64 // ended is 0 while MPI is in use
	_            [40]byte
	tail         atomic.Uint64
	_            [56]byte
	slots        [maxSlots]slot
	totals       [MaxFunctions]total
	ring         [ringEvents]Event
}

// Ledger is a rank's figures, and the events that its launcher has not yet taken.
type Ledger struct {
	*sheet
	waits  []int64 // by peer
	memory []byte
}

func ledgerBytes(ranks int) int { return int(unsafe.Sizeof(sheet{})) + 8*ranks }

// NewLedger returns a ledger for a job of so many ranks, and a descriptor for OpenLedger.
func NewLedger(ranks int) (l *Ledger, fd int, err error) {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && limit.Cur < uint64(ledgerBytes(ranks)) {
		return nil, -1, fmt.Errorf("it needs a memory file of %d KiB, so raise `ulimit -f`", ledgerBytes(ranks)>>10+1)
	}
	if fd, err = unix.MemfdCreate("gompi-profile", unix.MFD_CLOEXEC); err != nil {
		return nil, -1, fmt.Errorf("memfd_create: %w", err)
	}
	if err = unix.Ftruncate(fd, int64(ledgerBytes(ranks))); err == nil {
		l, err = OpenLedger(fd, ranks)
	}
	if err != nil {
		_ = unix.Close(fd) // nothing was written
	}
	return l, fd, err
}

// OpenLedger maps a ledger, and leaves the descriptor to the caller.
func OpenLedger(fd, ranks int) (*Ledger, error) {
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Size != int64(ledgerBytes(ranks)) {
		return nil, errors.New("its memory has the wrong size: use the mpiexec that came with the library")
	}
	memory, err := unix.Mmap(fd, 0, ledgerBytes(ranks), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map its memory (%w): raise `ulimit -v`", err)
	}
	waits := unsafe.Slice((*int64)(unsafe.Pointer(&memory[ledgerBytes(0)])), ranks)
	return &Ledger{(*sheet)(unsafe.Pointer(&memory[0])), waits, memory}, nil
}

// Close unmaps the ledger.
func (l *Ledger) Close() { _ = unix.Munmap(l.memory) } // it is a whole mapping

// Take removes the oldest events, at most so many.
func (l *Ledger) Take(most int) (events []Event) {
	tail := l.tail.Load()
	waiting := l.head.Load() - tail
	if waiting > ringEvents { // the program has written over it
		return nil
	}
	for i := range min(waiting, uint64(most)) {
		events = append(events, l.ring[(tail+i)%ringEvents])
	}
	l.tail.Store(tail + uint64(len(events)))
	return events
}

// Summary returns the last events of a rank that has ended at the given time.
func (l *Ledger) Summary(death int64) (events []Event) {
	for _, s := range l.slots {
		if s.Kind != Call || s.Number >= MaxFunctions {
			continue
		}
		s.Kind, s.End = Unfinished, death
		events = append(events, s.Event)
		l.count(s.Number, death-s.Start)
		l.charge(s.awaited, death-s.mark)
	}
	for number, t := range l.totals {
		if t.calls != 0 {
			events = append(events, Event{Kind: Total, Number: uint32(number), Start: t.calls, End: t.nanoseconds})
		}
	}
	for peer, waited := range l.waits {
		if waited != 0 {
			events = append(events, Event{Kind: Waited, In: Side{Peer: int32(peer)}, End: waited})
		}
	}
	if l.ended != 0 {
		death = l.ended
	}
	return append(events, Event{Kind: Span, Start: l.began, End: death})
}

func (l *Ledger) count(function uint32, nanoseconds int64) {
	l.totals[function].calls++
	l.totals[function].nanoseconds += nanoseconds
}

func (l *Ledger) charge(peer int32, nanoseconds int64) {
	if uint(peer) < uint(len(l.waits)) {
		l.waits[peer] += nanoseconds
	}
}
