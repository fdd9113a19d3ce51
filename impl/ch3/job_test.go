package ch3

import (
	"sync"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/inproc"
	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/request"
)

// rank is a device with its world context. Its Owner is held from the start.
type rank struct {
	*Device
	world *Context
}

type jobOptions struct {
	fabric inproc.Options
	env    []string
	wrap   func(channel.Channel) channel.Channel
}

func startJob(t *testing.T, size int, options jobOptions) []rank {
	settings, _, err := param.Load(append([]string{"GOMPI_HOST_CORES=64", "GOMPI_WAIT=yield"}, options.env...))
	if err != nil {
		t.Fatal(err)
	}
	fabric, launchers, ranks := inproc.NewFabric(options.fabric), pmi.InProcess(size), make([]rank, size)
	together(ranks, func(i int, _ rank) {
		config := Config{Settings: settings, Owner: NewOwner(), PMI: launchers[i], Channel: fabric.Channel()}
		if options.wrap != nil {
			config.Channel = options.wrap(config.Channel)
		}
		config.Owner.Lock()
		d, err := Open(config)
		if err != nil {
			panic(err)
		}
		ranks[i] = rank{d, &Context{ID: 4, Rank: i, Peers: group.Range(0, size)}}
	})
	return ranks
}

func together(ranks []rank, body func(int, rank)) {
	var all sync.WaitGroup
	for i, r := range ranks {
		all.Go(func() { body(i, r) })
	}
	all.Wait()
}

func endJob(t *testing.T, ranks []rank) { runJob(t, ranks, func(int, rank) {}) }

// runJob runs the ranks at once. Each closes right after its body, since others
// may need its progress.
func runJob(t *testing.T, ranks []rank, body func(int, rank)) {
	together(ranks, func(i int, r rank) {
		body(i, r)
		if err := r.Close(); err != nil {
			t.Errorf("closing rank %d: %v", i, err)
		}
	})
}

// settle polls all ranks from one goroutine until nothing moves.
func settle(ranks []rank) {
	for moved := true; moved; {
		moved = false
		for _, r := range ranks {
			moved = r.Poll() || moved
		}
	}
}

// collect is Wait for a request that must be done already.
func (r rank) collect(t *testing.T, id request.ID) request.Status {
	t.Helper()
	if !r.Done(id) {
		t.Fatalf("a request of rank %d is not done", r.world.Rank)
	}
	return r.Wait(id)
}

const untouched = 0xEE

// testData is memory with a layout over it. Gaps and margins must stay untouched.
type testData struct {
	datatype.Buffer
	memory []byte
	place  func(i int) int // where packed byte i lies in memory
}

const margin = 8

func layOut(t *testing.T, layout string, size int) *testData {
	d := &testData{memory: make([]byte, 2*size+2*margin), place: func(i int) int { return margin + i }}
	for i := range d.memory {
		d.memory[i] = untouched
	}
	d.Buffer = datatype.Bytes(mem.AddrOf(d.memory)+margin, size)
	switch layout {
	case "packed":
		d.Type = datatype.Packed
	case "strided":
		// Blocks of three bytes, five apart, and a shorter one for the rest.
		blocks, err := datatype.Vector(size/3, 3, 5, datatype.Byte)
		if err == nil {
			d.Type, err = datatype.Struct([]int{1, size % 3}, []int{0, size / 3 * 5}, []*datatype.Type{blocks, datatype.Byte})
		}
		if err != nil {
			t.Fatal(err)
		}
		d.Type.Commit()
		d.Count, d.place = 1, func(i int) int { return margin + i/3*5 + i%3 }
	}
	return d
}

func content(key, i int) byte { return byte((key*37 + i + i>>7) % 199) }

func (d *testData) fill(key int) *testData {
	for i := range d.Size() {
		d.memory[d.place(i)] = content(key, i)
	}
	return d
}

// holds reports whether exactly the first n bytes were written, with key's content.
func (d *testData) holds(key, n int) bool {
	written := 0
	for _, b := range d.memory {
		if b != untouched {
			written++
		}
	}
	for i := range n {
		if d.memory[d.place(i)] != content(key, i) {
			return false
		}
	}
	return written == n
}
