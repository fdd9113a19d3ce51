package verbstest

import (
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/emulator"
	"gompi/impl/ib/verbs"
)

func objectChecks() checks {
	return checks{
		"devices": func(a, _ *end) {
			if names := must(a.provider.List())(a); !slices.Contains(names, a.name) {
				a.Errorf("%q lacks %s", names, a.name)
			}
			a.refused("opening an unknown device", errorOf(a.provider.Open("no-such-device")), unix.ENODEV)
			l := a.device.Limits()
			if l.Pairs < 2 || l.QueueDepth < depth || l.Completions < 1024 || l.RegionBytes < bufferSize || l.Reads < 1 {
				a.Errorf("the limits are too low for what works: %+v", l)
			}
		},
		"ports": func(a, _ *end) {
			p := a.port
			if p.State != "active" || !slices.Contains([]int{256, 512, 1024, 2048, 4096}, p.MTU) || p.Gigabits <= 0 || p.Ethernet != (p.LID == 0) {
				a.Errorf("an active port is %+v", p)
			}
			for i, entry := range p.GIDs {
				if entry.GID == (verbs.GID{}) || i > 0 && entry.Index <= p.GIDs[i-1].Index || entry.RoCEv2 && !p.Ethernet {
					a.Errorf("entry %d of %v", i, p.GIDs)
				}
			}
			for _, number := range []int{-1, 0, a.device.Limits().Ports + 1, 257} {
				a.refused("querying a port that is not there", errorOf(a.device.Port(number)), unix.EINVAL)
			}
		},
		"sizes-beyond-the-limits": func(a, _ *end) {
			l := a.device.Limits()
			a.refused("an empty completion queue", errorOf(a.device.NewCompletionQueue(0)), unix.EINVAL)
			a.refused("a deep completion queue", errorOf(a.device.NewCompletionQueue(2*l.Completions+2)), unix.EINVAL)
			if l.SharedDepth > 0 {
				a.refused("a deep shared queue", errorOf(a.domain.NewSharedQueue(2*l.SharedDepth+2)), unix.EINVAL)
			}
			// A queue's limit is in its smallest entries, which a driver may round.
			a.config.SendDepth = 8 * l.QueueDepth
			a.refused("a deep send queue", errorOf(a.domain.NewPair(a.config)), unix.EINVAL, unix.ENOMEM)
			a.config.SendDepth, a.config.Completions = depth, nil
			a.refused("a pair without a completion queue", errorOf(a.domain.NewPair(a.config)), unix.EINVAL)
		},
		"register-remote-change-without-local-write": func(a, _ *end) {
			for _, access := range []verbs.Access{verbs.RemoteWrite, verbs.RemoteAtomic} {
				a.refused("registering", errorOf(a.domain.Register(a.memory.at, 8, access)), unix.EINVAL)
			}
		},
		"register-inaccessible-memory": func(a, _ *end) {
			emulator.Skip(a.T, "madvise reports success without looking at the memory")
			at := a.allocate()
			a.ok(unix.Mprotect(at.Bytes(bufferSize), unix.PROT_READ))
			a.refused("registering read-only pages for writing", errorOf(a.domain.Register(at, bufferSize, verbs.LocalWrite)), unix.EFAULT)
			a.refused("registering unmapped pages", errorOf(a.domain.Register(4096, 4096, 0)), unix.EFAULT)
		},
		"register-twice": func(a, _ *end) {
			if local, far := keep(a.domain.Register(a.memory.at, bufferSize, everything))(a).Keys(); local == a.memory.local || far == a.memory.remote {
				a.Error("two regions share a key")
			}
		},
		"busy-device": func(a, _ *end) {
			device := keep(a.provider.Open(a.name))(a)
			domain := keep(device.NewDomain())(a)
			a.refused("closing a device with a domain", device.Close(), unix.EBUSY)
			a.close(domain)
			keep(device.NewCompletionQueue(1))(a)
			a.refused("closing a device with a completion queue", device.Close(), unix.EBUSY)
		},
		"busy-domain": func(a, _ *end) {
			domain := keep(a.device.NewDomain())(a)
			holds := func(what string, object interface{ Close() error }) {
				a.refused("closing a domain with "+what, domain.Close(), unix.EBUSY)
				a.close(object)
			}
			holds("a region", a.register(domain, 0).Region)
			holds("a pair", keep(domain.NewPair(a.config))(a))
			holds("an address handle", keep(domain.NewAddressHandle(a.pathToOther()))(a))
			if a.device.Limits().SharedDepth > 0 {
				holds("a shared queue", keep(domain.NewSharedQueue(depth))(a))
			}
			if a.device.Limits().Windows {
				holds("a window", keep(domain.NewWindow())(a))
			}
		},
		"busy-queues": func(a, b *end) {
			b.share(depth)
			connect(a, b)
			b.refused("closing a completion queue with a pair", b.queue.Close(), unix.EBUSY)
			b.refused("closing a shared queue with a pair", b.config.Shared.Close(), unix.EBUSY)
			exchange(a, b)
		},
	}
}

