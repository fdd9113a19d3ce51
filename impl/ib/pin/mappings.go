package pin

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// mapping is one line of /proc/self/maps.
type mapping struct {
	span
	anonymous bool // and private
}

// mappings looks up the process's mappings.
type mappings struct {
	file     *os.File
	textOnly bool
}

// mapQuery is struct procmap_query of linux/fs.h, from Linux 6.11.
type mapQuery struct {
	size, _, at       uint64
	start, end, flags uint64
	_, _, inode       uint64
	major, minor      uint32
	_                 [3]uint64
}

const (
	ioctlMapQuery = 0xc0686611
	mapShared     = 1 << 3
)

func openMappings() (*mappings, error) {
	file, err := openText("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	return &mappings{file: file}, nil
}

// openText is os.Open without Go's poller, which would cost the program two descriptors.
func openText(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w)", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

func (m *mappings) close() { _ = m.file.Close() }

// find returns the mapping that has at, or an empty one.
func (m *mappings) find(at mem.Addr) mapping {
	if !m.textOnly {
		q := mapQuery{size: uint64(unsafe.Sizeof(mapQuery{})), at: uint64(at)}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, m.file.Fd(), ioctlMapQuery, uintptr(unsafe.Pointer(&q)))
		if errno == 0 {
			return mapping{span{mem.Addr(q.start), mem.Addr(q.end)}, q.flags&mapShared == 0 && q.inode == 0 && q.major|q.minor == 0}
		}
		m.textOnly = errno == unix.ENOTTY
	}
	for lines := bufio.NewScanner(io.NewSectionReader(m.file, 0, math.MaxInt64)); lines.Scan(); {
		if s, rest, ok := parseSpan(lines.Bytes()); ok && s.has(at) {
			fields := bytes.Fields(rest) // permissions, offset, device, inode
			return mapping{s, len(fields) >= 4 && bytes.HasSuffix(fields[0], []byte("p")) && string(fields[2]) == "00:00" && string(fields[3]) == "0"}
		}
	}
	return mapping{}
}

// endOfData returns the address at which the program's file ends in memory and its zeroed variables begin, or 0.
func endOfData() mem.Addr {
	const load, self = 1, 6
	type header struct { // Elf64_Phdr
		kind, _                          uint32
		_, at, _, fileBytes, allBytes, _ mem.Addr
	}
	headers, count := programHeaders()
	var shift, end mem.Addr
	for _, h := range mem.Slice[header](headers, count) {
		if h.kind == self {
			shift = headers - h.at
		} else if h.kind == load && h.allBytes > h.fileBytes {
			end = shift + h.at + h.fileBytes
		}
	}
	return end
}

func parseSpan(line []byte) (s span, rest []byte, ok bool) {
	addresses, rest, _ := bytes.Cut(line, []byte(" "))
	first, second, ok := bytes.Cut(addresses, []byte("-"))
	if !ok {
		return span{}, nil, false
	}
	start, startErr := strconv.ParseUint(string(first), 16, 64)
	end, endErr := strconv.ParseUint(string(second), 16, 64)
	return span{mem.Addr(start), mem.Addr(end)}, rest, startErr == nil && endErr == nil
}

// eachWriteProtected visits the mappings that some userfaultfd has in write-protect mode.
func eachWriteProtected(visit func(span)) error {
	file, err := openText("/proc/self/smaps")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var current span
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if s, _, ok := parseSpan(lines.Bytes()); ok {
			current = s
		} else if flags, ok := bytes.CutPrefix(lines.Bytes(), []byte("VmFlags:")); ok && bytes.Contains(flags, []byte(" uw")) {
			visit(current)
		}
	}
	return lines.Err()
}
