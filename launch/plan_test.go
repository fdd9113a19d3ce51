package launch

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"gompi/impl/cores"
)

func samplePlan(hosts, fanOut int) *plan {
	job := &Job{
		Programs:  []Program{{Args: []string{"a", "", "\xff"}, Ranks: hosts, Env: []string{"A=\n"}, Pinned: []string{"A"}, Filtered: true, Dir: "d", Path: "p"}},
		Placement: Placement{Binding: BindLists, Level: cores.Core, Width: 2, Lists: [][]int{{0, 300}}, MapBy: cores.Socket, MapBlock: 3, Report: true},
		Launcher:  Launcher{Method: Srun, Command: []string{"srun"}, FanOut: fanOut, Timeout: time.Minute, Interfaces: "lo"},

		UniverseSize: 9, KeepSurvivors: true,
	}
	for i := range hosts {
		job.Hosts = append(job.Hosts, Host{Name: fmt.Sprint("h", i), User: "me", Local: i == 2, Ranks: []int{i}})
	}
	p := newPlan(job)
	for i := range p.below {
		p.below[i].merged = []bool{true}
	}
	return p
}

// shape follows a plan down its tree, as agents would.
func shape(t *testing.T, p *plan) (text string) {
	for _, subtree := range p.subtrees() {
		part, err := decodePlan(p.encodeFor(subtree))
		if err != nil {
			t.Fatal(err)
		}
		want := *p.Job
		if want.Hosts = nil; !reflect.DeepEqual(*part.Job, want) || !reflect.DeepEqual(part.here, subtree[0]) {
			t.Fatalf("%+v arrived as %+v", want, *part.Job)
		}
		text += "(" + part.here.Name + shape(t, part) + ")"
	}
	return text
}

func TestTree(t *testing.T) {
	if got, want := shape(t, samplePlan(8, 2)), "(h2)(h0(h1(h3))(h4))(h5(h6)(h7))"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzPlan(f *testing.F) {
	p := samplePlan(4, 1)
	f.Add(p.encodeFor(p.below[1:]))
	f.Fuzz(func(t *testing.T, data string) {
		p, err := decodePlan(data)
		if err != nil {
			return
		}
		newStore(p, "")
		for _, rank := range p.here.Ranks {
			p.environHere(p.Programs[p.programOf(rank)])
		}
		unknown := cores.Topology(func(string) string { return "" })
		_, _ = p.Placement.bind(unknown, []int{0, 1}, len(p.here.Ranks), p.threadsPerRank()) // it may refuse, but not crash
		shape(t, p)
	})
}
