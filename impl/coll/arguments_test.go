package coll_test

import (
	"slices"
	"strings"
	"testing"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
	"gompi/impl/op"
	"gompi/impl/request"
)

type refusal struct {
	err   error
	class errs.Class
	names string
}

func wantRefusals(t *testing.T, refusals []refusal) {
	for i, r := range refusals {
		if errs.ClassOf(r.err) != r.class || !strings.Contains(r.err.Error(), r.names) {
			t.Errorf("case %d: got %v (%v), want %v naming %q", i, errs.ClassOf(r.err), r.err, r.class, r.names)
		}
	}
}

func ints(addr mem.Addr, count int) datatype.Buffer {
	return datatype.Buffer{Addr: addr, Count: count, Type: datatype.Int}
}

// Only rank 1 makes the bad calls, so the last call shows that a refused one
// leaves no trace.
func TestBadArgumentsAreRefused(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		sum := []int32{1, 0, 0, 0}
		c, a, b := p.World(), mpitest.Buffer(t, make([]int32, 4)).Addr, mpitest.Buffer(t, sum).Addr
		ones, displs, types := []int{1, 1}, []int{0, 1}, []*datatype.Type{datatype.Int, datatype.Int}
		uncommitted := must(datatype.Contiguous(2, datatype.Int))
		if c.Rank() == 1 {
			wantRefusals(t, []refusal{
				{c.Bcast(ints(a, 1), 2), errs.Root, "root is 2"},
				{c.Bcast(ints(a, 1), request.Root), errs.Root, "root"},
				{c.Reduce(a, ints(b, 1), op.Sum, request.ProcNull), errs.Root, "root"},
				{c.Gather(ints(a, 1), ints(b, 1), -7), errs.Root, "root is -7"},
				{c.Scatterv(a, ones, displs, datatype.Int, ints(b, 1), 2), errs.Root, "root"},

				{c.Bcast(ints(a, -1), 0), errs.Count, "count is -1"},
				{c.Gather(ints(a, 1), ints(b, -2), 1), errs.Count, "recvcount is -2"},
				{c.Gatherv(ints(a, 1), b, []int{1, -3}, displs, datatype.Int, 1), errs.Count, "recvcounts[1] is -3"},
				{c.Alltoallw(a, []int{-1, 1}, displs, types, b, ones, displs, types), errs.Count, "sendcounts[0]"},
				{c.ReduceScatter(a, b, []int{-1, 1}, datatype.Int, op.Sum), errs.Count, "recvcounts[0]"},
				{c.ReduceScatterBlock(a, ints(b, -1), op.Sum), errs.Count, "recvcount"},
				{c.Scan(a, ints(b, -1), op.Sum), errs.Count, "count"},
				{p.ReduceLocal(a, ints(b, -1), op.Sum), errs.Count, "count"},

				{c.Bcast(datatype.Buffer{Addr: a}, 0), errs.Type, "datatype"},
				{c.Allgather(datatype.Buffer{Addr: a, Count: 1, Type: uncommitted}, ints(b, 2)), errs.Type, "MPI_Type_commit"},
				{c.Allgatherv(ints(a, 1), b, ones, displs, nil), errs.Type, "recvtype"},
				{c.Alltoallw(a, ones, displs, types, b, ones, displs, make([]*datatype.Type, 2)), errs.Type, "recvtypes[0]"},
				{c.Allreduce(a, datatype.Buffer{Addr: b, Count: 1}, op.Sum), errs.Type, "datatype"},

				{c.Allreduce(a, datatype.Buffer{Addr: b, Count: 1, Type: datatype.Double}, op.Band), errs.Op, "MPI_BAND"},
				{c.Exscan(a, ints(b, 1), nil), errs.Op, "op"},
				{p.ReduceLocal(a, ints(b, 1), op.Maxloc), errs.Op, "MPI_MAXLOC"},

				{c.Gatherv(ints(a, 1), b, nil, displs, datatype.Int, 1), errs.Arg, "recvcounts"},
				{c.Alltoallv(a, ones, nil, datatype.Int, b, ones, displs, datatype.Int), errs.Arg, "sdispls"},
				{c.Alltoallw(a, ones, displs, nil, b, ones, displs, types), errs.Arg, "sendtypes"},
				{c.ReduceScatter(a, b, nil, datatype.Int, op.Sum), errs.Arg, "recvcounts"},

				{c.Bcast(ints(0, 1), 0), errs.Buffer, "buffer is a null pointer"},
				{c.Allreduce(0, ints(b, 1), op.Sum), errs.Buffer, "sendbuf is a null pointer"},
				{c.Exscan(a, ints(0, 1), op.Sum), errs.Buffer, "recvbuf is a null pointer"},
				{c.Gatherv(ints(a, 1), 0, []int{0, 1}, displs, datatype.Int, 1), errs.Buffer, "recvbuf is a null pointer"},

				{c.Bcast(ints(impl.InPlace, 1), 0), errs.Buffer, "buffer is MPI_IN_PLACE"},
				{c.Gather(ints(impl.InPlace, 1), ints(b, 1), 0), errs.Buffer, "sendbuf is MPI_IN_PLACE"},
				{c.Scatter(ints(impl.InPlace, 1), ints(b, 1), 1), errs.Buffer, "sendbuf is MPI_IN_PLACE"},
				{c.Scatter(ints(a, 1), ints(impl.InPlace, 1), 0), errs.Buffer, "recvbuf is MPI_IN_PLACE"},
				{c.Reduce(impl.InPlace, ints(b, 1), op.Sum, 0), errs.Buffer, "sendbuf is MPI_IN_PLACE"},
				{c.Allreduce(a, ints(impl.InPlace, 1), op.Sum), errs.Buffer, "recvbuf is MPI_IN_PLACE"},
				{c.Alltoall(ints(a, 1), ints(impl.InPlace, 1)), errs.Buffer, "recvbuf is MPI_IN_PLACE"},
				{p.ReduceLocal(impl.InPlace, ints(b, 1), op.Sum), errs.Buffer, "inbuf is MPI_IN_PLACE"},

				{c.Gather(ints(a+4, 1), ints(a, 1), 1), errs.Buffer, "MPI_IN_PLACE as sendbuf"},
				{c.Scatter(ints(a, 1), ints(a+4, 1), 1), errs.Buffer, "MPI_IN_PLACE as recvbuf"},
				{c.Allgatherv(ints(a+4, 1), a, ones, displs, datatype.Int), errs.Buffer, "same memory"},
				{c.Alltoall(ints(a, 1), ints(a, 1)), errs.Buffer, "same memory"},
				{c.Alltoallw(a, ones, displs, types, a, ones, displs, types), errs.Buffer, "same memory"},
				{c.Reduce(a, ints(a, 1), op.Sum, 1), errs.Buffer, "same memory"},
				{c.ReduceScatter(a, a, ones, datatype.Int, op.Sum), errs.Buffer, "same memory"},
				{c.Exscan(a, ints(a, 1), op.Sum), errs.Buffer, "same memory"},
				{p.ReduceLocal(a, ints(a, 1), op.Sum), errs.Buffer, "same buffer"},
			})
		}
		mpitest.Check(t, c.Allreduce(impl.InPlace, ints(b, 4), op.Sum))
		if !slices.Equal(sum, []int32{2, 0, 0, 0}) {
			t.Errorf("sum after the refused calls is %v", sum)
		}
	})
}

