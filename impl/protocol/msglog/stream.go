package msglog

import (
	"cmp"
	"fmt"
	"math/bits"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// Segments grow with their stream, so that a quiet peer costs little.
const (
	leastSegment = 16 << 10
	hugeSegment  = 2 << 20
)

// stream is all that a rank has sent to one peer, except for what has been trimmed or jumped over.
type stream struct {
	segments []*segment
	open     *segment // the last one, while it takes frames
	end      int
	recent   int // bytes since the last cut
}

// segment is a part of a stream, in memory or else in the spill file.
type segment struct {
	start, length int
	region        mem.Region
	room          int // of the region; 0 once it has been given up
	filedAt       int
	pinned        bool // a send reads the region
	dropped       bool
}

// store holds the streams of a rank.
type store struct {
	limit    int
	dir      string
	warn     func(string)
	resident int
	sealed   []*segment   // those in memory, the oldest first
	spare    []mem.Region // huge ones, which count as resident
	file     *os.File
	fileEnd  int
	filed    int // bytes in the file that are still of use
	diskFull bool
}

// reserve returns room for n more bytes of a stream.
func (s *store) reserve(st *stream, n int) (mem.Addr, error) {
	if st.open == nil || st.open.length+n > st.open.room {
		s.seal(st)
		room := min(1<<bits.Len(uint(max(min(st.recent, s.limit/8), n, leastSegment)-1)), hugeSegment)
		region, err := s.take(room)
		if err != nil {
			return 0, err
		}
		st.open = &segment{start: st.end, region: region, room: room}
		st.segments = append(st.segments, st.open)
	}
	return st.open.region.Addr().Plus(st.open.length), nil
}

func (st *stream) commit(n int) {
	st.open.length += n
	st.end += n
	st.recent += n
}

func (s *store) seal(st *stream) {
	if st.open != nil {
		s.sealed, st.open = append(s.sealed, st.open), nil
	}
}

// cut lets the stream be trimmed at its present end.
func (s *store) cut(st *stream) {
	s.seal(st)
	st.recent = 0
}

func (s *store) take(room int) (region mem.Region, err error) {
	reusable := func() bool { return room == hugeSegment && len(s.spare) > 0 }
	for s.resident+room > s.limit && !reusable() && (s.unmapSpare() || s.spillOldest()) { //nolint:revive // the condition does the work
	}
	if reusable() {
		region, s.spare = s.spare[len(s.spare)-1], s.spare[:len(s.spare)-1]
		return region, nil
	}
	if region, err = mem.Map(room); err != nil {
		return region, err
	}
	if s.resident += room; room == hugeSegment {
		_ = unix.Madvise(region.Addr().Bytes(room), unix.MADV_HUGEPAGE) // only speed depends on it
	}
	return region, nil
}

func (s *store) unmapSpare() bool {
	last := len(s.spare) - 1
	if last >= 0 {
		s.spare[last].Unmap()
		s.spare, s.resident = s.spare[:last], s.resident-hugeSegment
	}
	return last >= 0
}

func (s *store) spillOldest() bool {
	i := slices.IndexFunc(s.sealed, func(g *segment) bool { return !g.pinned })
	if i < 0 || s.diskFull {
		return false
	}
	g := s.sealed[i]
	var err error
	if s.file == nil {
		s.file, err = temporaryFile(s.dir)
	}
	if err == nil {
		_, err = s.file.WriteAt(g.region.Addr().Bytes(g.length), int64(s.fileEnd))
	}
	if s.diskFull = err != nil; s.diskFull {
		s.warn(fmt.Sprintf("the message log stays in memory, past GOMPI_LOG_MEMORY, since it cannot spill (%v): set GOMPI_LOG_DIR to a folder with room", err))
		return false
	}
	g.filedAt, s.fileEnd, s.filed = s.fileEnd, s.fileEnd+g.length, s.filed+g.length
	s.sealed = slices.Delete(s.sealed, i, i+1)
	s.release(g)
	return true
}

func (s *store) release(g *segment) {
	if g.room == hugeSegment {
		s.spare = append(s.spare, g.region)
	} else {
		g.region.Unmap()
		s.resident -= g.room
	}
	g.region, g.room = mem.Region{}, 0
}

func (s *store) unpin(g *segment) {
	if g.pinned = false; g.dropped && g.room != 0 {
		s.release(g)
	}
}

// trim drops the sealed segments that lie within from and to.
func (s *store) trim(st *stream, from, to int) {
	before := len(st.segments)
	st.segments = slices.DeleteFunc(st.segments, func(g *segment) bool {
		if g.dropped = g != st.open && g.start >= from && g.start+g.length <= to; !g.dropped {
			return false
		}
		if g.room == 0 {
			punch(s.file, g.filedAt, g.filedAt+g.length)
			s.filed, s.diskFull = s.filed-g.length, false
		} else if !g.pinned {
			s.release(g)
		}
		return true
	})
	if len(st.segments) < before {
		s.sealed = slices.DeleteFunc(s.sealed, func(g *segment) bool { return g.dropped })
	}
}

// find returns the segment with the byte at an offset below the stream's end.
// Where that is gone, it returns nil and the end of the gap.
func (st *stream) find(offset int) (g *segment, gapEnd int) {
	i, _ := slices.BinarySearchFunc(st.segments, offset+1, func(g *segment, target int) int { return cmp.Compare(g.start+g.length, target) })
	switch {
	case i == len(st.segments):
		return nil, st.end
	case st.segments[i].start > offset:
		return nil, st.segments[i].start
	}
	return st.segments[i], 0
}

func (s *store) close() {
	for _, g := range s.sealed {
		s.release(g)
	}
	for s.sealed = nil; s.unmapSpare(); { //nolint:revive // the condition does the work
	}
	if s.file != nil {
		_ = s.file.Close() // it has no name, so nothing can be lost
	}
}
