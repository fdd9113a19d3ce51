package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tick is the head start of each address on the next. Time is counted in
	// ticks, so that it does not pass while the job is suspended.
	tick = 100 * time.Millisecond
	// retryTicks is the pause before an address that failed is tried again.
	retryTicks = 5
	// refusedTicks is how long to go on once every address has turned us away.
	refusedTicks = 20
)

// attempt is the state of one address.
type attempt struct {
	place   netip.AddrPort
	running bool
	due     int // the tick at which it is tried next
	outcome error
}

func (a *attempt) undecided() bool { return a.running || errors.Is(a.outcome, errNotTried) }

// progress is news of an attempt. With neither a connection nor an error it has reached something.
type progress struct {
	*attempt
	conn       *os.File
	transcript *transcript
	err        error
}

var (
	errNoReply  = errors.New("no reply")
	errSilent   = errors.New("connected, but it did not answer")
	errHungUp   = errors.New("it hung up")
	errNotTried = errors.New("not tried")
)

// Dial connects to a listener by whichever of its addresses works. The error
// names the host, and each address with what happened there.
func Dial(ctx context.Context, text string, caller uint64, options Options) (*os.File, error) {
	to, err := parseAddress(text)
	if err != nil {
		return nil, err
	}
	if len(to.places) > 1 {
		ours, _ := localAddresses() // without them the order is merely worse
		to.places = byPromise(to.places, ours)
	}
	d := dialling{to: to, caller: caller, options: options, news: make(chan progress)}
	for i, place := range to.places {
		d.attempts = append(d.attempts, &attempt{place: place, due: i, outcome: errNotTried})
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return d.run(ctx)
}

type dialling struct {
	to       address
	caller   uint64
	options  Options
	attempts []*attempt
	news     chan progress
	now      int // in ticks
}

func (d *dialling) run(ctx context.Context) (*os.File, error) {
	clock := time.NewTicker(tick)
	defer clock.Stop()
	for limit := max(int(d.options.Timeout/tick), 1); d.now < limit && (d.now < refusedTicks || !d.allRefuse()); {
		for _, a := range d.attempts {
			if !a.running && a.due <= d.now {
				if a.running = true; errors.Is(a.outcome, errNotTried) {
					a.outcome = errNoReply
				}
				go d.try(ctx, a)
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-clock.C:
			d.now++
		case p := <-d.news:
			if conn := d.hear(ctx, p); conn != nil {
				return conn, nil
			}
			if d.options.Once && !slices.ContainsFunc(d.attempts, (*attempt).undecided) {
				return nil, d.failure()
			}
		}
	}
	return nil, d.failure()
}

// hear finishes the handshake on one connection at a time, so that the listener admits only that.
func (d *dialling) hear(ctx context.Context, p progress) *os.File {
	if p.conn == nil && p.err == nil {
		p.outcome = errSilent
		return nil
	}
	if p.conn != nil {
		keep := context.AfterFunc(ctx, func() { drop(p.conn) })
		_ = p.conn.SetDeadline(time.Now().Add(d.options.Timeout - time.Duration(d.now)*tick)) // it is open
		if p.err = p.transcript.enter(p.conn, d.options.Secret); keep() && p.err == nil && p.conn.SetDeadline(time.Time{}) == nil {
			return p.conn
		}
		if drop(p.conn); errors.Is(p.err, os.ErrDeadlineExceeded) {
			d.now = int(d.options.Timeout / tick)
		}
	}
	p.running, p.due, p.outcome = false, d.now+retryTicks, plainly(p.err)
	for _, next := range d.attempts {
		if errors.Is(next.outcome, errNotTried) {
			next.due = d.now
			break
		}
	}
	return nil
}

func plainly(err error) error {
	switch errno, bare := errors.AsType[unix.Errno](err); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errno == unix.ECONNRESET:
		return errHungUp
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errSilent
	case bare && errno != unix.EMFILE:
		return errno
	}
	return err
}

func (d *dialling) allRefuse() bool {
	for _, a := range d.attempts {
		if !errors.Is(a.outcome, unix.ECONNREFUSED) && !errors.Is(a.outcome, errWrongSecret) {
			return false
		}
	}
	return true
}

func (d *dialling) failure() error {
	var tried []string
	for _, a := range d.attempts {
		tried = append(tried, fmt.Sprintf("%s (%v)", a.place, a.outcome))
	}
	return fmt.Errorf("host %s cannot connect to host %s; it tried %s for %.1f s. "+
		"Check that the process there still runs, and that no firewall is in the way (GOMPI_PORT_RANGE sets the ports); "+
		"-iface names the network, and GOMPI_NET_TIMEOUT the time",
		hostName(), d.to.host, strings.Join(tried, ", "), (time.Duration(d.now) * tick).Seconds())
}

// try runs beside the others, and touches nothing of a but its place.
func (d *dialling) try(ctx context.Context, a *attempt) {
	tell := func(p progress) bool {
		select {
		case d.news <- p:
			return true
		case <-ctx.Done():
			return false
		}
	}
	fd, err := newSocket(a.place.Addr())
	if err != nil {
		tell(progress{attempt: a, err: err})
		return
	}
	started := unix.Connect(fd, socketAddress(a.place))
	conn := adopt(fd)
	keep := context.AfterFunc(ctx, func() { drop(conn) })
	result := progress{attempt: a, conn: conn}
	if result.err = awaitConnection(conn, started); result.err == nil && tell(progress{attempt: a}) {
		result.transcript, result.err = challenge(conn, d.options.Secret, d.to.listener, d.caller)
	}
	if !keep() {
		return
	}
	if result.err != nil {
		result.conn = nil
	}
	if !tell(result) || result.err != nil {
		drop(conn)
	}
}

func awaitConnection(conn *os.File, started error) (outcome error) {
	if !errors.Is(started, unix.EINPROGRESS) && !errors.Is(started, unix.EINTR) {
		return started
	}
	poller, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	err = poller.Write(func(fd uintptr) bool {
		if Place(int(fd), false).IsValid() {
			return true
		}
		code, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_ERROR)
		if outcome = err; code != 0 {
			outcome = unix.Errno(code)
		}
		return outcome != nil
	})
	return errors.Join(outcome, err)
}
