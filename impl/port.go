package impl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/errs"
	"gompi/impl/gate"
	"gompi/impl/protocol"
)

// MaxPortName is the room for a port name with C's terminator.
const MaxPortName = 256

// The info key InterfacesKey of OpenPort takes what GOMPI_IFACE does, or
// AllInterfaces, which makes the port listen as in a job of several hosts.
const (
	InterfacesKey = "gompi_iface"
	AllInterfaces = "all"
)

const timeoutKey = "timeout"

// A port name is portPrefix, the port's secret, a colon and the listener's address.
const portPrefix = "gompi1:"

// port is an open port. Callers that have proved its secret wait in goroutines.
type port struct {
	listener *gate.Listener
	callers  chan caller
	closed   chan struct{}
}

// caller says nothing until it is its turn, so heard also tells when it gives up.
type caller struct {
	conn  *os.File
	heard chan error // the outcome of reading one byte
}

// OpenPort is MPI_Open_port. info may be nil.
func (p *Process) OpenPort(info *Info) (string, error) {
	if err := p.protocols.Allow(protocol.OtherJobs); err != nil {
		return "", err
	}
	options := gate.Options{Secret: gate.NewSecret(), PortRange: p.settings.PortRange, Timeout: p.settings.NetTimeout}
	asked := cmp.Or(info.value(InterfacesKey), info.value("ip_address"))
	if options.Interfaces = asked; asked == "" || asked == AllInterfaces {
		options.Interfaces = p.settings.Interfaces
	}
	options.Loopback = asked == "" && options.Interfaces == "" && p.job.Hosts.Count() == 1
	if number := info.value("ip_port"); number != "" {
		if options.PortRange = number + ":" + number; gate.CheckPortRange(options.PortRange) != nil {
			return "", errs.New(errs.InfoValue, "the info key ip_port is %q: it must be a number from 1 to 65535", number)
		}
	}
	opened := &port{callers: make(chan caller), closed: make(chan struct{})}
	var err error
	if opened.listener, err = gate.Listen(options, opened.admit); err != nil {
		return "", errs.New(errs.Other, "cannot open a port: %v", err)
	}
	name := portPrefix + options.Secret.Text() + ":"
	name += opened.listener.ShortAddress(MaxPortName - 1 - len(name))
	if p.ports == nil {
		p.ports = map[string]*port{}
	}
	p.ports[name] = opened
	return name, nil
}

func (o *port) admit(conn *os.File, _ uint64) {
	waiting := caller{conn, make(chan error, 1)}
	go func() {
		_, err := io.ReadFull(conn, []byte{0})
		waiting.heard <- err
	}()
	select {
	case o.callers <- waiting:
	case <-waiting.heard:
		hangUp(conn)
	case <-o.closed:
		hangUp(conn)
	}
}

// hangUp closes a connection that has nothing more to say.
func hangUp(conn *os.File) {
	if conn != nil {
		_ = conn.Close()
	}
}

// ClosePort is MPI_Close_port. Callers that still wait get MPI_ERR_PORT.
func (p *Process) ClosePort(name string) error {
	opened, err := p.ownPort(name)
	if err != nil {
		return err
	}
	delete(p.ports, strings.TrimSpace(name))
	opened.listener.Close()
	close(opened.closed)
	return nil
}

// ownPort's message leaves out the name, which may hold a secret.
func (p *Process) ownPort(name string) (*port, error) {
	if opened := p.ports[strings.TrimSpace(name)]; opened != nil {
		return opened, nil
	}
	return nil, errs.New(errs.Port, "argument port_name is not an open port of this process: pass what MPI_Open_port gave it")
}

// Accept is MPI_Comm_accept. name and info matter only at the root.
func (c *Comm) Accept(name string, info *Info, root int) (*Comm, error) {
	if err := c.proc.protocols.Allow(protocol.OtherJobs); err != nil {
		return nil, err
	}
	return c.accept(name, info, root, nil)
}

// accept fails on every process with the error of giveUp, if that is set. The
// root calls it, holding the lock, many times a second until a caller has come.
func (c *Comm) accept(name string, info *Info, root int, giveUp func() error) (*Comm, error) {
	return c.joinOver(root, info.value(timeoutKey), 0, giveUp, func() (func(context.Context) (*os.File, error), error) {
		opened, err := c.proc.ownPort(name)
		patience := c.proc.settings.NetTimeout
		return func(ctx context.Context) (*os.File, error) { return opened.nextCaller(ctx, patience) }, err
	})
}

// nextCaller sends each caller a byte. One that has not given up sends it back.
func (o *port) nextCaller(ctx context.Context, patience time.Duration) (*os.File, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, errs.New(errs.Port, "nobody has connected to the port within the time that the info key timeout gives")
		case <-o.closed:
			return nil, errs.New(errs.Port, "the port was closed before anybody connected")
		case next := <-o.callers:
			conn := next.conn
			_ = conn.SetDeadline(time.Now().Add(patience)) // it is open
			_ = gate.Send(conn, []byte{1})                 // reading finds a broken connection too
			if <-next.heard == nil && conn.SetDeadline(time.Time{}) == nil {
				return conn, nil
			}
			hangUp(conn)
		}
	}
}

