package soft

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/futex"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// Each device has a memory file, which its peers map too. It starts with the
// bell, and goes on with a wire for each reliable pair that sends.

const (
	bellBytes = 64 << 10 // a multiple of any page size
	wireBytes = 256 << 10
	lineBytes = 64
	ringStart = int(unsafe.Sizeof(control{}))
	ringBytes = wireBytes - ringStart
	// pieceBytes is the most that one record carries.
	pieceBytes  = 32 << 10
	recordBytes = int(unsafe.Sizeof(record{}))
)

// bell is how a device hears that some of its pairs have something to do.
type bell struct {
	event    futex.Event  // armed while the agent wants to be woken
	sleepers atomic.Int32 // completion queues that wait to notify
	_        [lineBytes - 8]byte
	pending  [maxPairs / 64]atomic.Uint64 // by slot
}

// station is a device's memory file, as this process has it open.
type station struct {
	fd      int
	inode   uint64
	mapping []byte
	bell    *bell
	users   int
}

// urgency is how soon a pair must be served.
type urgency uint8

const (
	whenever urgency = iota
	// byNextPoll is for what only adds a completion, which nobody sees without polling or sleeping on it.
	byNextPoll
	atOnce
)

func (s *station) ring(pair uint32) { s.tell(pair, atOnce) }

func (s *station) tell(pair uint32, u urgency) {
	if u == whenever {
		return
	}
	slot := pair % maxPairs
	s.bell.pending[slot/64].Or(1 << (slot % 64))
	if u != byNextPoll || s.bell.sleepers.Load() != 0 {
		s.bell.event.Signal()
	}
}

func (d *device) openHome() error {
	fd, err := unix.MemfdCreate("gompi-soft-ib", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return os.NewSyscallError("memfd_create", err)
	}
	if _, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK); err == nil {
		err = grow(fd, bellBytes)
	}
	if err != nil {
		closeDescriptor(fd)
		return err
	}
	d.homeSize = bellBytes
	d.home, err = d.visit(fd)
	return err
}

func grow(fd, size int) error {
	// Past the limit, the kernel would send a signal.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(size) > limit.Cur {
		return refuse(unix.EFBIG, "the soft provider needs a memory file of %d KiB, so raise `ulimit -f`", size>>10)
	}
	return os.NewSyscallError("ftruncate", unix.Ftruncate(fd, int64(size)))
}

// visit takes over a descriptor, and returns its station, which the caller must leave.
func (d *device) visit(fd int) (s *station, err error) {
	var status unix.Stat_t
	if err = unix.Fstat(fd, &status); err == nil && d.stations[status.Ino] == nil {
		var mapping []byte
		if mapping, err = mapPart(fd, 0, bellBytes); err == nil {
			s = &station{fd: fd, inode: status.Ino, mapping: mapping, bell: mem.At[bell](mem.AddrOf(mapping)), users: 1}
			d.stations[s.inode] = s
			return s, nil
		}
	}
	if closeDescriptor(fd); err != nil {
		return nil, err
	}
	s = d.stations[status.Ino]
	s.users++
	return s, nil
}

func (d *device) leave(s *station) {
	if s.users--; s.users == 0 {
		delete(d.stations, s.inode)
		_ = unix.Munmap(s.mapping) // it fails only on bad arguments
		closeDescriptor(s.fd)
	}
}

// mapPart maps only what is there and will stay, since touching anything else would be fatal.
func mapPart(fd, offset, n int) ([]byte, error) {
	var status unix.Stat_t
	seals, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	if err != nil || seals&unix.F_SEAL_SHRINK == 0 || unix.Fstat(fd, &status) != nil || offset < 0 || int64(offset) > status.Size-int64(n) {
		return nil, refuse(unix.EPROTO, "the peer's memory file is not sealed, or too short")
	}
	mapping, err := unix.Mmap(fd, int64(offset), n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return mapping, os.NewSyscallError("mmap", err)
}

// control starts a wire. Positions count bytes, and never wrap.
type control struct {
	head atomic.Int64 // how far the requester has written
	_    [lineBytes - 8]byte
	// tail is how far the responder has carried records out, which acknowledges them.
	tail atomic.Int64
	// verdict is the status of the record at tail, once the responder has stopped for good.
	verdict atomic.Uint32
	_       [lineBytes - 12]byte
}

// record is a piece of a request. Its data follows, or room for that of the answer.
type record struct {
	remote    mem.Addr // of the whole request
	key       uint32
	total     uint32
	offset    uint32
	length    uint32
	operation verbs.Operation
	urgency   urgency // of its acknowledgement
}

// skip is the operation of a record that takes up the rest of the ring.
const skip verbs.Operation = 0xff

// atomicData is the data of an atomic's record.
type atomicData struct{ operand, swap, old, next uint64 }

const atomicBytes = int(unsafe.Sizeof(atomicData{}))

func footprint(length int) int { return (recordBytes + length + lineBytes - 1) &^ (lineBytes - 1) }

// wire is a ring of records, from a pair to its peer.
type wire struct {
	*control
	station *station // the requester's
	offset  int
	mapping []byte
}

// newWire never uses a part of the file again, as an old peer may still be looking at it.
func (d *device) newWire() (*wire, error) {
	if err := grow(d.home.fd, d.homeSize+wireBytes); err != nil {
		return nil, err
	}
	d.homeSize += wireBytes
	return openWire(d.home, d.homeSize-wireBytes)
}

func openWire(s *station, offset int) (*wire, error) {
	mapping, err := mapPart(s.fd, offset, wireBytes)
	if err != nil {
		return nil, err
	}
	return &wire{mem.At[control](mem.AddrOf(mapping)), s, offset, mapping}, nil
}

func (w *wire) unmap() { _ = unix.Munmap(w.mapping) } // it fails only on bad arguments

// discard withdraws the records that the responder has not started on. The
// memory goes now if it cannot be reading any, and otherwise with the file.
func (w *wire) discard() {
	if w.head.Swap(0) == w.tail.Load() {
		_ = unix.Madvise(w.mapping, unix.MADV_REMOVE) // it only saves memory
	}
	w.unmap()
}

func (w *wire) record(position int) *record {
	return mem.At[record](mem.AddrOf(w.mapping).Plus(ringStart + position%ringBytes))
}

// dataOf returns where in a wire the data of the record at a position is.
func dataOf(position int) int { return ringStart + position%ringBytes + recordBytes }

func (w *wire) atomicData(position int) *atomicData {
	return mem.At[atomicData](mem.AddrOf(w.mapping).Plus(dataOf(position)))
}

// gather copies registered memory to a place in the wire, and says whether it was all there.
func (w *wire) gather(place int, from mem.Addr, n int) bool {
	return w.transfer(unix.SYS_PWRITE64, place, from, n)
}

// scatter is the reverse of gather.
func (w *wire) scatter(place int, to mem.Addr, n int) bool {
	return w.transfer(unix.SYS_PREAD64, place, to, n)
}

func (w *wire) transfer(call uintptr, place int, at mem.Addr, n int) bool {
	return w.station.transfer(call, w.offset+place, at, n)
}

func (s *station) transfer(call uintptr, offset int, at mem.Addr, n int) bool {
	for n > 0 {
		done, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(at), uintptr(n), uintptr(offset), 0, 0)
		if errno == unix.EINTR {
			continue
		}
		if errno != 0 || done == 0 {
			return false
		}
		offset, at, n = offset+int(done), at.Plus(int(done)), n-int(done)
	}
	return true
}
