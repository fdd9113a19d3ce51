package verbstest

import "gompi/impl/ib/verbs"

// scattered is a size that the adapter itself places. mlx5 delivers up to 64
// bytes within the completion, and its driver copies them without checking the key.
const scattered = 128

// A trespass prepares memory that must be refused, and returns the offset to try n bytes at.
type trespass func(e *end, needed verbs.Access, n int) (buffer, int)

func trespasses() map[string]trespass {
	return map[string]trespass{
		"wrong-key": func(e *end, _ verbs.Access, _ int) (buffer, int) {
			b := e.register(e.domain, everything)
			b.local, b.remote = b.local^0x55, b.remote^0x55
			return b, 0
		},
		"key-of-a-closed-region": func(e *end, _ verbs.Access, _ int) (buffer, int) {
			b := e.register(e.domain, everything)
			e.close(b.Region)
			return b, 0
		},
		"key-of-another-domain": func(e *end, _ verbs.Access, _ int) (buffer, int) {
			return e.register(keep(e.device.NewDomain())(e), everything), 0
		},
		"before-the-start": func(e *end, _ verbs.Access, _ int) (buffer, int) { return e.register(e.domain, everything), -8 },
		"one-byte-past-the-end": func(e *end, _ verbs.Access, n int) (buffer, int) {
			b := buffer{at: e.allocate()}
			b.local, b.remote = keep(e.domain.Register(b.at, 8+n-1, everything))(e).Keys()
			return b, 8
		},
		"without-the-access": func(e *end, needed verbs.Access, _ int) (buffer, int) {
			if needed == verbs.LocalWrite {
				return e.register(e.domain, verbs.RemoteRead), 0
			}
			return e.register(e.domain, everything&^needed), 0
		},
	}
}

func protectionChecks() checks {
	all := checks{}
	for fault, prepare := range trespasses() {
		for name, operation := range map[string]verbs.Operation{"write": verbs.Write, "read": verbs.Read, "atomic": verbs.FetchAdd} {
			all["remote-"+name+"-"+fault] = func(a, b *end) {
				connect(a, b)
				target, offset := prepare(b, accessFor(a, operation), 8)
				work := rdma(operation, a.memory.filled(0, 8), target, offset)
				work.Operand = 1
				a.do(work, verbs.RemoteAccess)
				a.holds(a.memory, 0, 8)
				b.untouched(target)
			}
		}
		all["local-read-"+fault] = func(a, b *end) {
			connect(a, b)
			target, offset := prepare(a, verbs.LocalWrite, scattered)
			b.memory.filled(0, scattered)
			a.do(rdma(verbs.Read, target.span(offset, scattered), b.memory, 0), verbs.LocalProtection)
			a.untouched(target)
		}
		all["local-receive-"+fault] = func(a, b *end) {
			connect(a, b)
			target, offset := prepare(b, verbs.LocalWrite, scattered)
			b.receive(1, target.span(offset, scattered))
			a.post(send(2, a.memory.filled(0, scattered)))
			b.expect(1, verbs.LocalProtection)
			a.expect(2, verbs.RemoteOperation)
			b.untouched(target)
		}
		if fault == "without-the-access" { // any region may be read locally
			continue
		}
		all["local-write-"+fault] = func(a, b *end) {
			connect(a, b)
			source, offset := prepare(a, 0, 8)
			a.do(rdma(verbs.Write, source.filled(offset, 8), b.memory, 0), verbs.LocalProtection)
			b.untouched(b.memory)
		}
	}
	all["local-write-needs-no-access"] = func(a, b *end) {
		connect(a, b)
		a.do(rdma(verbs.Write, a.register(a.domain, 0).filled(0, bufferSize), b.memory, 0), verbs.Success)
		b.holds(b.memory, 0, bufferSize)
	}
	for name, operation := range map[string]verbs.Operation{"write": verbs.Write, "read": verbs.Read, "atomic": verbs.FetchAdd} {
		all["pair-forbids-"+name] = func(a, b *end) {
			b.access &^= accessFor(a, operation)
			connect(a, b)
			work := rdma(operation, a.memory.filled(0, 8), b.memory, 0)
			work.Operand = 1
			a.post(work)
			// Adapters differ on whether this is a matter of access or of validity.
			if c := a.next(); c.Status != verbs.RemoteAccess && c.Status != verbs.RemoteInvalid {
				a.Fatalf("it ended with %q", c.Status)
			}
			b.untouched(b.memory)
		}
	}
	return all
}

func accessFor(e *end, operation verbs.Operation) verbs.Access {
	e.need("atomics", operation != verbs.FetchAdd || e.device.Limits().Atomics)
	return map[verbs.Operation]verbs.Access{verbs.Write: verbs.RemoteWrite, verbs.Read: verbs.RemoteRead, verbs.FetchAdd: verbs.RemoteAtomic}[operation]
}
