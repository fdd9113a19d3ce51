package diagnosis_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"sort"
	"testing"
)

// traceEvent is an entry of Chrome's trace event format.
type traceEvent struct {
	Ph, Name, Bp string
	Pid, Tid, ID int
	Ts, Dur      float64
	Args         map[string]any
}

func (e *traceEvent) rank() int    { return e.Pid - 1 }
func (e *traceEvent) start() int64 { return int64(math.Round(e.Ts * 1000)) }
func (e *traceEvent) end() int64   { return e.start() + int64(math.Round(e.Dur*1000)) }

// timeline is a trace with each arrow's ends bound to the slices that enclose them, as Perfetto does.
type timeline struct {
	slices []*traceEvent
	arrows [][2]*traceEvent
	names  []string // of processes and threads
}

func readTimeline(t *testing.T, file string) *timeline {
	t.Helper()
	var trace struct{ TraceEvents []*traceEvent }
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &trace)
	}
	if err != nil {
		t.Fatal(err)
	}
	sort.SliceStable(trace.TraceEvents, func(i, j int) bool { return trace.TraceEvents[i].Ts < trace.TraceEvents[j].Ts })
	line, latest, tails := new(timeline), map[int]*traceEvent{}, map[int]*traceEvent{}
	for _, e := range trace.TraceEvents {
		within := latest[e.Tid]
		switch {
		case e.Ph == "M":
			line.names = append(line.names, fmt.Sprint(e.Args["name"]))
		case e.Ph == "X" && (within == nil || within.end() <= e.start()) && e.Name != "":
			line.slices, latest[e.Tid] = append(line.slices, e), e
		case e.Ph == "X" || within == nil || within.end() < e.start():
			t.Fatalf("%+v does not fit %+v", e, within)
		case e.Ph == "s" && tails[e.ID] == nil:
			tails[e.ID] = within
		case e.Ph == "f" && e.Bp == "e" && tails[e.ID] != nil:
			line.arrows = append(line.arrows, [2]*traceEvent{tails[e.ID], within})
			delete(tails, e.ID)
		default:
			t.Fatalf("%+v is out of place", e)
		}
	}
	if len(tails) > 0 {
		t.Errorf("%d arrows have no head", len(tails))
	}
	return line
}

func (l *timeline) calls(name string) []*traceEvent {
	return slices.DeleteFunc(slices.Clone(l.slices), func(e *traceEvent) bool { return e.Name != name })
}

// exchanges checks that each arrow between calls of MPI_Sendrecv joins two that agree, and counts them.
func (l *timeline) exchanges(t *testing.T) (count int) {
	t.Helper()
	for _, a := range l.arrows {
		if from, to := a[0], a[1]; from.Name == "MPI_Sendrecv" {
			count++
			if to.rank() != 1-from.rank() || from.Args["bytes"] != to.Args["recv_bytes"] || from.Args["tag"] != to.Args["recv_tag"] {
				t.Fatalf("an arrow joins %+v and %+v", from, to)
			}
		}
	}
	return count
}
