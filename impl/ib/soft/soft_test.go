package soft

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/emulator"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// The target never polls for a write or a read, and the sizes take the ring round in every way.
func TestMixedTraffic(t *testing.T) {
	const size = 4 * wireBytes
	a, b := connected(t, "", size)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		n := random.IntN(size >> random.IntN(16))
		offset := random.IntN(size - n)
		operation := []verbs.Operation{verbs.Send, verbs.Write, verbs.Read}[round%3]
		fill(a.memory[offset:][:n], round)
		fill(b.memory[offset:][:n], round+1)
		source := a.memory
		if operation == verbs.Read {
			source = b.memory
		}
		want := bytes.Clone(source[offset:][:n])
		if a.post(a.towards(b, operation, offset, n)); operation == verbs.Send {
			b.offer(offset, n)
			b.expect(verbs.Success)
		}
		a.expect(verbs.Success)
		if !bytes.Equal(a.memory[offset:][:n], want) || !bytes.Equal(b.memory[offset:][:n], want) {
			t.Fatalf("round %d: operation %d of %d bytes differs", round, operation, n)
		}
	}
}

func TestPostDoesNotReadRegisteredMemory(t *testing.T) {
	a, b := connected(t, "", 4096)
	// The agent may get in between, but not each time.
	for range 1000 {
		a.memory[0] = 1
		a.post(a.towards(b, verbs.Write, 0, 1))
		a.memory[0] = 2
		if a.expect(verbs.Success); b.memory[0] == 2 {
			return
		}
	}
	t.Error("a buffer that was changed too early always went unchanged")
}

func TestRegistrationChecksMemory(t *testing.T) {
	emulator.Skip(t, "madvise reports success without looking at the memory")
	e, page := newEnd(t, "", 4096, false), unix.Getpagesize()
	memory := mapped(t, 3*page, unix.PROT_READ)
	at := mem.AddrOf(memory)
	check(t, unix.Mprotect(memory[2*page:], unix.PROT_NONE))
	for _, c := range []struct {
		at     mem.Addr
		n      int
		access verbs.Access
	}{{at, 1, verbs.LocalWrite}, {at, 2*page + 1, 0}, {8, 8, 0}} {
		_, err := e.domain.Register(c.at, c.n, c.access)
		wantErrno(t, err, unix.EFAULT)
	}
	kept(t, must(e.domain.Register(at, 2*page, verbs.RemoteRead)))
	if !isMapped(at, at.Plus(2*page), false) || !isMapped(mem.AddrOf(e.memory), mem.AddrOf(e.memory)+1, true) {
		t.Error("an old kernel would refuse good memory")
	}
}

func TestLockLimitHoldsWithoutPrivilege(t *testing.T) {
	e := newEnd(t, "", 256<<10, false)
	runtime.LockOSThread() // for good, so that the thread ends with the test
	var sets [2]unix.CapUserData
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	check(t, unix.Capget(&header, &sets[0]))
	sets[0].Effective &^= 1 << unix.CAP_IPC_LOCK
	check(t, unix.Capset(&header, &sets[0]))
	var old unix.Rlimit
	check(t, unix.Getrlimit(unix.RLIMIT_MEMLOCK, &old))
	defer func() { check(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &old)) }()
	for limit, want := range map[uint64]unix.Errno{0: unix.EPERM, 256 << 10: unix.ENOMEM} {
		check(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: limit, Max: old.Max}))
		_, err := e.domain.Register(mem.AddrOf(e.memory), 1, 0)
		wantErrno(t, err, want)
	}
}

func TestVanishedMemoryFailsTheWork(t *testing.T) {
	for _, c := range []struct {
		operation verbs.Operation
		local     bool
		want      verbs.Status
	}{
		{verbs.Write, true, verbs.LocalProtection}, {verbs.Write, false, verbs.RemoteAccess},
		{verbs.Read, true, verbs.LocalProtection}, {verbs.Read, false, verbs.RemoteAccess},
		{verbs.Send, true, verbs.LocalProtection}, {verbs.Send, false, verbs.RemoteOperation},
		{verbs.FetchAdd, true, verbs.LocalProtection}, {verbs.FetchAdd, false, verbs.RemoteAccess},
	} {
		a, b := connected(t, "", 4096)
		gone := b.memory
		if b.offer(0, 8); c.local {
			gone = a.memory
		}
		check(t, unix.Mprotect(gone, unix.PROT_NONE))
		a.post(a.towards(b, c.operation, 0, 8))
		a.expect(c.want)
	}
}

func TestFlushedSendDoesNotArriveLater(t *testing.T) {
	a, b := connected(t, "", 4096)
	a.post(a.towards(b, verbs.Write, 0, 8), a.towards(b, verbs.Send, 0, 8))
	a.expect(verbs.Success)
	check(t, a.pair.Fail())
	a.expect(verbs.Flushed)
	b.offer(0, 8)
	if n := must(b.queue.Poll(make([]verbs.Completion, 1))); n != 0 {
		t.Error("it arrived")
	}
}

