package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ib"
	"gompi/impl/ib/pin"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
	"gompi/impl/param"
)

const (
	// loopBytes takes several packets at any MTU, and two such buffers fit the lowest usual `ulimit -l`.
	loopBytes = 12 << 10
	loopDepth = 8
	// largeBytes stands for the buffers that a program has in use at once.
	largeBytes = 32 << 20
)

// loopback moves bytes between two queue pairs of one port.
type loopback struct {
	adapter  *ib.Adapter
	settings *param.Settings
	closers  []func() error // in the order of opening

	domain        verbs.Domain
	queue         verbs.CompletionQueue
	region        verbs.Region
	local, remote uint32 // its keys
	near, far     verbs.Pair
	ours, theirs  []byte // the memory at the near pair, and at the far one
}

// slowness is a finding that costs speed only.
type slowness struct{ error }

func runLoopback(out io.Writer, adapter *ib.Adapter, settings *param.Settings) (err error) {
	l := &loopback{adapter: adapter, settings: settings}
	defer func() {
		for _, undo := range slices.Backward(l.closers) {
			err = errors.Join(err, undo())
		}
	}()
	if l.domain, err = adapter.NewDomain(); err != nil {
		return ib.Explain("use "+adapter.Name, err)
	}
	l.atClose(l.domain.Close)
	limits := adapter.Limits()
	method, err := l.cacheMethod()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "registration cache: %s\n\n", method)
	for _, step := range []struct {
		name    string
		offered bool
		run     func() error
	}{
		{"the channel's queues and buffers", true, l.openChannel},
		{"a large buffer", true, l.registerLarge},
		{"a connection to itself", true, l.connect},
		{"send", true, l.send},
		{"RDMA write", true, func() error { return l.move(verbs.Write, l.remote) }},
		{"RDMA read", limits.Reads > 0, func() error { return l.move(verbs.Read, l.remote) }},
		{"fetch and add", limits.Atomics, func() error { return l.atomic(verbs.FetchAdd) }},
		{"compare and swap", limits.Atomics, func() error { return l.atomic(verbs.CompareSwap) }},
		{"memory window", limits.Windows, l.window},
		{"datagram", true, l.datagram},
	} {
		if !step.offered {
			fmt.Fprintf(out, "%-4s %s: the device does not offer it\n", skipped, step.name)
			continue
		}
		switch err := step.run(); {
		case err == nil:
			fmt.Fprintf(out, "%-4s %s\n", passed, step.name)
		case errors.As(err, new(slowness)):
			fmt.Fprintf(out, "slow %s: %v\n", step.name, err)
		default:
			fmt.Fprintf(out, "%-4s %s\n", failed, step.name)
			host, _ := os.Hostname() // the message can do without
			return fmt.Errorf("%v on host %s fails the check %q: %w", adapter, host, step.name, err)
		}
	}
	return nil
}

func (l *loopback) atClose(undo func() error) { l.closers = append(l.closers, undo) }

func (l *loopback) cacheMethod() (string, error) {
	settings := l.settings
	cache, err := pin.New(l.domain, l.adapter.Limits(), settings)
	if err != nil {
		return "", err
	}
	method := cache.Stats().Method
	if method == "off" {
		method += ", so each large transfer registers anew" +
			either(settings.IBCache == "auto" && settings.IBCacheSize != 0, "; `GOMPI_IB_CACHE=userfaultfd gompi ib` says why", "")
	}
	return method, cache.Close()
}

// openChannel asks for all that MPI_Init would.
func (l *loopback) openChannel() error {
	c := ib.New(l.settings, false)
	setup := channel.Setup{Size: 1, Neighbours: 1}
	if _, err := unix.Getrandom(setup.Secret[:], 0); err != nil {
		return os.NewSyscallError("getrandom", err)
	}
	if _, _, err := c.Open(setup); err != nil {
		return err
	}
	return c.Close()
}

func (l *loopback) allocate(n int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		l.atClose(func() error { return unix.Munmap(memory) })
	}
	return memory, os.NewSyscallError("mmap", err)
}

func (l *loopback) registerLarge() error {
	memory, err := l.allocate(largeBytes)
	if err != nil {
		return err
	}
	region, err := l.domain.Register(mem.AddrOf(memory), largeBytes, verbs.LocalWrite)
	if err != nil {
		return slowness{ib.Explain(fmt.Sprintf("register %d MiB, so large messages may be copied", largeBytes>>20), err)}
	}
	return region.Close()
}

