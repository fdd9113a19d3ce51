package pmi

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"

	"gompi/impl/control"
)

// Host is what gompi's own launcher offers beyond a Client.
type Host interface {
	// Spawn has a further mpiexec started, with a copy of link as its way to
	// the caller, and the caller's standard output and error. It will run so many ranks.
	Spawn(link, ranks int) error
	// ParentPort is where a spawned job must connect, and empty in any other.
	ParentPort() (string, error)
	// OpenControl makes the rank's control link. It has only one.
	OpenControl() (*control.Link, error)
	// Name acts on the job's published names. done is false for a name that is
	// taken, in Publish, and otherwise for one that is missing.
	Name(op NameOp, service, port string) (found string, done bool, err error)
}

// The words of the requests that only gompi's launcher serves.
const (
	// HostField is in its response_to_init, as HostOfSpawned in a spawned job.
	HostField     = "gompi"
	HostOfSpawned = "spawned"

	SpawnCommand, SpawnReply   = "start_mpiexec", "start_result"
	ParentCommand, ParentReply = "get_parent", "parent"

	ControlCommand, ControlReply = "open_control", "control_result"
)

// NameOp is a request about a published name.
type NameOp int

// The requests, which are those of PMI-1.1.
const (
	Publish NameOp = iota
	Unpublish
	Lookup
)

func (op NameOp) verb() string { return [...]string{"publish", "unpublish", "lookup"}[op] }

// Command is the request's name on the wire.
func (op NameOp) Command() string { return op.verb() + "_name" }

// Reply is the answer's name on the wire.
func (op NameOp) Reply() string { return op.verb() + "_result" }

// HostOf returns nil unless gompi's mpiexec has started the process.
func HostOf(c Client) Host {
	if w, ok := unwrap(c).(*wireClient); ok && w.host != "" {
		return w
	}
	return nil
}

// Unlaunched reports whether the process is a job of one rank that no launcher serves.
func Unlaunched(c Client) bool {
	_, ok := unwrap(c).(unlaunched)
	return ok
}

type unlaunched struct{ Client }

func unwrap(c Client) Client {
	if wrapper, ok := c.(interface{ Unwrap() Client }); ok {
		return wrapper.Unwrap()
	}
	return c
}

// NewHost speaks over a socket that gompi's launcher serves, without joining its job.
func NewHost(fd int) Host { return newWireClient(socket(fd)) }

func (c *wireClient) Spawn(link, ranks int) error {
	descriptors := []int{link, unix.Stdout, unix.Stderr}
	for i, fd := range descriptors {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && (i == 0 || fd != link) {
			continue
		}
		// The program has closed the stream.
		null, err := unix.Open("/dev/null", unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("cannot open /dev/null: %w", err)
		}
		defer func() { _ = unix.Close(null) }()
		descriptors[i] = null
	}
	return c.handOver(NewMessage(SpawnCommand, "ranks", strconv.Itoa(ranks)), SpawnReply, descriptors...)
}

func (c *wireClient) OpenControl() (*control.Link, error) {
	link, theirs, err := control.NewPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(theirs) }()
	if err = c.handOver(NewMessage(ControlCommand, "version", strconv.Itoa(control.Version)), ControlReply, theirs); err != nil {
		link.Close()
		return nil, err
	}
	return link, nil
}

// handOver makes a request that comes with descriptors.
func (c *wireClient) handOver(request Message, reply string, descriptors ...int) error {
	line, sent := request.Line(), 0
	err := c.socket.retry(unix.POLLOUT, func() (err error) {
		sent, err = unix.SendmsgN(int(c.socket), line, unix.UnixRights(descriptors...), nil, unix.MSG_NOSIGNAL)
		return err
	})
	if err == nil {
		err = c.socket.writeAll(line[sent:])
	}
	if err != nil {
		return fmt.Errorf("cannot ask the launcher: %w", err)
	}
	m, err := c.receive(reply)
	if err == nil && m.Text("rc") != "0" {
		err = errors.New(Unescape(m.Text("msg")))
	}
	return err
}

func (c *wireClient) ParentPort() (string, error) {
	if c.host != HostOfSpawned {
		return "", nil
	}
	m, err := c.call(ParentCommand, ParentReply)
	return Unescape(m.Text("port")), err
}

func (c *wireClient) Name(op NameOp, service, port string) (string, bool, error) {
	m, err := c.call(op.Command(), op.Reply(), "service", Escape(service), "port", Escape(port))
	if errors.Is(err, errRefused) {
		return "", false, nil
	}
	return Unescape(m.Text("port")), err == nil, err
}
