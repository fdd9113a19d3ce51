package bind

import (
	"strings"
	"testing"

	"gompi/capi/abi"
)

func newTestTable() *table[int] {
	return &table[int]{null: abi.MPI_GROUP_NULL, nullName: "MPI_GROUP_NULL", noun: "group"}
}

func TestTableExplainsBadHandles(t *testing.T) {
	tb := newTestTable()
	tb.define(abi.MPI_GROUP_EMPTY, new(int))
	live, freed := tb.add(new(int)), tb.add(new(int))
	tb.release(freed)
	for handle, want := range map[int32]string{
		abi.MPI_GROUP_NULL: "is MPI_GROUP_NULL",
		freed:              "has been freed",
		0:                  "no group handle",
		freed + 1:          "no group handle",
		abi.MPI_COMM_WORLD: "no group handle", // the same low byte as MPI_GROUP_EMPTY
		live ^ 1<<26:       "no group handle", // the same index, another kind
	} {
		if tb.get(handle) != nil {
			t.Errorf("%#x is accepted", handle)
		} else if err := tb.invalid(handle, "g"); !strings.Contains(err.Error(), want) {
			t.Errorf("%#x: got %q, want %q", handle, err, want)
		}
	}
}

func TestLastFreedHandleIsReusedFirst(t *testing.T) {
	tb := newTestTable()
	a, b := tb.add(new(int)), tb.add(new(int))
	tb.release(a)
	tb.release(b)
	if x, y := tb.add(new(int)), tb.add(new(int)); x != b || y != a {
		t.Errorf("got %#x and %#x after freeing %#x and %#x", x, y, a, b)
	}
}

func TestSharedHandleLivesUntilItsLastRelease(t *testing.T) {
	tb, object := newTestTable(), new(int)
	var handle int32
	if a, b := tb.share(object, &handle), tb.share(object, &handle); a != b {
		t.Fatalf("one object has the handles %#x and %#x", a, b)
	}
	if tb.release(handle); tb.get(handle) != object {
		t.Error("the first release ended the handle")
	}
	if tb.release(handle); tb.get(handle) != nil {
		t.Error("the last release left the handle valid")
	}
}
