package callstack

import (
	"os"
	"strconv"
	"strings"

	"gompi/impl/mem"
)

// Frames places each address in its module. It reads the process's memory map, which
// takes about 0.1 ms: keep stacks, and ask for frames when they are to be shown or sent.
func (s Stack) Frames() []Frame {
	if len(s) == 0 {
		return nil
	}
	frames := make([]Frame, len(s))
	for i, pc := range s {
		frames[i].Offset = uint64(pc) - 1
	}
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the addresses stay bare
	var head mapping                          // the latest that starts a file
	for line := range strings.Lines(string(maps)) {
		m := parseMapping(line)
		if m.path == "" {
			continue
		}
		if m.offset == 0 && m.access[0] == 'r' {
			head = m
		}
		for i, pc := range s {
			if at := uint64(pc) - 1; m.start <= at && at < m.end && m.path == head.path {
				frames[i] = Frame{m.path, at - head.start + linkedAt(head)}
			}
		}
	}
	return frames
}

type mapping struct {
	start, end, offset uint64
	access, path       string
}

// parseMapping leaves the path empty unless the line is that of a file.
func parseMapping(line string) (m mapping) {
	slash := strings.IndexByte(line, '/')
	fields := strings.Fields(line[:max(slash, 0)])
	if len(fields) != 5 {
		return m
	}
	hex := func(text string) uint64 {
		n, _ := strconv.ParseUint(text, 16, 64) // the kernel wrote it
		return n
	}
	start, end, _ := strings.Cut(fields[0], "-")
	path := strings.ReplaceAll(strings.TrimSuffix(line[slash:], "\n"), `\012`, "\n")
	return mapping{hex(start), hex(end), hex(fields[2]), fields[1], path}
}

// The parts of a 64-bit ELF file that say where the linker put it.
type (
	fileHeader struct {
		magic    [4]byte
		_        [28]byte
		segments uint64
		_        [16]byte
		count    uint16
	}
	segment struct {
		kind, _         uint32
		offset, address uint64
		_               [4]uint64
	}
)

const (
	segmentBytes = 56
	loadable     = 1
)

// linkedAt returns the address that the linker gave to a module's first byte: 0, unless it is not position-independent.
func linkedAt(head mapping) uint64 {
	h, size := mem.At[fileHeader](mem.Addr(head.start)), head.end-head.start
	if string(h.magic[:]) != "\x7fELF" || h.segments > size || h.segments+uint64(h.count)*segmentBytes > size {
		return 0
	}
	for i := range uint64(h.count) {
		if s := mem.At[segment](mem.Addr(head.start + h.segments + i*segmentBytes)); s.kind == loadable {
			return s.address - s.offset
		}
	}
	return 0
}

// IsOurs reports whether a library of that name is one of gompi's.
func IsOurs(name string) bool {
	return strings.HasPrefix(name, "libgompi.so") || strings.HasPrefix(name, "libmpi_abi.so")
}
