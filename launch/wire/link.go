package wire

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// beats is how many heartbeats in a row must be missing for a link to be lost.
const beats = 10

// ErrSilent is for a link whose other end has stopped sending heartbeats.
var ErrSilent = errors.New("no answer")

// Link carries messages between a process and one neighbour in the tree.
// Sending never waits, so whoever sends in bulk must wait for receipts.
type Link struct {
	silence time.Duration
	wake    chan struct{}
	closed  chan struct{}
	close   sync.Once

	mu      sync.Mutex
	queue   []byte
	writing bool

	heard, delivering, excused atomic.Bool
}

// NewLink returns a link that is lost after so long a silence.
func NewLink(silence time.Duration) *Link {
	return &Link{silence: silence, wake: make(chan struct{}, 1), closed: make(chan struct{})}
}

// Send queues a message. Any goroutine may call it, also before Transmit.
func (l *Link) Send(m Message) {
	select {
	case <-l.closed:
		return
	default:
	}
	l.mu.Lock()
	l.queue = m.Append(l.queue)
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Transmit writes messages and heartbeats until the link is closed or a write
// fails. Such a failure shows in Receive, after what the other end last said.
func (l *Link) Transmit(w io.Writer) {
	ticker := time.NewTicker(l.silence / beats)
	defer ticker.Stop()
	var batch []byte
	for {
		select {
		case <-l.closed:
			return
		case <-ticker.C:
			l.Send(Message{Kind: Beat})
		case <-l.wake:
			l.mu.Lock()
			batch, l.queue, l.writing = l.queue, batch[:0], true
			l.mu.Unlock()
			_, err := w.Write(batch)
			l.mu.Lock()
			l.writing = false
			l.mu.Unlock()
			if err != nil {
				return
			}
		}
	}
}

// Flush waits until all is written, or the deadline.
func (l *Link) Flush(deadline time.Time) {
	for ; time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		l.mu.Lock()
		idle := len(l.queue) == 0 && !l.writing
		l.mu.Unlock()
		if idle {
			return
		}
	}
}

// Receive delivers messages until the link ends, and says why it did. It counts
// ticks rather than time, so that being stopped does not look like silence.
func (l *Link) Receive(r io.Reader, deliver func(Message)) error {
	ended := make(chan error, 1)
	go func() { ended <- l.read(bufio.NewReader(listener{r, l}), deliver) }()
	ticker := time.NewTicker(l.silence / beats)
	defer ticker.Stop()
	for missed := 0; missed < beats; missed++ {
		select {
		case err := <-ended:
			return err
		case <-l.closed:
			return io.EOF
		case <-ticker.C:
		}
		if l.heard.Swap(false) || l.delivering.Load() || l.excused.Load() {
			missed = -1
		}
	}
	return fmt.Errorf("%w for %v", ErrSilent, l.silence)
}

func (l *Link) read(r io.Reader, deliver func(Message)) error {
	for {
		m, err := Read(r)
		if err != nil {
			return err
		}
		if m.Kind != Beat {
			l.delivering.Store(true)
			deliver(m)
			l.delivering.Store(false)
		}
	}
}

// listener takes any byte as a sign of life, since a long message may be slow.
type listener struct {
	io.Reader
	link *Link
}

func (r listener) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.link.heard.Store(true)
	return n, err
}

// Excuse says whether the other end may be silent for any time.
func (l *Link) Excuse(excused bool) { l.excused.Store(excused) }

// Close ends Transmit and Receive. Their files are the caller's to close.
func (l *Link) Close() { l.close.Do(func() { close(l.closed) }) }
