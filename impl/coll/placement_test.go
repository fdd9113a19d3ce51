package coll

import (
	"slices"
	"testing"

	"gompi/impl/group"
	"gompi/impl/pmi"
)

func TestPlacementNumbersHostsByLowestRank(t *testing.T) {
	hosts := pmi.NewHosts([]int{0, 0, 1, 1, 2, 2})
	p := place(group.Of([]group.Proc{4, 5, 0, 2, 1}), hosts)
	if !slices.Equal(p.order, []int32{0, 1, 2, 4, 3}) || !slices.Equal(p.starts, []int32{0, 2, 4, 5}) {
		t.Errorf("the hosts are %v cut at %v", p.order, p.starts)
	}
	if !slices.Equal(p.runs.starts, []int32{0, 2, 3, 4, 5}) {
		t.Errorf("the runs are cut at %v", p.runs.starts)
	}
	if place(group.Range(2, 2), hosts) != nil {
		t.Error("a group on one host has a placement")
	}
}

func TestEqualGroupsShareAPlacement(t *testing.T) {
	var known Placements
	hosts, uneven := pmi.NewHosts([]int{0, 0, 1, 1, 2, 2}), group.Of([]group.Proc{4, 0, 1})
	first, second := known.of(group.Range(0, 6), hosts), known.of(uneven, hosts)
	if known.of(group.Range(0, 6), hosts) != first || known.of(uneven, hosts) != second {
		t.Error("a placement was worked out twice")
	}
	if shorter := known.of(group.Range(0, 5), hosts); len(shorter.order) != 5 {
		t.Errorf("a group of 5 has the placement of %d", len(shorter.order))
	}
}