func TestIntercommunicatorRefusals(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		c := must(p.Self().IntercommCreate(0, p.World(), 1-p.World().Rank(), 1))
		a, b := mpitest.Buffer(t, make([]int32, 2)).Addr, mpitest.Buffer(t, make([]int32, 2)).Addr
		wantRefusals(t, []refusal{
			{c.Bcast(ints(a, 1), 1), errs.Root, "MPI_ROOT"},
			{c.Scan(a, ints(b, 1), op.Sum), errs.Comm, "intercommunicator"},
			{c.Exscan(a, ints(b, 1), op.Sum), errs.Comm, "intercommunicator"},
			{c.Allreduce(impl.InPlace, ints(b, 1), op.Sum), errs.Buffer, "MPI_IN_PLACE"},
			{c.Allgather(ints(impl.InPlace, 1), ints(b, 1)), errs.Buffer, "MPI_IN_PLACE"},
			{c.Alltoall(ints(impl.InPlace, 1), ints(b, 1)), errs.Buffer, "MPI_IN_PLACE"},
		})
	})
}

func TestNullBuffersWhereNoDataMoves(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		c, nothing := p.World(), must(datatype.Contiguous(0, datatype.Int))
		nothing.Commit()
		mpitest.Check(t, c.Bcast(datatype.Buffer{Count: 5, Type: nothing}, 0))
		mpitest.Check(t, c.Allreduce(0, ints(0, 0), op.Sum))
		mpitest.Check(t, c.Alltoall(ints(0, 0), ints(0, 0)))
		got := []int32{0}
		recv := mpitest.Buffer(t, got)
		if c.Rank() == 0 {
			recv.Addr = 0
		}
		mpitest.Check(t, c.Exscan(mpitest.Buffer(t, []int32{7}).Addr, recv, op.Sum))
		if want := int32(7 * c.Rank()); got[0] != want {
			t.Errorf("rank %d has %d, want %d", c.Rank(), got[0], want)
		}
	})
}

func TestReduceLocalPutsInputOnTheLeft(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		in, inout := []uint64{3<<32 | 1}, []uint64{5<<32 | 2}
		mpitest.Check(t, p.ReduceLocal(mpitest.Buffer(t, in).Addr, mpitest.Buffer(t, inout), userOp(compose, false, plain, 0)))
		if inout[0] != 15<<32|7 {
			t.Errorf("got %#x", inout[0])
		}
	})
}
