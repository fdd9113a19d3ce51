package coll

import "gompi/impl/request"

// player is how far a Schedule has come. Its exec does the verbs, so failures
// spread just as in a blocking call; the player only holds back one that would wait.
type player struct {
	x       exec
	next    int // index of a step
	done    int // how many of the transfers in flight are known to be done
	request request.ID
}

// Start plays as far as it can, and returns a request that completes with the rest.
func (s *Schedule) Start() request.ID {
	id := s.x.dev.BeginCollective(s.context)
	s.request, s.next, s.x.err, s.x.spoiled = id, 0, nil, false
	s.x.checkOpen()
	s.Resume()
	return id
}

// Resume implements ch3.Task.
func (s *Schedule) Resume() {
	x := &s.x
	for ; s.next < len(s.steps); s.next++ {
		if !s.play(&s.steps[s.next]) {
			return
		}
	}
	if !s.persistent {
		if s.releaseOp != nil && s.deferred() {
			return
		}
		s.Free()
	}
	status := request.EmptyStatus()
	status.Err = x.err
	x.dev.Finish(s.request, status)
	if !s.persistent {
		s.spares.give(s)
	}
}

// play does a step, or arranges to be resumed when it can and returns false.
func (s *Schedule) play(st *step) bool {
	x := &s.x
	full := x.numPosted == maxPosted && !x.unbounded
	if (st.verb == doWait || full && (st.verb == doSend || st.verb == doReceive)) && !s.transfersDone() {
		return false
	}
	switch st.verb {
	case doSend:
		x.postSend(st.buf, int(st.peer))
	case doReceive:
		x.postRecv(st.buf, int(st.peer))
	case doWait:
		x.wait()
	case doReduce:
		if !x.op.IsPredefined() && s.deferred() {
			return false
		}
		x.reduce(st.src.Addr, st.right, st.buf)
	case doCopy:
		x.copy(st.buf, st.src)
	case doFill:
		x.fill(st.buf, st.src)
	case doPack:
		x.pack(st.buf, st.src, st.offset)
	case doUnpack:
		x.unpack(st.buf, st.offset, st.src)
	case doSpoil:
		x.report(s.noScratch)
		x.spoiled = true
	}
	return true
}

// transfersDone reports whether a wait would return at once. If not, it watches
// the first transfer that is still under way.
func (s *Schedule) transfersDone() bool {
	x := &s.x
	for ; s.done < len(x.spilled)+x.numPosted; s.done++ {
		var id request.ID
		if s.done < len(x.spilled) {
			id = x.spilled[s.done]
		} else {
			id = x.posted[s.done-len(x.spilled)]
		}
		if !x.dev.Done(id) {
			x.dev.Notify(id, s)
			return false
		}
	}
	s.done = 0
	return true
}

// deferred leaves what follows to a thread of the program, unless this is one.
func (s *Schedule) deferred() bool {
	borrowed := s.x.dev.Borrowed()
	if borrowed {
		s.x.dev.Defer(s)
	}
	return borrowed
}
