package bind

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gompi/capi/abi"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// The arguments of the calls below, where they do not move.
var (
	testWords    [16]int
	testReaction reaction
	testInts     [8]int32
	testStatuses [2]cStatus
)

func at[T any](p *T) int { return int(mem.Of(p)) }

func numberOf(name string) int {
	return 2 * slices.IndexFunc(functions[:], func(f function) bool { return f.name == name })
}

// invoke makes a call as C would, and returns its error code.
func invoke(name string, words ...int) int32 {
	copy(testWords[:], words)
	if Dispatch(numberOf(name), mem.Of(&testWords), mem.Of(&testReaction)) {
		return testReaction.result
	}
	return abi.MPI_SUCCESS
}

// TestMain makes the test process a job of one rank whose errors return.
func TestMain(m *testing.M) {
	Start(Host{Environ: func() []string { return nil }, UnbufferStdout: func() {}})
	if invoke("MPI_Init")|invoke("MPI_Comm_set_errhandler", abi.MPI_COMM_WORLD, abi.MPI_ERRORS_RETURN) != 0 {
		os.Exit(1)
	}
	m.Run()
}

func TestEveryPredefinedDatatypeHasItsHandle(t *testing.T) {
	for _, named := range abi.Datatypes {
		if got := lookUpDatatype(named.Handle); got == nil || got.Handle != named.Handle {
			t.Errorf("%s is %v", named.Name, got)
		}
	}
	if handle := datatypeHandle(datatype.Dup(datatype.Int)); lookUpDatatype(abi.MPI_FLOAT_INT) != datatype.FloatInt {
		t.Errorf("the new handle %#x has displaced a pair type", handle)
	}
}

func TestMessagePathAllocatesNothing(t *testing.T) {
	out, in, requests := at(&testInts[0]), at(&testInts[1]), at(&testInts[2])
	allocations := testing.AllocsPerRun(100, func() {
		testInts[0]++
		code := invoke("MPI_Irecv", in, 1, abi.MPI_INT, 0, 7, abi.MPI_COMM_WORLD, requests) |
			invoke("MPI_Isend", out, 1, abi.MPI_INT, 0, 7, abi.MPI_COMM_WORLD, requests+4) |
			invoke("MPI_Waitall", 2, requests, at(&testStatuses))
		if code != 0 || testInts[1] != testInts[0] || testStatuses[0].tag != 7 || testInts[2] != abi.MPI_REQUEST_NULL {
			t.Fatalf("code %d, values %v, statuses %v", code, testInts, testStatuses)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for each message", allocations)
	}
}

func TestNullHandlesHaveNames(t *testing.T) {
	name := make([]byte, abi.MPI_MAX_OBJECT_NAME)
	for _, test := range []struct {
		function, want string
		handle         int
	}{
		{"MPI_Comm_get_name", "MPI_COMM_NULL", abi.MPI_COMM_NULL},
		{"MPI_Type_get_name", "MPI_DATATYPE_NULL", abi.MPI_DATATYPE_NULL},
	} {
		code := invoke(test.function, test.handle, at(&name[0]), at(&testInts[0]))
		if got := string(name[:testInts[0]+1]); code != 0 || got != test.want+"\x00" {
			t.Errorf("%s gives %q and code %d", test.function, got, code)
		}
	}
}

func TestEmptyMessageNeedsNoDatatype(t *testing.T) {
	for count, want := range []int32{abi.MPI_SUCCESS, abi.MPI_ERR_TYPE} {
		code := invoke("MPI_Send", at(&testInts[0]), count, abi.MPI_DATATYPE_NULL, abi.MPI_PROC_NULL, 0, abi.MPI_COMM_WORLD)
		if code&classMask != want {
			t.Errorf("count %d gives %s", count, describe(code))
		}
	}
}

func TestPanicBecomesAnInternalError(t *testing.T) {
	f := &functions[numberOf("MPI_Barrier")/2]
	run := f.run
	f.run = func(*call) error { panic("planted") }
	code := invoke("MPI_Barrier", abi.MPI_COMM_WORLD)
	f.run = run
	if code&classMask != abi.MPI_ERR_INTERN || !strings.Contains(describe(code), "MPI_Barrier: planted") {
		t.Errorf("got %d: %s", code, describe(code))
	}
	if code := invoke("MPI_Barrier", abi.MPI_COMM_WORLD); code != 0 {
		t.Errorf("the next call failed: %s", describe(code))
	}
}

func TestOldErrorCodesKeepOnlyTheirClass(t *testing.T) {
	code := codeOf("MPI_X", errs.New(errs.Tag, "first"))
	if got := describe(code); got != "invalid tag: MPI_X: first" {
		t.Errorf("a recent code reads %q", got)
	}
	for range recentCodes {
		codeOf("MPI_X", errs.New(errs.Tag, "later"))
	}
	if got := describe(code); got != "invalid tag" {
		t.Errorf("an old code reads %q", got)
	}
	recent.serial = lastSerial() - 1
	for range 3 {
		if code := codeOf("MPI_X", errs.New(errs.Tag, "x")); code <= classMask || code >= abi.MPI_ERR_LASTCODE {
			t.Errorf("serial %d gives the code %#x", recent.serial, code)
		}
	}
}

func TestStatusHoldsLargeCountsAndKeepsItsError(t *testing.T) {
	s := cStatus{code: 99}
	s.set(&request.Status{Source: 1, Tag: 2, Bytes: 5<<32 + 3, Cancelled: true})
	if want := (cStatus{3, 5<<1 | 1, 1, 2, 99}); s != want || s.bytes() != 5<<32+3 || !s.cancelled() {
		t.Errorf("got %+v, want %+v", s, want)
	}
}