func (l *loopback) connect() error {
	memory, err := l.allocate(2 * loopBytes)
	if err != nil {
		return err
	}
	l.ours, l.theirs = memory[:loopBytes], memory[loopBytes:]
	limits, remote, local := l.adapter.Limits(), verbs.RemoteWrite|verbs.RemoteRead, verbs.LocalWrite
	if limits.Atomics {
		remote |= verbs.RemoteAtomic
	}
	if limits.Windows {
		local |= verbs.BindWindows
	}
	if l.region, err = l.domain.Register(mem.AddrOf(memory), len(memory), local|remote); err != nil {
		return ib.Explain("register memory", err)
	}
	l.atClose(l.region.Close)
	l.local, l.remote = l.region.Keys()
	if l.queue, err = l.adapter.NewCompletionQueue(8 * loopDepth); err != nil {
		return ib.Explain("create a completion queue", err)
	}
	l.atClose(l.queue.Close)
	if l.near, err = l.newPair(false, remote); err != nil {
		return err
	}
	if l.far, err = l.newPair(false, remote); err != nil {
		return err
	}
	if err = l.start(l.near, l.far); err != nil {
		return err
	}
	return l.start(l.far, l.near)
}

// loopKey is the datagram pair's. A key with the top bit set needs privileges.
const loopKey = 0x676d7069

func (l *loopback) newPair(datagram bool, access verbs.Access) (verbs.Pair, error) {
	pair, err := l.domain.NewPair(verbs.PairConfig{Datagram: datagram, Completions: l.queue, SendDepth: loopDepth, ReceiveDepth: loopDepth})
	if err != nil {
		return nil, ib.Explain("create a queue pair", err)
	}
	l.atClose(pair.Close)
	if err = pair.Init(l.adapter.Number, access, loopKey); err != nil {
		return nil, ib.Explain("start a queue pair", err)
	}
	return pair, nil
}

const addressRemedy = "check the port's address, or pick another with GOMPI_IB_GID_INDEX, GOMPI_IB_PORT or GOMPI_IB_DEVICE"

func (l *loopback) start(pair, peer verbs.Pair) error {
	const notReadyTimer, timeout = 12, 14 // 640 µs and 67 ms
	reads := min(1, l.adapter.Limits().Reads)
	err := pair.ReadyToReceive(verbs.Peer{Path: ownPath(l.adapter), Number: peer.Number(), MTU: l.adapter.MTU, Reads: reads, NotReadyTimer: notReadyTimer})
	if err != nil {
		return fmt.Errorf("it finds no path to itself: %w; %s", err, addressRemedy)
	}
	if err = pair.ReadyToSend(verbs.Sending{Timeout: timeout, Retries: 7, NotReadyRetries: verbs.RetryForever, Reads: reads}); err != nil {
		return ib.Explain("start a queue pair", err)
	}
	return nil
}

func (l *loopback) span(memory []byte) verbs.Span {
	return verbs.Span{At: mem.AddrOf(memory), N: len(memory), Key: l.local}
}

// refill gives both ends new and different bytes, and returns a copy of one end's.
func (l *loopback) refill(source []byte) []byte {
	for i := range loopBytes {
		l.ours[i] = byte(rand.Uint32())
		l.theirs[i] = ^l.ours[i]
	}
	return slices.Clone(source)
}

func compare(got, want []byte) error {
	if !bytes.Equal(got, want) {
		return errors.New("the wrong bytes arrived; do not use this device (GOMPI_CHANNEL=tcp), and check its firmware and driver")
	}
	return nil
}

func (l *loopback) send() error { return l.deliver(l.near, l.far, verbs.Work{}, loopBytes, 0) }

// deliver sends n bytes, which are to land after a prefix.
func (l *loopback) deliver(from, to verbs.Pair, w verbs.Work, n, prefix int) error {
	want := l.refill(l.ours[:n])
	if _, err := to.PostReceives([]verbs.Receive{{Span: l.span(l.theirs)}}); err != nil {
		return fmt.Errorf("cannot post a receive: %w", err)
	}
	w.Operation, w.Local = verbs.Send, l.span(l.ours[:n])
	if err := l.do(from, w, 2); err != nil {
		return err
	}
	return compare(l.theirs[prefix:][:n], want)
}

func (l *loopback) move(operation verbs.Operation, key uint32) error {
	source, target := l.ours, l.theirs
	if operation == verbs.Read {
		source, target = target, source
	}
	want := l.refill(source)
	if err := l.do(l.near, verbs.Work{Operation: operation, Local: l.span(l.ours), Remote: mem.AddrOf(l.theirs), RemoteKey: key}, 1); err != nil {
		return err
	}
	return compare(target, want)
}

