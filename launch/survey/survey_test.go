package survey

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestStateSurvivesTheWire(t *testing.T) {
	wild := Transfer{Peer: Any, Rank: Any, Tag: Any, Comm: "a", Context: 1<<62 - 1}
	want := State{Activity: Waiting, Stuck: true, Sent: 1<<32 - 1, Host: "h", Waits: []Wait{{Call: "MPI_Recv", For: []Transfer{wild}}}, Arrived: []Transfer{wild}}
	data := want.Encode()
	if got, err := Decode(data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for length := range data {
		if _, err := Decode(data[:length]); err == nil {
			t.Errorf("%d of %d bytes were decoded", length, len(data))
		}
	}
}

func TestWhatIsOnItsWayIsNoDeadlock(t *testing.T) {
	for name, c := range map[string]struct {
		states []State
		frozen bool
	}{
		"all quiet":            {[]State{{Stuck: true, Sent: 3, Asking: 1}, {Stuck: true, Received: 3, Holding: 1}}, true},
		"counts that wrap":     {[]State{{Stuck: true, Sent: 1<<32 - 1}, {Stuck: true, Sent: 2, Received: 1}}, true},
		"a message":            {[]State{{Stuck: true, Sent: 3}, {Stuck: true, Received: 2}}, false},
		"the news of a match":  {[]State{{Stuck: true, Sent: 1, Asking: 1}, {Stuck: true, Received: 1}}, false},
		"a rank with no voice": {[]State{{Stuck: true}, {}}, false},
	} {
		if Frozen(c.states) != c.frozen {
			t.Errorf("%s: want %v", name, c.frozen)
		}
	}
	if Same(nil, []State{{}}) || Same([]State{{Stamp: 1}}, []State{{Stamp: 2}}) || !Same([]State{{Stamp: 1}}, []State{{Stamp: 1}}) {
		t.Error("surveys are not compared by their stamps")
	}
}

func TestAnyDeadlockFitsAScreen(t *testing.T) {
	states := make([]State, 256)
	for rank := range states {
		wanted := Transfer{Peer: (rank*7 + 1) % 256, Rank: Any, Tag: rank, Comm: "world"}
		sent := wanted
		sent.Tag++
		states[rank] = State{Waits: []Wait{{Call: "MPI_Recv", Site: fmt.Sprint("a.c:", rank%40), For: []Transfer{wanted}}}, Arrived: []Transfer{sent}}
	}
	report := Deadlock(states)
	if strings.Count(report, "\n") >= 24 || !strings.Contains(report, "ranks 0-240 by 40: MPI_Recv at a.c:0, from ranks 1, 25, 49, ... in turn") ||
		!strings.Contains(report, "in 28 other states") || !strings.Contains(report, "and 252 more near misses") {
		t.Error(report)
	}
}

func TestRankList(t *testing.T) {
	for want, ranks := range map[string][]int{
		"rank 4":                          {4, 4},
		"ranks 0, 1":                      {0, 1},
		"ranks 0-2, 5, 8-16 by 2":         {0, 1, 2, 5, 8, 10, 12, 14, 16},
		"ranks 0, 1, 3, 6, 10 and 2 more": {0, 1, 3, 6, 10, 15, 21},
	} {
		if got := rankList(ranks); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
