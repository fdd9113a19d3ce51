package ckpt

import (
	"cmp"
	"runtime"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// Ranks talk only to those a power of two away. A rank plays its whole part even
// after a peer has failed, so that nobody waits for it.
const (
	tagMarks = iota
	tagVote
	tagWord
)

func bufferOf(data []byte) datatype.Buffer { return datatype.Bytes(mem.AddrOf(data), len(data)) }

// shift sends to the rank that is a distance ahead, and receives from the one as far behind.
func (c *Checkpointer) shift(distance, tag int, out []byte) ([]byte, error) {
	dev, from := c.Device(), (c.Rank+c.Ranks-distance)%c.Ranks
	send := dev.Isend(&c.team, bufferOf(out), (c.Rank+distance)%c.Ranks, tag, ch3.Standard)
	var w ch3.Waiter
	status, found := dev.Peek(&c.team, from, tag)
	for ; !found; status, found = dev.Peek(&c.team, from, tag) {
		dev.Advance(&w)
	}
	in := make([]byte, status.Bytes)
	if status.Err == nil {
		status = dev.Recv(&c.team, bufferOf(in), from, tag)
	}
	err := cmp.Or(status.Err, dev.Wait(send).Err)
	runtime.KeepAlive(out)
	if err != nil {
		return nil, err
	}
	return in, nil
}

// route takes each mark to its receiver in log N steps, so that no rank handles all of them.
func (c *Checkpointer) route(marks []ch3.Mark) (_ []ch3.Mark, failure error) {
	for distance := 1; distance < c.Ranks; distance *= 2 {
		var w writer
		staying := marks[:0]
		for _, m := range marks {
			if (m.To+c.Ranks-c.Rank)%c.Ranks&distance == 0 {
				staying = append(staying, m)
				continue
			}
			w.number(m.From, m.To, int(m.Sequence))
			w.flag(m.Synchronous)
		}
		in, err := c.shift(distance, tagMarks, w.out)
		marks, failure = staying, cmp.Or(failure, err)
		for r := (reader{in: in}); len(r.in) > 0 && !r.failed; {
			marks = append(marks, ch3.Mark{From: r.upTo(c.Ranks - 1), To: r.upTo(c.Ranks - 1), Sequence: uint32(r.word()), Synchronous: r.flag()})
		}
	}
	return marks, failure
}

// vote returns on all ranks the gravest failure, and of those the lowest rank's. No rank leaves before all have come.
func (c *Checkpointer) vote(own error) error {
	signed := func(err error) error {
		if err == nil {
			return nil
		}
		f := *failureOf(reword(err, "on rank %d", c.Rank))
		f.rank = c.Rank
		return &f
	}
	worst := signed(own)
	for distance := 1; distance < c.Ranks; distance *= 2 {
		var w writer
		w.failure(worst)
		in, err := c.shift(distance, tagVote, w.out)
		worst = graver(graver(worst, signed(err)), (&reader{in: in}).failure())
	}
	return worst
}

func graver(a, b error) error {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if x, y := failureOf(a), failureOf(b); cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.rank, y.rank)) <= 0 {
		return a
	}
	return b
}

// announce has rank 0 decide something, which it writes to w, and gives all ranks that and its failure.
// The reader is good until the next announcement.
func (c *Checkpointer) announce(decide func(w *writer) error) (reader, error) {
	dev, distance := c.Device(), 1
	for distance <= c.Rank {
		distance *= 2
	}
	var word []byte
	if c.Rank == 0 {
		word = c.decide(decide)
	} else if status := dev.Recv(&c.team, bufferOf(c.inbox), c.Rank-distance/2, tagWord); status.Err == nil {
		word = c.inbox[:status.Bytes]
	} else {
		var w writer
		w.failure(status.Err)
		word = w.out
	}
	for ; c.Rank+distance < c.Ranks; distance *= 2 {
		_ = dev.Send(&c.team, bufferOf(word), c.Rank+distance, tagWord, ch3.Standard) // the next vote finds a lost rank
	}
	r := reader{in: word}
	err := r.failure()
	return r, err
}

// decide passes an outcome that messages do not determine through the journal.
func (c *Checkpointer) decide(work func(w *writer) error) []byte {
	outcome := func() []byte {
		var w, result writer
		w.failure(work(&result))
		return append(w.out, result.out...)
	}
	if c.Journal != nil {
		return c.Journal.Decide(outcome)
	}
	return outcome()
}

// attempt is decide for this rank's own work on the disk.
func (c *Checkpointer) attempt(work func() error) error {
	r := reader{in: c.decide(func(*writer) error { return c.outside(work) })}
	return r.failure()
}
