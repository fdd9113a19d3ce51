// Package rounds counts the rounds, messages and bytes of collectives in jobs too
// large to time, from the schedules of all ranks, and turns them into a cost.
package rounds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/param"
)

// shape is a job whose ranks fill one host after another.
type shape struct{ ranks, perHost int }

// shapes has 1,024 ranks and 1,000: on one host, on hosts of 32, and one on each host.
var shapes = []shape{{1024, 1024}, {1024, 32}, {1024, 1}, {1000, 1000}, {1000, 32}, {1000, 1}}

func (s shape) String() string {
	return fmt.Sprintf("%d ranks, %d a host", s.ranks, s.perHost)
}

func (s shape) hosts() []int {
	hosts := make([]int, s.ranks)
	for rank := range hosts {
		hosts[rank] = rank / s.perHost
	}
	return hosts
}

// communicator is a real one, or a team whose calls are only recorded.
type communicator interface {
	Barrier() error
	Bcast(buf datatype.Buffer, root int) error
	Gather(send, recv datatype.Buffer, root int) error
	Scatter(send, recv datatype.Buffer, root int) error
	Allgather(send, recv datatype.Buffer) error
	Allgatherv(send datatype.Buffer, recv mem.Addr, counts, displs []int, t *datatype.Type) error
	Alltoall(send, recv datatype.Buffer) error
	Reduce(send mem.Addr, recv datatype.Buffer, o *op.Op, root int) error
	Allreduce(send mem.Addr, recv datatype.Buffer, o *op.Op) error
	ReduceScatterBlock(send mem.Addr, recv datatype.Buffer, o *op.Op) error
	ReduceScatter(send, recv mem.Addr, counts []int, t *datatype.Type, o *op.Op) error
	Scan(send mem.Addr, recv datatype.Buffer, o *op.Op) error
}

type team struct {
	*coll.Team
	rank int
}

func (t team) Allgatherv(send datatype.Buffer, recv mem.Addr, counts, displs []int, typ *datatype.Type) error {
	blocks := coll.Varying(recv, counts, displs, typ)
	return t.Team.Allgatherv(send, &blocks)
}

func (t team) Alltoall(send, recv datatype.Buffer) error {
	sent, received := coll.Equal(send), coll.Equal(recv)
	return t.Team.Alltoall(&sent, &received)
}

func (t team) ReduceScatterBlock(send mem.Addr, recv datatype.Buffer, o *op.Op) error {
	return t.Team.ReduceScatter(send, recv, nil, o)
}

func (t team) ReduceScatter(send, recv mem.Addr, counts []int, _ *datatype.Type, o *op.Op) error {
	return t.Team.ReduceScatter(send, words(recv, counts[t.rank]), counts, o)
}

const (
	wordBytes = 8
	root      = 0
)

func words(addr mem.Addr, n int) datatype.Buffer {
	return datatype.Buffer{Addr: addr, Count: n, Type: datatype.Int64}
}

// arguments are one rank's, for any collective.
type arguments struct {
	rank           int
	send, recv     datatype.Buffer
	counts, displs []int
}

// newArguments makes the blocks of the v forms a half, one and one and a half times the size, by turns.
func newArguments(ranks, bytes int, send, recv mem.Addr) arguments {
	n := bytes / wordBytes
	a := arguments{send: words(send, n), recv: words(recv, n), counts: make([]int, ranks), displs: make([]int, ranks)}
	for rank, next := 0, 0; rank < ranks; rank++ {
		a.counts[rank], a.displs[rank] = n+(rank%3-1)*(n/2), next
		next += a.counts[rank]
	}
	return a
}

type collective struct {
	name, setting string
	sizes         []int // in bytes: of the vector, or of one rank's block
	call          func(c communicator, a *arguments) error
}

var (
	vectors = []int{8, 512, 2 << 10, 8 << 10, 32 << 10, 128 << 10, 512 << 10, 2 << 20, 8 << 20, 32 << 20}
	blocks  = []int{8, 32, 128, 512, 2 << 10, 8 << 10, 32 << 10, 256 << 10}
)

var collectives = []collective{
	{"barrier", "GOMPI_BARRIER", []int{0}, func(c communicator, _ *arguments) error { return c.Barrier() }},
	{"bcast", "GOMPI_BCAST", vectors, func(c communicator, a *arguments) error { return c.Bcast(a.recv, root) }},
	{"gather", "GOMPI_GATHER", blocks, func(c communicator, a *arguments) error { return c.Gather(a.send, a.recv, root) }},
	{"scatter", "GOMPI_SCATTER", blocks, func(c communicator, a *arguments) error { return c.Scatter(a.send, a.recv, root) }},
	{"allgather", "GOMPI_ALLGATHER", blocks, func(c communicator, a *arguments) error { return c.Allgather(a.send, a.recv) }},
	{"allgatherv", "GOMPI_ALLGATHER", blocks, func(c communicator, a *arguments) error {
		return c.Allgatherv(words(a.send.Addr, a.counts[a.rank]), a.recv.Addr, a.counts, a.displs, a.recv.Type)
	}},
	{"alltoall", "GOMPI_ALLTOALL", blocks, func(c communicator, a *arguments) error { return c.Alltoall(a.send, a.recv) }},
	{"reduce", "GOMPI_REDUCE", vectors, func(c communicator, a *arguments) error { return c.Reduce(a.send.Addr, a.recv, op.Sum, root) }},
	{"allreduce", "GOMPI_ALLREDUCE", vectors, func(c communicator, a *arguments) error { return c.Allreduce(a.send.Addr, a.recv, op.Sum) }},
	{"reduce_scatter_block", "GOMPI_REDUCE_SCATTER", blocks, func(c communicator, a *arguments) error {
		return c.ReduceScatterBlock(a.send.Addr, a.recv, op.Sum)
	}},
	{"reduce_scatter", "GOMPI_REDUCE_SCATTER", blocks, func(c communicator, a *arguments) error {
		return c.ReduceScatter(a.send.Addr, a.recv.Addr, a.counts, a.recv.Type, op.Sum)
	}},
	{"scan", "GOMPI_SCAN", vectors, func(c communicator, a *arguments) error { return c.Scan(a.send.Addr, a.recv, op.Sum) }},
}

// perRank reports whether the sizes are those of one rank's block.
func (c *collective) perRank() bool { return slices.Equal(c.sizes, blocks) }

// varying reports whether the blocks differ in size.
func (c *collective) varying() bool { return c.name == "allgatherv" || c.name == "reduce_scatter" }

const auto = "auto"

// algorithms returns those that the collective's setting can force.
func (c *collective) algorithms() []string {
	for field := range reflect.TypeFor[param.Collectives]().Fields() {
		if field.Tag.Get("env") == c.setting {
			return strings.Split(field.Tag.Get("values"), ",")[1:]
		}
	}
	return nil
}
