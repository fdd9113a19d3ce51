package pin

import (
	"fmt"
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

const (
	// maxWatched keeps the process far from its limit on mappings, 65530 by
	// default: a watched one no longer merges with new neighbours.
	maxWatched = 8192
	// patience is how often settle gives way to a thread that is unmapping.
	patience = 16
	// refusalUses is how often a mapping is taken to be unwatchable before it is looked up again.
	refusalUses = 64
)

// watch learns when private anonymous memory loses its pages.
//
// It watches whole mappings, and until they go: watching a part would split the
// mapping, and the program's mremap of it would then fail.
type watch struct {
	faults   faults
	reader   *reader
	mappings *mappings
	lost     func(span)
	watched  []span // in order, and disjoint
	fixed    span   // needs no watching
	refusals [8]refusal
	refused  int
	used     bool // something has been registered
}

// refusal spares the lookups for memory that cannot be watched. One that is out of date only costs time.
type refusal struct {
	span
	uses int
}

// openWatch returns a watch that reports to lost from within settle and drain.
func openWatch(lost func(span)) (w *watch, err error) {
	w = &watch{lost: lost}
	// A static array often starts in the last page of the program's file, which cannot be
	// watched. Nor can it go: other variables share it, and a running file cannot be truncated.
	if end, page := endOfData(), mem.Addr(unix.Getpagesize()); end%page != 0 {
		w.fixed = span{end - end%page, end - end%page + page}
	}
	if w.faults, err = openFaults(); err != nil {
		return nil, err
	}
	if w.mappings, err = openMappings(); err == nil {
		if w.reader, err = startReader(int(w.faults)); err == nil {
			return w, nil
		}
		w.mappings.close()
	}
	w.faults.close()
	return nil, err
}

// settle reports every loss that came before the call, or returns false.
//
// Looking at the ring is not enough. The kernel frees the addresses before it
// queues the event, so while one thread is still in munmap, another can map
// them again and send. Only the kernel knows of that, hence the system call.
func (w *watch) settle() bool {
	answer := w.faults.probe()
	for tries := 0; answer == changing && tries < patience; tries++ {
		_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		answer = w.faults.probe()
	}
	if answer != quiet {
		return false
	}
	// The read wakes the unmapping thread before the reader has stored the event.
	for turn := w.reader.turn(); turn%2 == 1 && w.reader.turn() == turn; {
		pause()
	}
	w.drain()
	return true
}

func pause() { _ = unix.Nanosleep(&unix.Timespec{Nsec: 1000}, nil) }

// drain reports the losses that the reader has stored.
func (w *watch) drain() {
	for {
		gone, unmapped, found := w.reader.next()
		if !found {
			return
		}
		if unmapped {
			w.forget(gone)
		}
		w.lost(gone)
	}
}

// after returns the place of the first watched span that ends beyond at.
func (w *watch) after(at mem.Addr) int {
	return sort.Search(len(w.watched), func(i int) bool { return w.watched[i].end > at })
}

func (w *watch) forget(gone span) {
	from := w.after(gone.start)
	to, rest := from, make([]span, 0, 2)
	for ; to < len(w.watched) && w.watched[to].start < gone.end; to++ {
		s := w.watched[to]
		if s.start < gone.start {
			rest = append(rest, span{s.start, gone.start})
		}
		if s.end > gone.end {
			rest = append(rest, span{gone.end, s.end})
		}
	}
	w.watched = slices.Replace(w.watched, from, to, rest...)
}

// cover watches the pages of a buffer that is in use, and reports whether it could.
func (w *watch) cover(pages span) bool {
	for at := pages.start; at < pages.end; {
		if i := w.after(at); i < len(w.watched) && w.watched[i].has(at) {
			at = w.watched[i].end
		} else if w.fixed.has(at) {
			at = w.fixed.end
		} else if !w.add(at) {
			return false
		}
	}
	return true
}

// add watches the mapping that has at.
func (w *watch) add(at mem.Addr) bool {
	for i := range w.refusals {
		if r := &w.refusals[i]; r.uses > 0 && r.has(at) {
			r.uses--
			return false
		}
	}
	if len(w.watched) >= maxWatched {
		return false
	}
	m := w.mappings.find(at)
	if m.anonymous && w.faults.register(m.span) {
		w.used = true
		// Another thread may have changed the mapping between those two calls. What
		// is now one mapping with the buffer is registered, and of the buffer's kind.
		if m = w.mappings.find(at); m.anonymous {
			w.forget(m.span)
			w.watched = slices.Insert(w.watched, w.after(at), m.span)
			return true
		}
	}
	w.refusals[w.refused%len(w.refusals)] = refusal{m.span, refusalUses}
	w.refused++
	return false
}

// close unregisters everything first. Closing the descriptor would not while a
// forked child has a copy, and the next munmap would wait for a reader that is gone.
func (w *watch) close() error {
	w.mappings.close()
	for again := w.used; again; {
		turn := w.reader.turn()
		if err := eachWriteProtected(w.faults.unregister); err != nil {
			return fmt.Errorf("stop watching memory: %w", err) // the reader has to stay
		}
		for w.faults.probe() == changing {
			pause()
		}
		again = w.reader.turn() != turn // mremap may have moved something past the search
	}
	w.reader.stop()
	w.faults.close()
	return nil
}
