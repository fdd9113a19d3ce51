package soft

import (
	"encoding/binary"
	"math"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// asUser runs a function on a thread that belongs to a user, and ends afterwards.
func asUser(t *testing.T, user int, do func()) {
	t.Helper()
	done := make(chan unix.Errno)
	go func() {
		runtime.LockOSThread()
		_, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, uintptr(user), uintptr(user), uintptr(user))
		if errno == 0 {
			do()
		}
		done <- errno
	}()
	if errno := <-done; errno != 0 {
		t.Skip("cannot become another user:", errno)
	}
}

const otherUser = 65533

func TestOnlyASoundCallOfThisUserIsAnswered(t *testing.T) {
	a, b := connected(t, "", 4096)
	from, to := a.pair.(*pair), b.pair.(*pair)
	sound := hello{Version: helloVersion, From: from.number, To: to.number, FirstPacket: 9, Wire: int64(from.out.offset), LID: from.device.lid}
	encode := func(h hello) []byte { return must(binary.Append(nil, binary.LittleEndian, h)) }
	newer, outside := sound, sound
	newer.Version++
	outside.Wire = math.MaxInt64 &^ (wireBytes - 1)
	port, file := portAddress(to.device.lid), unix.UnixRights(from.device.home.fd)
	for _, c := range []struct {
		name             string
		user             int
		message, control []byte
	}{
		{"another user", otherUser, encode(sound), file},
		{"short", os.Geteuid(), encode(sound)[:8], file},
		{"long", os.Geteuid(), append(encode(sound), 0), file},
		{"no file", os.Geteuid(), encode(sound), nil},
		{"another version", os.Geteuid(), encode(newer), file},
		{"wire outside the file", os.Geteuid(), encode(outside), file},
		{"sound", os.Geteuid(), encode(sound), file},
	} {
		t.Run(c.name, func(t *testing.T) {
			fd := must(newSocket(unix.SOCK_SEQPACKET))
			conn := kept(t, os.NewFile(uintptr(fd), "call"))
			var err error
			asUser(t, c.user, func() { err = unix.Connect(fd, port) })
			check(t, err)
			_ = unix.Sendmsg(fd, c.message, c.control, nil, unix.MSG_NOSIGNAL) // the port may have hung up
			_, theirs, answered := receiveHello(conn)
			if answered {
				closeDescriptor(theirs)
			}
			if answered != (c.name == "sound") {
				t.Errorf("answered is %v", answered)
			}
		})
	}
}

func TestOnlySoundDatagramsOfThisUserArrive(t *testing.T) {
	e := newEnd(t, "", 8192, true)
	fd, to := must(newSocket(unix.SOCK_DGRAM)), pairAddress(e.asPeer().Path.LID, e.pair.Number())
	defer closeDescriptor(fd)
	packet := make([]byte, packetPrefix+maxMTU+1)
	packet[0] = 5 // the queue key
	e.offer(0, 8192)
	var err error
	asUser(t, otherUser, func() { err = unix.Sendto(fd, packet[:packetPrefix+1], 0, to) })
	check(t, err)
	for _, n := range []int{packetPrefix - 1, len(packet), packetPrefix + 2} {
		check(t, unix.Sendto(fd, packet[:n], 0, to))
	}
	if got := e.expect(verbs.Success).Bytes; got != verbs.DatagramPrefix+2 {
		t.Errorf("a datagram of %d bytes arrived", got)
	}
}