// Connect is MPI_Comm_connect. name and info matter only at the root.
func (c *Comm) Connect(name string, info *Info, root int) (*Comm, error) {
	if err := c.proc.protocols.Allow(protocol.OtherJobs); err != nil {
		return nil, err
	}
	seconds := info.value(timeoutKey)
	if seconds == "" && c.proc.Getenv("GOMPI_CONNECT_TIMEOUT") == "" {
		seconds = c.proc.Getenv("MPIR_CVAR_CH3_COMM_CONNECT_TIMEOUT")
	}
	return c.joinOver(root, seconds, c.proc.settings.ConnectTimeout, nil, func() (func(context.Context) (*os.File, error), error) {
		rest, ours := strings.CutPrefix(strings.TrimSpace(name), portPrefix)
		text, address, _ := strings.Cut(rest, ":")
		secret, err := gate.ParseSecret(text)
		if !ours || err != nil {
			return nil, errs.New(errs.Port, "argument port_name is not the name of a port: pass all of what gompi's MPI_Open_port gave")
		}
		options := gate.Options{Secret: secret, Timeout: c.proc.settings.NetTimeout, Once: true}
		return func(ctx context.Context) (*os.File, error) { return callPort(ctx, address, options) }, nil
	})
}

func callPort(ctx context.Context, address string, options gate.Options) (*os.File, error) {
	conn, err := gate.Dial(ctx, address, 0, options)
	if err == nil {
		turn := []byte{0}
		keep := context.AfterFunc(ctx, func() { hangUp(conn) })
		gate.KeepAlive(conn, options.Timeout)
		_, err = io.ReadFull(conn, turn)
		if keep() && err == nil {
			if err = gate.Send(conn, turn); err == nil {
				return conn, nil
			}
		}
		hangUp(conn)
		err = errors.New("it was closed, or its process ended, before MPI_Comm_accept took this call")
	}
	if ctx.Err() != nil {
		err = errors.New("no MPI_Comm_accept took this call in time: the info key timeout or GOMPI_CONNECT_TIMEOUT sets it")
	}
	return nil, errs.New(errs.Port, "cannot connect to the port: %v", err)
}

// FailAtRoot takes the root's part in an Accept or Connect for which it has a bad argument.
func (c *Comm) FailAtRoot(cause error) (*Comm, error) {
	return c.joinOver(c.Rank(), "", 0, nil, func() (func(context.Context) (*os.File, error), error) { return nil, cause })
}

// joinOver joins c with the group at the other end of a connection. At the
// root, prepare returns the function that makes it, which runs without the lock.
func (c *Comm) joinOver(root int, seconds string, fallback time.Duration, giveUp func() error,
	prepare func() (func(context.Context) (*os.File, error), error),
) (*Comm, error) {
	if err := c.requireIntra("comm"); err != nil {
		return nil, err
	}
	if root < 0 || root >= c.Size() {
		return nil, errs.Invalid(errs.Root, "root", root, "must be from 0 to %d", c.Size()-1)
	}
	var conn *os.File
	defer func() { hangUp(conn) }()
	return c.join(root, func() (parley, error) {
		reach, err := prepare()
		if err = cmp.Or(err, checkSpareDescriptors()); err != nil {
			return nil, err
		}
		ctx, cancel, err := timeLimit(seconds, fallback)
		if err != nil {
			return nil, err
		}
		defer cancel()
		var gaveUp error
		c.proc.dev.Outside(func() { conn, err = reach(ctx) }, func() {
			if giveUp != nil && gaveUp == nil {
				if gaveUp = giveUp(); gaveUp != nil {
					cancel()
				}
			}
		})
		if err != nil {
			return nil, cmp.Or(gaveUp, err)
		}
		gate.KeepAlive(conn, c.proc.settings.NetTimeout)
		return c.proc.parleyOver(conn, errs.Port), nil
	})
}

// checkSpareDescriptors fails early, since a listener that has none can only leave its callers waiting.
func checkSpareDescriptors() error {
	const needed = 8 // the call, and a bridge with its first links
	var taken []int
	defer func() {
		for _, fd := range taken {
			_ = unix.Close(fd) // nothing was written
		}
	}()
	for range needed {
		fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
		if err != nil {
			return errs.New(errs.Other, "a connection needs %d free descriptors: %v: "+
				"raise ulimit -n, or disconnect from jobs that are done", needed, err)
		}
		taken = append(taken, fd)
	}
	return nil
}

// timeLimit takes seconds as MPICH does, or else the fallback, of which 0 is no limit.
func timeLimit(seconds string, fallback time.Duration) (context.Context, context.CancelFunc, error) {
	limit := cmp.Or(fallback, math.MaxInt64)
	if seconds != "" {
		n, err := strconv.ParseUint(strings.TrimSpace(seconds), 10, 31)
		if err != nil {
			return nil, nil, errs.New(errs.InfoValue, "the timeout is %q: it must be a whole number of seconds", seconds)
		}
		limit = time.Duration(n) * time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	return ctx, cancel, nil
}

// parleyOver talks through a stream, and makes progress meanwhile.
func (p *Process) parleyOver(stream io.ReadWriter, class errs.Class) parley {
	return func(out, in []byte) (err error) {
		p.dev.Outside(func() {
			written := make(chan error)
			go func() { written <- gate.Send(stream, out) }()
			_, err = io.ReadFull(stream, in)
			err = cmp.Or(err, <-written)
		}, func() {})
		if err != nil {
			return errs.New(class, "the other side broke off while connecting: %v", err)
		}
		return nil
	}
}
