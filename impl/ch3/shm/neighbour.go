package shm

import (
	"encoding/binary"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/posix"
)

const segmentName = "gompi-shm"

// card says where a process's segment is.
type card struct {
	identity uint64
	pid, fd  int
	header   mem.Addr // in the owner's address space
}

// The number in front is the version of the segment's layout.
const cardFormat = "shm1:%x:%d:%d:%x"

func (c card) String() string { return fmt.Sprintf(cardFormat, c.identity, c.pid, c.fd, c.header) }

func parseCard(text string) (c card, err error) {
	if _, err = fmt.Sscanf(text, cardFormat, &c.identity, &c.pid, &c.fd, &c.header); err != nil {
		err = fmt.Errorf("its card %q is not that of this gompi's shared memory: run one version of gompi on all ranks", text)
	}
	return c, err
}

// neighbour is a process whose segment's header is mapped here.
type neighbour struct {
	card   card
	header *header
}

func (e *endpoint) neighbour(peer channel.Peer) (*neighbour, error) {
	if n := e.neighbours[peer]; n != nil {
		return n, nil
	}
	text, err := e.setup.Card(peer)
	if err != nil {
		return nil, err
	}
	c, err := parseCard(text)
	if err != nil {
		return nil, err
	}
	base, err := e.mapFrom(c, 0, headerBytes, 0)
	if err != nil {
		return nil, err
	}
	n := &neighbour{card: c, header: mem.At[header](base)}
	e.neighbours[peer] = n
	return n, nil
}

// mapFrom maps part of another process's segment. It keeps no descriptor, so
// that the limit on open files does not limit the job.
func (e *endpoint) mapFrom(c card, offset, length, flags int) (mem.Addr, error) {
	fd, found := openThroughProc(c)
	if !found {
		var err error
		if fd, err = knock(c.identity); err != nil {
			return 0, fmt.Errorf("cannot get its shared memory, so it has ended or is on another host: %w", err)
		}
	}
	defer posix.CloseQuietly(fd)
	return e.mappings.add(fd, offset, length, flags)
}

// openThroughProc is the quick way, which does not need the owner to run. It
// fails across process id namespaces and where /proc is restricted.
func openThroughProc(c card) (fd int, found bool) {
	path := fmt.Sprintf("/proc/%d/fd/%d", c.pid, c.fd)
	// The id may be a stranger's here, and opening a stranger's file can have effects.
	if target, err := os.Readlink(path); err != nil || target != "/memfd:"+segmentName+" (deleted)" {
		return 0, false
	}
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	var identity [8]byte
	if _, err = unix.Pread(fd, identity[:], 0); err != nil || binary.NativeEndian.Uint64(identity[:]) != c.identity {
		posix.CloseQuietly(fd)
		return 0, false
	}
	return fd, true
}
