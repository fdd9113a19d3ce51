package launch

import (
	"slices"
	"testing"

	"gompi/impl/control"
)

func TestAgreementOutlivesItsVoters(t *testing.T) {
	v := &survivors{dead: map[int]bool{}, agreements: map[uint64]*agreement{}}
	vote := func(number int, deaths, living int32, repeated bool) (control.Decision, []int) {
		return v.count(number, control.Vote{
			Agreement: 7, Deaths: deaths, Living: living, Acknowledged: int32(number), Flags: [2]int32{^(1 << number)}, Repeated: repeated,
		})
	}
	undecided := func(_ control.Decision, voters []int) {
		t.Helper()
		if voters != nil {
			t.Fatalf("decided too early, among %v", voters)
		}
	}
	undecided(vote(0, 0, 4, false))
	undecided(vote(1, 0, 4, false))
	if !v.bury(0) || v.bury(0) {
		t.Error("a death must be news exactly once")
	}
	undecided(vote(0, 0, 4, false)) // a note may follow its sender's death
	undecided(vote(2, 1, 3, false))
	v.bury(9) // no member, but only the voters know that
	undecided(vote(3, 1, 3, false))
	decision, voters := vote(1, 2, 3, true)
	slices.Sort(voters)
	want := control.Decision{Agreement: 7, Deaths: 2, Acknowledged: 1, Flags: [2]int32{^0b1110}}
	if decision != want || !slices.Equal(voters, []int{1, 2, 3}) {
		t.Errorf("got %+v for %v, want %+v for ranks 1 to 3", decision, voters, want)
	}
	if undecided(vote(2, 2, 3, true)); len(v.agreements) != 0 {
		t.Error("a vote that crossed the decision has opened the agreement again")
	}
}
