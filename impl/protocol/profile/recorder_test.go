package profile

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/datatype"
	"gompi/impl/protocol"
	"gompi/impl/request"
)

// oneRequest is a process whose every request is the same.
type oneRequest struct{ record request.Request }

func (p *oneRequest) Request(request.ID) *request.Request { return &p.record }
func (*oneRequest) Member(_ uint64, rank int) int         { return rank }
func (*oneRequest) CommOf(id uint64) (uint64, string)     { return id, "" }
func (*oneRequest) Threads() bool                         { return false }
func (*oneRequest) Active() bool                          { return true }
func (*oneRequest) Nudge()                                {}

func TestCallsAreCountedWithoutAllocating(t *testing.T) {
	for _, tracing := range []bool{false, true} {
		ledger, fd, err := NewLedger(2)
		if err != nil {
			t.Fatal(err)
		}
		process, long := new(oneRequest), "MPI_"+strings.Repeat("long", 40)
		r := NewRecorder(ledger, process, 0, tracing)
		r.Name(4, long)
		hooks := r.Protocol()
		if allocations := testing.AllocsPerRun(99, func() {
			f := r.Begin(4)
			hooks.Posting(protocol.Transfer{Request: 1, Peer: 1, Data: datatype.Bytes(0, 0)})
			process.record = request.Request{Entry: request.Entry{Order: 1}, Kind: request.Receive, Peer: 1}
			hooks.Completed(1, request.Status{}, nil)
			process.record.Kind = request.Unused
			r.End(f, 8)
		}); allocations != 0 {
			t.Errorf("a call allocates %v times", allocations)
		}
		seen := map[Kind]int{}
		new(Decoder).Decode([]byte(Encode(append(ledger.Take(ringEvents), ledger.Summary(1)...))), func(e *Event, name string) {
			if seen[e.Kind]++; e.Kind == CallName && name != long || e.Kind == Total && e.Start != 100 || e.Kind == Waited && e.In.Peer != 1 {
				t.Errorf("got %+v, named %q", e, name)
			}
		})
		if seen[CallName] != 1 || seen[Total] != 1 || seen[Waited] != 1 || (seen[Call] == 100 && seen[Received] == 100) != tracing {
			t.Errorf("tracing %v, the events by kind are %v", tracing, seen)
		}
		ledger.Close()
		_ = unix.Close(fd)
	}
}