// atomic uses numbers that read alike from both ends, since some adapters answer in big-endian order.
func (l *loopback) atomic(operation verbs.Operation) error {
	const before, after uint64 = 0x0102030404030201, 0x1122334444332211
	w := verbs.Work{Operation: operation, Local: l.span(l.ours[:8]), Remote: mem.AddrOf(l.theirs), RemoteKey: l.remote, Operand: before, Swap: after}
	if operation == verbs.FetchAdd {
		w.Operand, w.Swap = after-before, 0
	}
	clear(l.ours)
	binary.NativeEndian.PutUint64(l.theirs, before)
	if err := l.do(l.near, w, 1); err != nil {
		return err
	}
	return compare(slices.Concat(l.ours[:8], l.theirs[:8]), binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, before), after))
}

func (l *loopback) window() error {
	window, err := l.domain.NewWindow()
	if err != nil {
		return ib.Explain("create a memory window", err)
	}
	l.atClose(window.Close)
	key := verbs.NextKey(window.Key())
	bind := verbs.Work{Operation: verbs.Bind, Window: window, Region: l.region, Access: verbs.RemoteWrite, Local: l.span(l.theirs), RemoteKey: key}
	if err = l.do(l.far, bind, 1); err != nil {
		return err
	}
	if err = l.move(verbs.Write, key); err != nil {
		return err
	}
	return l.do(l.far, verbs.Work{Operation: verbs.Invalidate, RemoteKey: key}, 1)
}

func (l *loopback) datagram() error {
	pair, err := l.newPair(true, 0)
	if err != nil {
		return err
	}
	if err = l.start(pair, pair); err != nil {
		return err
	}
	to, err := l.domain.NewAddressHandle(ownPath(l.adapter))
	if err != nil {
		return fmt.Errorf("it finds no path to itself: %w; %s", err, addressRemedy)
	}
	l.atClose(to.Close)
	return l.deliver(pair, pair, verbs.Work{To: to, Number: pair.Number(), QueueKey: loopKey}, l.adapter.MTU, verbs.DatagramPrefix)
}

// do posts work, and sleeps until it has caused so many completions.
func (l *loopback) do(pair verbs.Pair, w verbs.Work, completions int) error {
	if err := l.queue.Notify(); err != nil {
		return fmt.Errorf("cannot ask for completion events: %w", err)
	}
	w.Signalled = true
	if _, err := pair.Post([]verbs.Work{w}); err != nil {
		return l.withEvents(fmt.Errorf("cannot post work: %w", err))
	}
	deadline := time.Now().Add(l.settings.NetTimeout)
	for completions > 0 {
		n, err := l.awaitCompletions(deadline)
		if err != nil {
			return l.withEvents(err)
		}
		completions -= n
	}
	return nil
}

// awaitCompletions polls only after an event, since a rank that sleeps depends on those.
func (l *loopback) awaitCompletions(deadline time.Time) (n int, err error) {
	descriptor := []unix.PollFd{{Fd: int32(l.queue.Descriptor()), Events: unix.POLLIN}}
	switch ready, err := unix.Poll(descriptor, int(max(time.Until(deadline).Milliseconds(), 0))); {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err != nil:
		return 0, os.NewSyscallError("poll", err)
	case ready == 0:
		return 0, errors.New("no completion event came within GOMPI_NET_TIMEOUT; " + addressRemedy)
	}
	l.queue.Acknowledge()
	if err = l.queue.Notify(); err != nil {
		return 0, fmt.Errorf("cannot ask for completion events: %w", err)
	}
	var done [loopDepth]verbs.Completion
	if n, err = l.queue.Poll(done[:]); err != nil {
		return 0, fmt.Errorf("cannot poll: %w", err)
	}
	for _, c := range done[:n] {
		if c.Status != verbs.Success {
			return 0, fmt.Errorf("%v; %s", c.Status, either(c.Status == verbs.RetriesExhausted, addressRemedy, "the kernel's log may say more"))
		}
	}
	return n, nil
}

// withEvents adds what the device has reported by itself, which is often the cause.
func (l *loopback) withEvents(err error) error {
	for event, found := l.adapter.NextEvent(); found; event, found = l.adapter.NextEvent() {
		err = fmt.Errorf("%w; the device reports: %s", err, event.Text)
	}
	return err
}