func TestEndsMustAgree(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*verbs.Peer)
		want   verbs.Status
	}{
		"first packet": {func(p *verbs.Peer) { p.FirstPacket++ }, verbs.RetriesExhausted},
		"number":       {func(p *verbs.Peer) { p.Number++ }, verbs.RetriesExhausted},
		"LID":          {func(p *verbs.Peer) { p.Path.LID = nowhere }, verbs.RetriesExhausted},
		"MTU":          {func(p *verbs.Peer) { p.MTU *= 2 }, verbs.RemoteInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := newEnd(t, "", 4096, false), newEnd(t, "", 4096, false)
			peer := a.asPeer()
			c.change(&peer)
			a.connect(b.asPeer(), 0)
			b.connect(peer, 0)
			a.post(a.towards(b, verbs.Write, 0, 4096))
			a.expect(c.want)
		})
	}
}

func TestSenselessRecordsBreakThePair(t *testing.T) {
	for _, bad := range []record{
		{operation: verbs.Write, total: 1 << 30, length: 1 << 30},
		{operation: verbs.Write, total: 4096, length: 4096}, // more than was published
		{operation: verbs.Write, total: 8, offset: 8, length: 8},
		{operation: verbs.Send, total: 16, offset: 8, length: 8},
		{operation: verbs.Bind},
	} {
		a, b := connected(t, "", 4096)
		a.post(a.towards(b, verbs.Write, 0, 8))
		a.expect(verbs.Success)
		p := a.pair.(*pair)
		p.device.mu.Lock()
		bad.remote, bad.key = mem.AddrOf(b.memory), b.region.(*region).key
		*p.out.record(p.head) = bad
		p.head += lineBytes
		p.publish()
		p.device.mu.Unlock()
		b.expectEvent(verbs.PairFailed)
	}
}

func TestShortOrUnsealedFilesAreNotMapped(t *testing.T) {
	home := newEnd(t, "", 4096, false).device.(*device).home
	for _, offset := range []int{-wireBytes, 0, bellBytes} {
		_, err := openWire(home, offset)
		wantErrno(t, err, unix.EPROTO)
	}
	fd := must(unix.MemfdCreate("unsealed", unix.MFD_CLOEXEC))
	defer closeDescriptor(fd)
	check(t, grow(fd, bellBytes))
	_, err := mapPart(fd, 0, bellBytes)
	wantErrno(t, err, unix.EPROTO)
}

// card is what the two processes of TestAnotherProcess tell each other.
type card struct {
	Peer verbs.Peer
	At   mem.Addr
	Key  uint32
}

func TestAnotherProcess(t *testing.T) {
	const role = "SOFT_TEST_CHILD"
	e := newEnd(t, "", wireBytes, false)
	var theirs card
	if os.Getenv(role) != "" {
		check(t, json.NewDecoder(os.Stdin).Decode(&theirs))
		e.connect(theirs.Peer, 0)
		_, key := e.region.Keys()
		check(t, json.NewEncoder(os.Stdout).Encode(card{e.asPeer(), mem.AddrOf(e.memory), key}))
		must(io.ReadAll(os.Stdin))
		return
	}
	child := emulator.Command(t, os.Args[0], "-test.run=^TestAnotherProcess$")
	child.Env = append(os.Environ(), role+"=1")
	in, out := must(child.StdinPipe()), must(child.StdoutPipe())
	check(t, child.Start())
	check(t, json.NewEncoder(in).Encode(card{Peer: e.asPeer()}))
	check(t, json.NewDecoder(out).Decode(&theirs))
	e.connect(theirs.Peer, 0)

	fill(e.memory, 0)
	want := bytes.Clone(e.memory)
	w := verbs.Work{Operation: verbs.Write, Signalled: true, Local: e.span(0, wireBytes), Remote: theirs.At, RemoteKey: theirs.Key}
	e.post(w)
	e.expect(verbs.Success)
	clear(e.memory)
	w.Operation = verbs.Read
	e.post(w)
	if e.expect(verbs.Success); !bytes.Equal(e.memory, want) {
		t.Error("what was read back differs")
	}

	check(t, child.Process.Kill())
	_ = child.Wait() // it says that it was killed
	e.post(w)
	e.expect(verbs.RetriesExhausted)
}

func TestClosingLeavesNoDescriptors(t *testing.T) {
	use := func(t *testing.T) {
		a, b := connected(t, "", 4096)
		a.post(a.towards(b, verbs.Write, 0, 8))
		a.expect(verbs.Success)
		b.post(b.towards(a, verbs.Write, 0, 8)) // closed while it calls
		newEnd(t, "", 4096, true)
	}
	t.Run("first", use) // the runtime opens its poller
	before := len(must(os.ReadDir("/proc/self/fd")))
	t.Run("second", use)
	if after := len(must(os.ReadDir("/proc/self/fd"))); after != before {
		t.Errorf("%d descriptors became %d", before, after)
	}
}

func BenchmarkSend(b *testing.B) {
	from, to := connected(b, "", 4096)
	work, receives := []verbs.Work{from.towards(to, verbs.Send, 0, 8)}, []verbs.Receive{{Span: to.span(0, 8)}}
	work[0].Inline = true
	got := make([]verbs.Completion, 1)
	b.ReportAllocs()
	for b.Loop() {
		must(to.pair.PostReceives(receives))
		must(from.pair.Post(work))
		for must(to.queue.Poll(got)) == 0 {
		}
		for must(from.queue.Poll(got)) == 0 {
		}
	}
}
