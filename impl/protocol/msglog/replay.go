package msglog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// past is what is left to replay.
type past struct {
	reader *reader
	next   *record // nil after the last
	polls  uint64  // there were so many, though the last ones left no record
	end    int
}

func (l *Log) replaying() bool { return l.past.next != nil || l.polls <= l.past.polls }

// replayFrom starts with the record at an offset, whose predecessor had the present poll.
func (l *Log) replayFrom(at int) {
	l.past.reader, l.past.next = newReader(l.file, at, l.past.end, l.polls), nil
	l.advance()
}

// advance is through with the next record.
func (l *Log) advance() {
	p := &l.past
	if p.next != nil && p.next.kind == clockRead {
		l.clock.take(p.next.data)
	}
	if l.journal != nil {
		l.journal.lastPoll = p.reader.poll
	}
	switch err := p.reader.next(); {
	case err == nil:
		p.next = &p.reader.record
	case errors.Is(err, io.EOF):
		p.next = nil
	case l.config.Replay != nil:
		l.config.fail(fmt.Errorf("cannot replay %s: %w", l.file.Name(), err))
	default:
		l.config.fail(errors.New("cannot be replayed: none of the checkpoints that its log goes back to is whole"))
	}
}

func (l *Log) replayPoll() (moved bool) {
	for old := l.past.next; old != nil && old.poll <= l.polls; old = l.past.next {
		switch {
		case old.poll == l.polls && old.kind != delivered:
			return moved
		case old.poll == l.polls:
			peer, frame := old.peer, l.oldFrame(old)
			l.advance()
			l.wire.deliver(peer, frame)
			moved = true
		case old.kind == clockRead:
			l.advance()
		default:
			l.diverge("waits for a message or tests for one", old)
		}
	}
	return moved
}

// oldFrame returns the frame that a record stands for, and waits for it if need be.
func (l *Log) oldFrame(old *record) []byte {
	if l.courier == nil {
		aligned := mem.Of(&l.wire.incoming).Bytes(maxFrame)
		return aligned[:copy(aligned, old.data)]
	}
	for e := l.courier.with(old.peer); ; l.courier.rest() {
		if frame := e.nextFrame(l.marks.phase); frame != nil {
			return frame
		}
		if e.forsaken() {
			// The peer has been restarted from a checkpoint that came after ours, so the next life can use that too.
			if l.follow(l.journal.head.LastMark) {
				l.comesFurther()
			}
			l.config.warn(fmt.Sprintf("rank %d no longer has the messages that this rank's replay needs; it needs a newer whole checkpoint", e.peer))
			_ = unix.Kill(os.Getpid(), unix.SIGKILL) // a process may always signal itself
		}
	}
}

// expect returns the next record, which must be of a kind, or nil if the replay is over.
func (l *Log) expect(k kind, peer int) *record {
	for l.past.next != nil && l.past.next.kind == clockRead && l.past.next.poll <= l.polls {
		l.advance()
	}
	old := l.past.next
	if old != nil && (old.kind != k || old.peer != peer || old.poll != l.polls) {
		l.diverge(l.describe(k, peer), old)
	}
	return old
}

// sends notes a frame, or holds it against that of the first time.
func (l *Log) sends(peer int, fingerprint []byte) {
	old := l.expect(sent, peer)
	if old == nil {
		l.write(sent, peer, fingerprint)
		return
	}
	const ofEnvelope = 8
	switch {
	case !bytes.HasPrefix(old.data, fingerprint[:ofEnvelope]):
		l.diverged(l.describe(sent, peer) + ", whose length, tag or communicator is not as before")
	case !bytes.Equal(old.data, fingerprint) && l.config.Device.Settings.ReplayCheck == "data":
		l.diverged(l.describe(sent, peer) + ", whose data is not as before (if it differs only where that " +
			"does not matter, as in the padding of a struct, set GOMPI_REPLAY_CHECK=envelopes)")
	}
	l.advance()
}

// describe says what the program is doing if it leads to such a record.
func (l *Log) describe(k kind, peer int) string {
	const collectiveBits = 3
	switch key := l.wire.lastSend; {
	case k == described:
		return "ends its use of MPI"
	case k != sent:
		return "makes a call about checkpoints or hardware"
	case key.Context&collectiveBits != 0:
		return fmt.Sprintf("sends rank %d a message within a collective call", peer)
	default:
		return fmt.Sprintf("sends rank %d a message with tag %d", peer, key.Tag)
	}
}

func (l *Log) diverge(now string, old *record) {
	before := "made a call about checkpoints or hardware"
	switch {
	case old.poll > l.polls:
		before = "waited for a message or tested for one"
	case old.kind == sent:
		before = fmt.Sprintf("sent a message to rank %d", old.peer)
	}
	l.diverged(now + ", where before it " + before)
}

func (l *Log) diverged(how string) {
	advice := "a replayed program must depend only on its input and on what MPI gives it, not on random seeds, other clocks or process ids"
	if l.marks.jumped {
		advice = "after MPIX_Checkpoint_restore a rank must go straight on from the safe point, with all its state protected: " +
			"move barriers, other messages and new communicators before that call, or use --max-restarts, which takes all ranks back; and " + advice
	}
	l.config.fail(fmt.Errorf("the replay has diverged: the rank %s; %s", how, advice))
}

func (l *Log) endOfRecording() {
	l.config.fail(errors.New("the recording ends here: the rank was still in this MPI call, or had not reached it, when the job ended"))
}
