package bind

import (
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// These are the structures and enumerations of native/fortran_section.h.
type (
	cSection struct {
		addr      mem.Addr
		run, rank int
		axes      [15]datatype.Axis
	}
	sectionUse struct {
		function, argument        mem.Addr
		counts, displs, datatypes mem.Addr
		countWidth, displWidth    int32
		method, blocks, role      int32
		written, inPlace          int32
		partitions, root          int32
		comm, win, file           int32
	}
	sectionView struct {
		addr     mem.Addr
		count    int
		datatype int32
		held     int32
	}
)

const (
	byTypeOrBytes = iota
	byTypeOrCopy
	byType
	byPartition
	byCopy
	asItLies
)

const (
	oneBlock = iota
	blockPerPeer
	blockPerSource
	blockPerDestination
	allShares
	ownShare
)

const (
	everyRank = iota
	onlyRoot
	onlyLeaves
	rootOrLeaves
)

const (
	holdsType = iota + 1
	holdsCopy
)

// openSection changes a view of a strided Fortran array so that the C function
// reaches the right bytes. It leaves invalid arguments for that function to report.
func (c *call) openSection(sectionAt, useAt, viewAt mem.Addr) error {
	from, use := mem.At[cSection](sectionAt), mem.At[sectionUse](useAt)
	if !proc.Active() {
		return nil
	}
	c.blamed, c.window = comms.get(use.comm), wins.get(use.win)
	if f := files.get(use.file); f != nil {
		c.blamed = f.Comm()
	}
	s := &datatype.Section{Addr: from.addr, Run: from.run, Axes: append([]datatype.Axis(nil), from.axes[:from.rank]...)}
	if err := use.open(s, mem.At[sectionView](viewAt), c.blamed); err != nil {
		return namedError{stringAt(use.function), err}
	}
	return nil
}

func (u *sectionUse) open(s *datatype.Section, view *sectionView, comm *impl.Comm) error {
	blocks := u.blocksOf(view, comm)
	low, high := s.Bytes(), 0
	for _, b := range blocks {
		from, to, ok := s.Reach(b)
		if !ok {
			return u.refuse("has %d bytes, and the call names data outside them; check its counts, displacements and datatype", s.Bytes())
		}
		low, high = min(low, from), max(high, to)
	}
	if high <= s.Run {
		return nil
	}
	var t *datatype.Type
	switch b := blocks[0]; u.method {
	case asItLies:
		return u.refuse("has gaps, and this call needs contiguous memory; pass a whole array or a contiguous part of one")
	case byPartition:
		shift, regular := s.Shift(view.count * extentOf(b.Type))
		if !regular && u.partitions > 1 {
			return u.refuse("has gaps that differ from one partition to the next; let each partition span whole steps of its last dimension")
		}
		t, _ = datatype.Resized(s.DescribeBytes(view.count, b.Type), 0, shift) // it lies within the array
		t.Commit()
	case byCopy:
	default:
		if t = s.Describe(b.Count, b.Type); t == nil && u.method == byTypeOrBytes {
			t = s.DescribeBytes(b.Count, b.Type)
		} else if t == nil && u.method == byType {
			return u.refuse("has a gap within one value of the datatype; use the datatype of the array's elements, or a contiguous array")
		}
	}
	if t != nil {
		view.count, view.datatype, view.held = 1, datatypeHandle(t), holdsType
		return nil
	}
	written := u.written != 0 && (u.role != rootOrLeaves || peersAtRoot(comm, int(u.root)) == 0)
	return stage(&sectionCopy{section: s, blocks: blocks, low: low, size: high - low, written: written}, view)
}

func extentOf(t *datatype.Type) int {
	_, extent := t.Extent()
	return extent
}

func (u *sectionUse) refuse(why string, arguments ...any) error {
	return errs.New(errs.Buffer, "argument %s is an array section that "+why, append([]any{stringAt(u.argument)}, arguments...)...)
}

// significant reports whether the call touches the buffer on this rank.
func (u *sectionUse) significant(comm *impl.Comm) bool {
	switch {
	case u.role == everyRank && u.blocks == oneBlock:
		return true
	case comm == nil:
		return false
	case u.role == everyRank:
		return true
	}
	root, leaf := peersAtRoot(comm, int(u.root)) > 0, u.root >= 0
	return root && u.role != onlyLeaves || leaf && u.role != onlyRoot
}

// blocksOf lists the data that the call names, with offsets for addresses. None is empty.
func (u *sectionUse) blocksOf(view *sectionView, comm *impl.Comm) (blocks []datatype.Buffer) {
	if !u.significant(comm) {
		return nil
	}
	first, n := 0, 1
	switch {
	case u.method == byPartition:
		n = int(u.partitions)
	case u.blocks == blockPerPeer:
		n = peers(comm)
	case u.blocks == blockPerSource:
		n = indegree(comm)
	case u.blocks == blockPerDestination:
		n = outdegree(comm)
	case u.blocks == allShares, u.blocks == ownShare && u.inPlace != 0:
		n = comm.Size()
	case u.blocks == ownShare:
		first = comm.Rank()
	}
	next := 0
	for i := first; i < first+n; i++ {
		b := datatype.Buffer{Addr: mem.Addr(next), Count: view.count, Type: lookUpDatatype(view.datatype)}
		if u.counts != 0 {
			b.Count = integerAt(u.counts, i, u.countWidth)
		}
		if u.datatypes != 0 {
			b.Type = lookUpDatatype(int32(integerAt(u.datatypes, i, 4)))
		}
		if b.Count <= 0 || b.Type == nil || !b.Type.Committed() || b.Type.Size() == 0 {
			continue
		}
		if u.displs != 0 {
			unit := 1
			if u.datatypes == 0 {
				unit = extentOf(b.Type)
			}
			b.Addr = mem.Addr(integerAt(u.displs, i, u.displWidth) * unit)
		}
		blocks, next = append(blocks, b), next+b.Count*extentOf(b.Type)
	}
	return blocks
}

func integerAt(array mem.Addr, i int, width int32) int {
	if width == 4 {
		return int(*mem.At[int32](array.Plus(4 * i)))
	}
	return *mem.At[int](array.Plus(8 * i))
}

// sectionCopy is the part of a section's image that a call works on.
type sectionCopy struct {
	section   *datatype.Section
	blocks    []datatype.Buffer
	memory    mem.Addr
	low, size int
	written   bool // the call writes it
	unstored  bool
}

var (
	sectionMemory mem.Pool
	openCopies    = map[*sectionView]*sectionCopy{}
)

func stage(s *sectionCopy, view *sectionView) (err error) {
	s.size += s.low % 64 // keeps the data as aligned as it would be in an array
	s.low -= s.low % 64
	if s.memory, err = sectionMemory.Get(s.size); err != nil {
		return err
	}
	s.Load()
	view.addr, view.held = s.image(), holdsCopy
	openCopies[view] = s
	return nil
}

func (s *sectionCopy) image() mem.Addr { return s.memory.Plus(-s.low) }

// Load reads even a receive buffer, since the call may leave parts of it as they are.
func (s *sectionCopy) Load() {
	for _, b := range s.blocks {
		s.section.Read(s.image(), b)
	}
	s.unstored = s.written
}

func (s *sectionCopy) Store() {
	if s.unstored {
		for _, b := range s.blocks {
			s.section.Write(s.image(), b)
		}
	}
	s.unstored = false
}

func (s *sectionCopy) Free() { sectionMemory.Put(s.memory, s.size) }

// closeSection ends what openSection began. A copy lives on with the call's request, if it made one.
func closeSection(viewAt mem.Addr, handle int32) error {
	view := mem.At[sectionView](viewAt)
	if view.held == holdsType {
		return releaseDatatype(lookUpDatatype(view.datatype))
	}
	s := openCopies[view]
	delete(openCopies, view)
	if id, ok := lookUpRequest(handle); ok && id != request.Null {
		proc.Stage(id, s)
		return nil
	}
	s.Store()
	s.Free()
	return nil
}
