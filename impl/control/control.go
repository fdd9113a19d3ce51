// Package control is the two-way link between a rank and gompi's mpiexec. Unlike
// PMI it is served while the rank computes, and either side may speak first.
package control

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Version changes when a note changes its form or meaning. New topics leave it alone.
const Version = 1

// MaxData bounds the Data of a Note.
const MaxData = 60 << 10

// Topic says what a note is about, and which fields it uses. It has at most 255 bytes.
type Topic string

// Note is one message on the link.
type Note struct {
	Topic Topic
	Rank  int // mpiexec sets it to the sender's in a note from a rank
	Code  int
	Data  string
	// Descriptors cross the link, but do not leave the host. Whoever gets them closes them.
	Descriptors []int
}

const (
	headBytes      = 17
	maxDescriptors = 4
)

var errDamaged = errors.New("a note on the control link is damaged")

// Encode returns all of the note but its descriptors.
func (n Note) Encode() []byte {
	out := binary.LittleEndian.AppendUint64(nil, uint64(n.Rank))
	out = binary.LittleEndian.AppendUint64(out, uint64(n.Code))
	return append(append(append(out, byte(len(n.Topic))), n.Topic...), n.Data...)
}

// Decode undoes Encode.
func Decode(data []byte) (Note, error) {
	if len(data) < headBytes || len(data) < headBytes+int(data[headBytes-1]) {
		return Note{}, errDamaged
	}
	topicEnd := headBytes + int(data[headBytes-1])
	return Note{
		Rank: int(binary.LittleEndian.Uint64(data)), Code: int(binary.LittleEndian.Uint64(data[8:])),
		Topic: Topic(data[headBytes:topicEnd]), Data: string(data[topicEnd:]),
	}, nil
}

// Link is one end. Any goroutine may send, and one at a time may receive.
type Link struct {
	file   *os.File
	buffer []byte
}

// NewPair returns a link, and the descriptor of its other end.
func NewPair() (*Link, int, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, -1, fmt.Errorf("cannot make a control link: %w", err)
	}
	return Adopt(ends[0]), ends[1], nil
}

// Adopt takes over the other end of a pair.
func Adopt(fd int) *Link {
	_ = unix.SetNonblock(fd, true) // what is no socket fails on its first use
	return &Link{file: os.NewFile(uintptr(fd), "control link")}
}

// Send waits until the note is in the socket.
func (l *Link) Send(n Note) (err error) {
	if len(n.Data) > MaxData {
		return fmt.Errorf("a note about %s has %d bytes, and the control link takes %d", n.Topic, len(n.Data), MaxData)
	}
	conn, err := l.file.SyscallConn()
	if err != nil {
		return err
	}
	var rights []byte
	if len(n.Descriptors) > 0 {
		rights = unix.UnixRights(n.Descriptors...)
	}
	closed := conn.Write(func(fd uintptr) bool {
		_, err = unix.SendmsgN(int(fd), n.Encode(), rights, nil, unix.MSG_NOSIGNAL)
		return !errors.Is(err, unix.EAGAIN)
	})
	return errors.Join(closed, err)
}

// Receive waits for the next note. It gives io.EOF once the other end has closed.
func (l *Link) Receive() (n Note, err error) {
	conn, err := l.file.SyscallConn()
	if err != nil {
		return n, err
	}
	if l.buffer == nil {
		l.buffer = make([]byte, headBytes+255+MaxData)
	}
	rights := make([]byte, unix.CmsgSpace(4*maxDescriptors))
	var length, rightsLength int
	closed := conn.Read(func(fd uintptr) bool {
		// A peer that dies with notes unread resets the link, but what it sent before still follows.
		for err = unix.ECONNRESET; errors.Is(err, unix.ECONNRESET); {
			length, rightsLength, _, _, err = unix.Recvmsg(int(fd), l.buffer, rights, unix.MSG_CMSG_CLOEXEC)
		}
		return !errors.Is(err, unix.EAGAIN)
	})
	if err = errors.Join(closed, err); err != nil {
		return n, err
	}
	if length == 0 {
		return n, io.EOF
	}
	n, err = Decode(l.buffer[:length])
	messages, _ := unix.ParseSocketControlMessage(rights[:rightsLength]) // the kernel wrote them
	for _, message := range messages {
		n.Descriptors, _ = unix.ParseUnixRights(&message)
	}
	return n, err
}

// Close ends the link, and any Send or Receive that waits.
func (l *Link) Close() { _ = l.file.Close() } // a socket has nothing to flush
