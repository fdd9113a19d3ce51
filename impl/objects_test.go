package impl_test

import (
	"reflect"
	"testing"

	"gompi/impl"
	"gompi/impl/group"
	"gompi/impl/mpitest"
	"gompi/impl/request"
)

// succeeded unwraps a result. mpitest reports the panic with its rank and stack.
func succeeded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failureOf[T any](_ T, err error) error { return err }

func wantSame[T any](t *testing.T, what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		t.Helper()
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// wantMembers checks c's groups, and that each rank reaches the processes they name.
func wantMembers(t *testing.T, p *impl.Process, c *impl.Comm, local, remote []group.Proc) {
	t.Helper()
	wantSame(t, "the local group", c.Group().Procs(), local)
	wantSame(t, "the own process", int(local[c.Rank()]), p.World().Rank())
	wantSame(t, "TestInter", c.TestInter(), remote != nil)
	peers := local
	if remote != nil {
		peers = remote
		wantSame(t, "the remote group", succeeded(c.RemoteGroup()).Procs(), remote)
	}
	own := mpitest.Buffer(t, []int{p.World().Rank()})
	var sends []request.ID
	for rank := range peers {
		sends = append(sends, succeeded(c.Isend(own, rank, 0, impl.Standard)))
	}
	got := []int{-1}
	for rank, proc := range peers {
		succeeded(c.Recv(mpitest.Buffer(t, got), rank, request.AnyTag))
		wantSame(t, "the sender", got[0], int(proc))
	}
	mpitest.Check(t, p.Waitall(sends, nil))
}
