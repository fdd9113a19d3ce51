package ch3

import (
	"bytes"
	"runtime"
	"sync"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/inproc"
	"gompi/impl/ch3/tcp"
	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/ib"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/request"
)

// overIB returns the options of two hosts whose adapters have the given faults.
func overIB(faults string, env ...string) jobOptions {
	return jobOptions{hosts: []int{0, 1}, env: append(env, "GOMPI_IB_PROVIDER=soft", "GOMPI_IB_SOFT_FAULTS="+faults)}
}

// rank is a device with its world context. Its Owner is held from the start.
type rank struct {
	*Device
	world *Context
}

type jobOptions struct {
	fabric inproc.Options
	env    []string
	wrap   func(channel.Channel) channel.Channel
	// hosts places the ranks. Those of a host then share memory, and the others use TCP, or ib if env names the soft provider.
	hosts  []int
	wrapIB func(rank int, c channel.Channel) channel.Channel
	lost   func(error)
}

func startJob(t testing.TB, size int, options jobOptions) []rank {
	settings, _, err := param.Load(append([]string{"GOMPI_HOST_CORES=64", "GOMPI_WAIT=yield"}, options.env...))
	if err != nil {
		t.Fatal(err)
	}
	fabric, launchers, ranks := inproc.NewFabric(options.fabric), pmi.InProcess(size), make([]rank, size)
	if settings.Interfaces = "lo"; options.hosts != nil {
		launchers = pmi.InProcessOn(options.hosts)
	}
	together(ranks, func(i int, _ rank) {
		config := Config{Settings: settings, Owner: NewOwner(), PMI: launchers[i], Lost: options.lost}
		config.Routes = []Route{{Name: "inproc", Channel: fabric.Channel(), Local: options.hosts != nil}}
		if settings.IBProvider == "soft" {
			config.Routes = append(config.Routes, Route{Name: "ib", Channel: ib.New(settings, false), Optional: true})
			if options.wrapIB != nil {
				config.Routes[1].Channel = options.wrapIB(i, config.Routes[1].Channel)
			}
		}
		if options.hosts != nil {
			config.Routes = append(config.Routes, Route{Name: "tcp", Channel: tcp.New(settings)})
		}
		if options.wrap != nil {
			config.Routes[0].Channel = options.wrap(config.Routes[0].Channel)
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
	memory        []byte
	block, stride int // of the bytes that lie together
}

const margin = 8

// layOut keeps the memory until the test ends, since the device knows only its address.
func layOut(t testing.TB, layout string, size int) *testData {
	d := &testData{memory: bytes.Repeat([]byte{untouched}, 2*size+2*margin), block: max(size, 1)}
	d.Buffer = datatype.Bytes(mem.AddrOf(d.memory)+margin, size)
	t.Cleanup(func() { runtime.KeepAlive(d) })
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
		d.Count, d.block, d.stride = 1, 3, 5
	}
	return d
}

// image returns the memory as it is with the first n bytes of key's content.
// The race detector would take most of the tests' time to watch it being made.
//
//go:norace
func (d *testData) image(key, n int) []byte {
	image := bytes.Repeat([]byte{untouched}, len(d.memory))
	for i, at, left := 0, margin, d.block; i < n; i++ {
		image[at] = byte((key*37 + i + i>>7) % 199)
		if at, left = at+1, left-1; left == 0 {
			at, left = at+d.stride-d.block, d.block
		}
	}
	return image
}

func (d *testData) fill(key int) *testData {
	copy(d.memory, d.image(key, d.Size()))
	return d
}

// holds reports whether exactly the first n bytes were written, with key's content.
func (d *testData) holds(key, n int) bool { return bytes.Equal(bytes.Clone(d.memory), d.image(key, n)) }
