package group

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gompi/impl/errs"
	"gompi/impl/request"
)

const universe = 24

// randomProcs returns a rising range, a falling one or a shuffle, perhaps empty.
func randomProcs(r *rand.Rand) []Proc {
	procs := []Proc{}
	if r.IntN(2) == 0 {
		for _, p := range r.Perm(universe)[:r.IntN(universe)] {
			procs = append(procs, Proc(p))
		}
		return procs
	}
	for p, stride := r.IntN(universe+1), 1+r.IntN(5); p < universe; p += stride {
		procs = append(procs, Proc(p))
	}
	if r.IntN(2) == 0 {
		slices.Reverse(procs)
	}
	return procs
}

func filter(procs, by []Proc, inside bool) []Proc {
	return slices.DeleteFunc(slices.Clone(procs), func(p Proc) bool { return slices.Contains(by, p) != inside })
}

func wantMembers(t *testing.T, operation string, g *Group, want []Proc) {
	t.Helper()
	if !slices.Equal(g.Procs(), want) || g.Compare(Of(want)) != Ident {
		t.Fatalf("%s gives %v, want %v", operation, g.Procs(), want)
	}
	for p := Proc(-1); p <= universe; p++ {
		rank := slices.Index(want, p)
		if rank < 0 {
			rank = request.Undefined
		}
		if got := g.Rank(p); got != rank {
			t.Fatalf("%s: rank of %d in %v is %d, want %d", operation, p, want, got, rank)
		}
	}
}

func TestOperationsMatchModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		a, b := randomProcs(r), randomProcs(r)
		g, h := Of(a), Of(b)
		wantMembers(t, "Union", g.Union(h), slices.Concat(a, filter(b, a, false)))
		wantMembers(t, "Intersection", g.Intersection(h), filter(a, b, true))
		wantMembers(t, "Difference", g.Difference(h), filter(a, b, false))
		n := r.IntN(len(a) + 1)
		wantMembers(t, "Prefix", g.Prefix(n), a[:n])

		ranks := r.Perm(len(a))[:n]
		var picked []Proc
		for _, rank := range ranks {
			picked = append(picked, a[rank])
		}
		included, err1 := g.Incl(ranks)
		excluded, err2 := g.Excl(ranks)
		if err1 != nil || err2 != nil {
			t.Fatal(err1, err2)
		}
		wantMembers(t, "Incl", included, picked)
		wantMembers(t, "Excl", excluded, filter(a, picked, false))
	}
}

func TestRanges(t *testing.T) {
	for _, c := range []struct {
		from   []Proc
		ranges [][3]int
		want   []Proc
	}{
		{[]Proc{2, 4, 6, 8, 10}, [][3]int{{4, 0, -2}}, []Proc{10, 6, 2}},
		{[]Proc{2, 4, 6, 8, 10}, [][3]int{{1, 6, 3}}, []Proc{4, 10}}, // steps over the end
		{[]Proc{2, 4, 6, 8, 10}, [][3]int{{3, 3, 1 << 30}}, []Proc{8}},
		{[]Proc{5, 1, 9, 3}, [][3]int{{3, 2, -1}, {0, 0, 1}}, []Proc{3, 9, 5}},
		{[]Proc{5, 1, 9, 3}, nil, nil},
	} {
		included, err1 := Of(c.from).RangeIncl(c.ranges)
		excluded, err2 := Of(c.from).RangeExcl(c.ranges)
		if err1 != nil || err2 != nil {
			t.Fatal(err1, err2)
		}
		wantMembers(t, "RangeIncl", included, c.want)
		wantMembers(t, "RangeExcl", excluded, filter(c.from, c.want, false))
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		a, b []Proc
		want Relation
	}{
		{nil, nil, Ident},
		{[]Proc{0, 1, 3}, []Proc{0, 1, 3}, Ident},
		{[]Proc{0, 1, 2}, []Proc{2, 1, 0}, Similar},
		{[]Proc{0, 1, 2}, []Proc{0, 2, 1}, Similar},
		{[]Proc{0, 1, 2}, []Proc{0, 1, 3}, Unequal},
		{[]Proc{0, 1}, []Proc{0, 1, 2}, Unequal},
	} {
		if got := Of(c.a).Compare(Of(c.b)); got != c.want {
			t.Errorf("%v against %v is %d, want %d", c.a, c.b, got, c.want)
		}
	}
}

func TestTranslateRanks(t *testing.T) {
	got, err := Range(0, 4).TranslateRanks([]int{3, request.ProcNull, 1, 3}, Of([]Proc{2, 3, 0}))
	if want := []int{1, request.ProcNull, request.Undefined, 1}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestBadArguments(t *testing.T) {
	g := Range(0, 4)
	check := func(class errs.Class, input any, failures ...error) {
		for _, err := range failures {
			if errs.ClassOf(err) != class {
				t.Errorf("%v gives %v, want %v", input, err, class)
			}
		}
	}
	for _, ranks := range [][]int{{4}, {-2}, {1, 2, 1}} {
		_, err1 := g.Incl(ranks)
		_, err2 := g.Excl(ranks)
		check(errs.Rank, ranks, err1, err2)
	}
	for _, ranges := range [][][3]int{{{0, 3, 0}}, {{0, 4, 1}}, {{-1, 2, 1}}, {{2, 1, 1}}, {{1, 2, -1}}, {{0, 2, 2}, {2, 3, 1}}} {
		_, err1 := g.RangeIncl(ranges)
		_, err2 := g.RangeExcl(ranges)
		check(errs.Arg, ranges, err1, err2)
	}
	_, err := g.TranslateRanks([]int{4}, g)
	check(errs.Rank, 4, err)
}

func TestLargeGroups(t *testing.T) {
	const size = 1 << 18
	odd, err := Range(0, size).RangeExcl([][3]int{{0, size - 1, 2}})
	if err != nil {
		t.Fatal(err)
	}
	if first, stride, ok := odd.Strided(); first != 1 || stride != 2 || !ok {
		t.Errorf("the odd ranks are kept as %d, %d, %v", first, stride, ok)
	}
	all := odd.Union(Range(0, size))
	if all.Compare(Range(0, size)) != Similar || all.Rank(2) != size/2+1 {
		t.Errorf("the union has %d members and process 2 at rank %d", all.Size(), all.Rank(2))
	}
}
