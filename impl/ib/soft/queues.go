package soft

import (
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// fifo is a queue of fixed size.
type fifo[T any] struct {
	items    []T
	first, n int
}

func newFifo[T any](size int) fifo[T] { return fifo[T]{items: make([]T, size)} }

func (f *fifo[T]) full() bool { return f.n == len(f.items) }

// at returns the item that has i before it.
func (f *fifo[T]) at(i int) *T {
	if i += f.first; i >= len(f.items) {
		i -= len(f.items)
	}
	return &f.items[i]
}

// push returns a new last item, which still has the value of an old one.
func (f *fifo[T]) push() *T {
	f.n++
	return f.at(f.n - 1)
}

// pop returns an item that is good until the next push.
func (f *fifo[T]) pop() *T {
	item := f.at(0)
	if f.n, f.first = f.n-1, f.first+1; f.first == len(f.items) {
		f.first = 0
	}
	return item
}

// entry is a completion, with the places in a work queue that polling it frees.
type entry struct {
	verbs.Completion
	taken  *int
	places int
}

type completionQueue struct {
	device   *device
	entries  fifo[entry]
	signal   int
	armed    bool
	notified bool
	overrun  bool
	users    int
	closed   bool
}

func (d *device) NewCompletionQueue(depth int) (verbs.CompletionQueue, error) {
	d.enter()
	defer d.mu.Unlock()
	if err := checkDepth("completion queue", depth, 1, maxCompletions); err != nil {
		return nil, err
	}
	if err := d.usable(); err != nil {
		return nil, err
	}
	signal, err := newSignal()
	if err != nil {
		return nil, err
	}
	d.users++
	return &completionQueue{device: d, entries: newFifo[entry](depth), signal: signal}, nil
}

func (q *completionQueue) add(e entry) {
	switch {
	case q.overrun:
	case q.entries.full():
		q.overrun = true
		q.device.raise(verbs.Event{Kind: verbs.Fatal, Text: "a completion queue has overrun"})
	default:
		if *q.entries.push() = e; q.armed {
			q.disarm()
			q.notified = true
			setSignal(q.signal)
		}
	}
}

func (q *completionQueue) disarm() {
	if q.armed {
		q.armed = false
		q.device.home.bell.sleepers.Add(-1)
	}
}

func (q *completionQueue) Poll(into []verbs.Completion) (int, error) {
	d := q.device
	d.enter()
	defer d.mu.Unlock()
	if q.closed {
		return 0, errClosed("completion queue")
	}
	d.polled = true
	d.progress()
	if q.overrun && q.entries.n == 0 {
		return 0, refuse(unix.EOVERFLOW, "the completion queue has overrun")
	}
	n := min(len(into), q.entries.n)
	for i := range n {
		e := q.entries.pop()
		into[i] = e.Completion
		*e.taken -= e.places
	}
	return n, nil
}

func (q *completionQueue) Notify() error {
	d := q.device
	d.enter()
	defer d.mu.Unlock()
	if q.closed {
		return errClosed("completion queue")
	}
	if !q.armed {
		q.armed = true
		d.home.bell.sleepers.Add(1)
	}
	// The caller is about to sleep, so from here on peers must wake the agent.
	d.home.bell.event.Arm()
	d.progress()
	return nil
}

func (q *completionQueue) Descriptor() int { return q.signal }

func (q *completionQueue) Acknowledge() {
	q.device.enter()
	defer q.device.mu.Unlock()
	if q.notified {
		q.notified = false
		clearSignal(q.signal)
	}
}

func (q *completionQueue) Close() error {
	q.device.enter()
	defer q.device.mu.Unlock()
	if err := retire("completion queue", &q.closed, q.users); err != nil {
		return err
	}
	q.disarm()
	q.notified = false
	closeDescriptor(q.signal)
	q.device.users--
	return nil
}

// receiveQueue is a shared one, or a pair's own.
type receiveQueue struct {
	domain  *domain
	buffers fifo[verbs.Receive]
	taken   int     // places
	starved []*pair // those with a send that has found no buffer
	users   int
	closed  bool
}

func (o *domain) NewSharedQueue(depth int) (verbs.SharedQueue, error) {
	o.device.enter()
	defer o.device.mu.Unlock()
	if err := checkDepth("shared queue", depth, 1, maxDepth); err != nil {
		return nil, err
	}
	if err := o.usable(); err != nil {
		return nil, err
	}
	o.users++
	return &receiveQueue{domain: o, buffers: newFifo[verbs.Receive](depth)}, nil
}

func (q *receiveQueue) PostReceives(receives []verbs.Receive) (int, error) {
	q.domain.device.enter()
	defer q.domain.device.mu.Unlock()
	if q.closed {
		return 0, errClosed("shared queue")
	}
	return q.post(receives)
}

func (q *receiveQueue) post(receives []verbs.Receive) (int, error) {
	for _, p := range q.starved {
		q.domain.device.home.ring(p.number)
	}
	q.starved = q.starved[:0]
	for i, r := range receives {
		switch {
		case r.Span.N < 0 || r.Span.N > maxMessage:
			return i, refuse(unix.EINVAL, "a buffer cannot have %d bytes", r.Span.N)
		case q.taken == len(q.buffers.items):
			return i, refuse(unix.ENOMEM, "the receive queue is full")
		}
		*q.buffers.push() = r
		q.taken++
	}
	return len(receives), nil
}

func (q *receiveQueue) await(p *pair) {
	if !slices.Contains(q.starved, p) {
		q.starved = append(q.starved, p)
	}
}

func (q *receiveQueue) Close() error {
	q.domain.device.enter()
	defer q.domain.device.mu.Unlock()
	if err := retire("shared queue", &q.closed, q.users); err != nil {
		return err
	}
	q.domain.users--
	return nil
}
