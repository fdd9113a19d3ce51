// Package spawn is the link between a process that spawns a job and the mpiexec
// that runs it. They talk over a socket pair, so nothing shows on a command line:
//
//	spawner  Request: the programs
//	mpiexec  Placement: where they will run, or why they cannot
//	spawner  Port: where they must connect
//	spawner  Joined, once they have; if it hangs up instead, the job is ended
//	mpiexec  Ending, whenever the job is over
package spawn

import (
	"encoding/binary"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/version"
	"gompi/launch/wire"
)

const (
	// Flag, as the first argument, makes mpiexec run a spawned job.
	Flag = "--spawned"
	// ControlFD is that mpiexec's end of the link.
	ControlFD = 3
	// Version is the first field of a Request.
	Version = version.Gompi + " " + wire.Protocol

	maxMessage = 256 << 20
)

// Message is anything that the link carries.
type Message interface{ Layout(*wire.Codec) }

// Request asks for a job.
type Request struct {
	Version  string
	Dir      string   // the spawner's working folder
	Env      []string // and its environment
	Programs []Program
}

// Program is one executable of a Request. Its other fields may be empty.
type Program struct {
	Args            []string
	Ranks           int // may be 0, which keeps the later programs' MPI_APPNUM
	Dir, Path       string
	Hosts, HostFile string
	Env             []string // NAME=value, beyond the spawner's
}

// Layout implements Message.
func (r *Request) Layout(c *wire.Codec) {
	wire.String(c, &r.Version)
	wire.String(c, &r.Dir)
	wire.List(c, &r.Env, wire.String)
	wire.List(c, &r.Programs, func(c *wire.Codec, p *Program) {
		wire.List(c, &p.Args, wire.String)
		wire.Number(c, &p.Ranks)
		for _, text := range []*string{&p.Dir, &p.Path, &p.Hosts, &p.HostFile} {
			wire.String(c, text)
		}
		wire.List(c, &p.Env, wire.String)
	})
}

// Placement answers a Request.
type Placement struct {
	Refusal string // empty if the job can start
	Remote  bool   // some rank is on another machine
}

// Layout implements Message.
func (p *Placement) Layout(c *wire.Codec) {
	wire.String(c, &p.Refusal)
	wire.Bool(c, &p.Remote)
}

// Port has the name of the port at which the spawner waits.
type Port struct{ Name string }

// Layout implements Message.
func (p *Port) Layout(c *wire.Codec) { wire.String(c, &p.Name) }

// Joined says that the spawn has succeeded.
type Joined struct{}

// Layout implements Message.
func (*Joined) Layout(*wire.Codec) {}

// Ending tells how the job has ended.
type Ending struct {
	Code int
	Text string
	Cut  bool // it did not run to its end; after MPI_Abort, Code may yet be 0
}

// Failed reports whether anything went wrong.
func (e Ending) Failed() bool { return e.Code != 0 || e.Cut }

// Layout implements Message.
func (e *Ending) Layout(c *wire.Codec) {
	wire.Number(c, &e.Code)
	wire.String(c, &e.Text)
	wire.Bool(c, &e.Cut)
}

// Link is either end. One goroutine may send while another receives.
type Link struct{ file *os.File }

// NewLink takes over a socket.
func NewLink(fd int) Link {
	unix.CloseOnExec(fd)
	_ = unix.SetNonblock(fd, true) // a descriptor that is no socket fails at its first use
	return Link{os.NewFile(uintptr(fd), "spawn link")}
}

// Send writes a message. It raises no SIGPIPE, which would be the program's.
func (l Link) Send(m Message) (err error) {
	body := wire.Encode(m.Layout)
	data := append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...)
	conn, err := l.file.SyscallConn()
	for len(data) > 0 && err == nil {
		if closed := conn.Write(func(fd uintptr) bool {
			var n int
			n, err = unix.SendmsgN(int(fd), data, nil, nil, unix.MSG_NOSIGNAL)
			data = data[max(n, 0):]
			return err != unix.EAGAIN //nolint:errorlint // a bare errno
		}); closed != nil {
			return closed
		}
	}
	return err
}

// Receive reads the next message, which must be of m's kind.
func (l Link) Receive(m Message) error {
	var head [4]byte
	if _, err := io.ReadFull(l.file, head[:]); err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(head[:])
	if size > maxMessage {
		return wire.ErrDamaged
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(l.file, body); err != nil {
		return err
	}
	return wire.Decode(body, m.Layout)
}

// AwaitHangUp returns when the other end has no more to send.
func (l Link) AwaitHangUp() { _, _ = io.Copy(io.Discard, l.file) }

// HangUp says that this end has no more to send.
func (l Link) HangUp() {
	if conn, err := l.file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) }) // closed is hung up too
	}
}

// Close frees the socket.
func (l Link) Close() { _ = l.file.Close() }
