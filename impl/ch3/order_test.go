package ch3

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gompi/impl/ch3/inproc"
	"gompi/impl/request"
)

// planned is a message of the random traffic; its key decides its content.
type planned struct{ key, tag, size int }

const largestPlanned = 5000

func plan(seed uint64, from, to int) []planned {
	random := rand.New(rand.NewPCG(seed, uint64(from<<8|to)))
	messages := make([]planned, random.IntN(12))
	for i := range messages {
		messages[i] = planned{key: from*13 + i, tag: random.IntN(3), size: []int{0, 8, 40, 900, 1500, largestPlanned}[random.IntN(6)]}
	}
	return messages
}

// inboxModel is the naive model: for each sender, the messages not yet received.
type inboxModel [][]planned

func (m inboxModel) take(source, tag int) (planned, bool) {
	i := slices.IndexFunc(m[source], func(p planned) bool { return tag == request.AnyTag || p.tag == tag })
	if i < 0 {
		return planned{}, false
	}
	message := m[source][i]
	m[source] = slices.Delete(m[source], i, i+1)
	return message, true
}

func (m inboxModel) senders() (ranks []int) {
	for rank, messages := range m {
		if len(messages) > 0 {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

func TestMessagesNeverOvertake(t *testing.T) {
	for size := 1; size <= 17; size++ {
		seed := uint64(size)
		t.Run(fmt.Sprint(size, " ranks"), func(t *testing.T) {
			var hosts []int
			for i := 0; size%4 == 1 && i < size; i++ {
				hosts = append(hosts, i%3)
			}
			ranks := startJob(t, size, jobOptions{
				hosts:  hosts,
				fabric: inproc.Options{Seed: seed, Delays: true, MaxFrame: 1000, NoBulk: size%3 == 0},
				env:    []string{"GOMPI_EAGER_LIMIT=2K", fmt.Sprint("GOMPI_EAGER_BUDGET=", 3000*size)},
			})
			runJob(t, ranks, func(me int, r rank) {
				random := rand.New(rand.NewPCG(seed, uint64(me)))
				model, sends := make(inboxModel, size), []request.ID{}
				for other := range size {
					model[other] = plan(seed, other, me)
					for _, message := range plan(seed, me, other) {
						out := layOut(t, []string{"contiguous", "strided"}[random.IntN(2)], message.size).fill(message.key)
						sends = append(sends, r.Isend(r.world, out.Buffer, other, message.tag, Mode(random.IntN(2))))
					}
				}
				for len(model.senders()) > 0 && receiveBatch(t, r, model, random) {
				}
				for _, send := range sends {
					r.Wait(send)
				}
			})
		})
	}
}

// receiveBatch posts a few receives and holds what they get to the model. Only
// the last may take any source, since the model cannot know which it will be.
func receiveBatch(t *testing.T, r rank, model inboxModel, random *rand.Rand) bool {
	type posted struct {
		id          request.ID
		in          *testData
		source, tag int
		want        planned
	}
	var batch []posted
	for last := false; !last && len(model.senders()) > 0; {
		senders := model.senders()
		p := posted{in: layOut(t, "contiguous", largestPlanned), source: senders[random.IntN(len(senders))], tag: request.AnyTag}
		if random.IntN(2) == 0 {
			p.tag = model[p.source][random.IntN(len(model[p.source]))].tag
		}
		if last = random.IntN(4) == 0; last {
			p.source = request.AnySource
		} else {
			p.want, _ = model.take(p.source, p.tag)
		}
		p.id = r.Irecv(r.world, p.in.Buffer, p.source, p.tag)
		batch = append(batch, p)
	}
	for _, p := range batch {
		status, found := r.Wait(p.id), true
		if p.source == request.AnySource {
			p.source = status.Source
			p.want, found = model.take(p.source, p.tag)
		}
		if !found || status != (request.Status{Source: p.source, Tag: p.want.tag, Bytes: p.want.size}) || !p.in.holds(p.want.key, p.want.size) {
			t.Errorf("rank %d got %+v, want %+v from rank %d", r.world.Rank, status, p.want, p.source)
			return false
		}
	}
	return true
}
