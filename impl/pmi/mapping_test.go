package pmi

import (
	"slices"
	"testing"
)

func TestMapping(t *testing.T) {
	for want, layout := range map[string][]int{
		"(vector,(0,1,3))":         {7, 7, 7},
		"(vector,(0,3,2))":         {0, 0, 1, 1, 2, 2},
		"(vector,(0,2,1))":         {5, 3, 5, 3, 5},
		"(vector,(0,1,3),(1,2,1))": {0, 0, 0, 1, 2},
	} {
		if got := Mapping(layout); got != want {
			t.Errorf("%v: got %s, want %s", layout, got, want)
		}
	}
	hosts, err := parseMapping("(vector,(0,2,1),(1,1,2),(2,1,1))", 7)
	if got := layoutOf(hosts, 7); err != nil || !slices.Equal(got, []int{0, 1, 1, 1, 2, 0, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestInProcessOn(t *testing.T) {
	for rank, c := range InProcessOn([]int{4, 2, 4}) {
		if job := c.Job(); job.Hosts.Count() != 2 || job.Hosts.Of(rank) != rank%2 || job.LocalSize != 2-rank%2 {
			t.Errorf("got %+v", job)
		}
	}
}

// FuzzLayout takes each byte for the host of a rank.
func FuzzLayout(f *testing.F) {
	for _, seed := range []string{"a", "aabbcc", "abababa", "aabaab", "abbaabba", "cbacbbaac"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, names []byte) {
		var given, want, seen []int
		for _, name := range names {
			if given = append(given, int(name)); !slices.Contains(seen, int(name)) {
				seen = append(seen, int(name))
			}
			want = append(want, slices.Index(seen, int(name)))
		}
		if len(given) == 0 {
			return
		}
		hosts, err := parseMapping(Mapping(given), len(given))
		if got := layoutOf(hosts, len(given)); err != nil || !slices.Equal(got, want) || hosts.Count() != len(seen) {
			t.Errorf("%v travels as %s and comes back as %v, %v", given, Mapping(given), got, err)
		}
	})
}

func FuzzMapping(f *testing.F) {
	for _, seed := range []string{"(vector,(0,2,2))", "(vector,(2147483647,2147483647,1),(0,1,2147483647))", "(vector,(0,0,1))", "(vector,())"} {
		f.Add(seed, uint8(6))
	}
	f.Fuzz(func(t *testing.T, mapping string, last uint8) {
		hosts, err := parseMapping(mapping, int(last)+1)
		if err != nil {
			return
		}
		count := 0
		for _, host := range layoutOf(hosts, int(last)+1) {
			if count = max(count, min(host, count)+1); host < 0 || host >= count {
				t.Fatalf("%q has host %d out of turn", mapping, host)
			}
		}
		if count != hosts.Count() {
			t.Errorf("%q uses %d of %d hosts", mapping, count, hosts.Count())
		}
	})
}