// exchange shows that a reaches b.
func exchange(a, b *end) {
	a.Helper()
	b.receive(7, b.memory.span(0, 100))
	a.do(send(8, a.memory.filled(0, 100)), verbs.Success)
	b.received(7, 100)
	b.holds(b.memory, 0, 100)
}

func stateChecks() checks {
	return checks{
		"state-order": func(a, b *end) {
			if a.newPair().Number() == b.newPair().Number() && a.path == b.path {
				a.Fatal("two pairs of a port share a number")
			}
			a.refused("reset to ready to receive", a.pair.ReadyToReceive(a.peer()), unix.EINVAL)
			a.refused("reset to ready to send", a.pair.ReadyToSend(a.sending), unix.EINVAL)
			a.refused("a port that is not there", a.pair.Init(a.device.Limits().Ports+1, remote, 0), unix.EINVAL)
			a.ok(a.pair.Init(a.path.Port, remote, 0))
			a.refused("init to ready to send", a.pair.ReadyToSend(a.sending), unix.EINVAL)
			a.ok(a.pair.ReadyToReceive(a.peer()))
			a.refused("ready to receive twice", a.pair.ReadyToReceive(a.peer()), unix.EINVAL)
			a.ok(a.pair.ReadyToSend(a.sending))
			a.refused("back to init", a.pair.Init(a.path.Port, remote, 0), unix.EINVAL)
			b.start()
			exchange(a, b)
			a.ok(a.pair.Fail())
			a.refused("error to ready to send", a.pair.ReadyToSend(a.sending), unix.EINVAL)
		},
		"state-posting-too-early": func(a, b *end) {
			a.newPair()
			b.newPair()
			early := func(state string) {
				a.refused("sending in "+state, errorOf(a.pair.Post([]verbs.Work{send(1, verbs.Span{})})), unix.EINVAL)
			}
			a.refused("receiving in reset", errorOf(a.pair.PostReceives([]verbs.Receive{{Span: a.memory.span(0, 8)}})), unix.EINVAL)
			early("reset")
			a.ok(a.pair.Init(a.path.Port, remote, 0))
			early("init")
			a.receive(2, a.memory.span(0, 8))
			a.ok(a.pair.ReadyToReceive(a.peer()))
			early("ready to receive")
			b.start()
			b.do(send(3, b.memory.filled(0, 8)), verbs.Success)
			a.received(2, 8)
		},
		"state-bad-attributes": func(a, b *end) {
			a.newPair()
			b.newPair()
			a.ok(a.pair.Init(a.path.Port, remote, 0))
			peer := a.peer()
			peer.MTU = 1000
			a.refused("an odd MTU", a.pair.ReadyToReceive(peer), unix.EINVAL)
			peer = a.peer()
			peer.Reads = 2*a.device.Limits().Reads + 1
			a.refused("too many reads", a.pair.ReadyToReceive(peer), unix.EINVAL)
			peer = a.peer()
			peer.Path.Global, peer.Path.GIDIndex = true, 255
			a.refused("an empty GID entry", a.pair.ReadyToReceive(peer), unix.EINVAL, unix.ENODATA)
			if peer = a.peer(); a.port.Ethernet {
				peer.Path.Global = false
				a.refused("RoCE without a GID", a.pair.ReadyToReceive(peer), unix.EINVAL)
			}
			a.ok(a.pair.ReadyToReceive(a.peer()))
			sending := a.sending
			sending.Retries = 8
			a.refused("8 retries", a.pair.ReadyToSend(sending), unix.EINVAL)
		},
		"state-peer-starts-late": func(a, b *end) {
			a.newPair()
			b.newPair()
			a.start()
			a.post(rdma(verbs.Write, a.memory.filled(0, 8), b.memory, 0))
			a.idle()
			b.start()
			a.expect(1, verbs.Success)
			b.holds(b.memory, 0, 8)
		},
	}
}
