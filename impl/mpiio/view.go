package mpiio

import (
	"sort"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// maxOffset leaves room to round any offset up without overflow.
const maxOffset = 1 << 62

// View is the bytes of a file that a rank sees: copies of a tile, from a
// displacement on. A position counts those bytes only; an offset counts all.
type View struct {
	disp      int
	tile      *datatype.Type
	unit      int  // the bytes of an etype
	ascending bool // within one tile
	grain     int  // the mean length of a run
}

// NewView takes the types as they lie in the file. Their faults have the classes that MPICH gives.
func NewView(disp int, etype, filetype *datatype.Type, writable bool) (*View, error) {
	v := &View{disp: disp, tile: filetype, unit: max(etype.Size(), 1), grain: maxOffset}
	first, reach := filetype.TrueExtent()
	_, extent := filetype.Extent()
	switch {
	case disp < 0 || disp > maxOffset:
		return nil, errs.Invalid(errs.Arg, "disp", disp, "must be from 0 to 2^62")
	case filetype.Size()%v.unit != 0:
		return nil, errs.New(errs.Arg, "argument filetype holds %d bytes: it must consist of etypes, which hold %d", filetype.Size(), v.unit)
	case filetype.Size() > 0 && (first < 0 || extent < 0 || reach > maxOffset-disp-first):
		return nil, errs.New(errs.IO, "argument filetype reaches outside the file: its displacements and extent must not be negative")
	}
	pieces, ascending, backwards := filetype.Pieces()
	if v.ascending = ascending; !filetype.Dense() {
		v.grain = filetype.Size() / pieces
	}
	if backwards || writable && !ascending {
		return nil, errs.New(errs.IO, "argument filetype has parts that overlap or go backwards: "+
			"sort its displacements, and put the permutation in the buffer's datatype")
	}
	return v, nil
}

// Unit returns the bytes of one etype.
func (v *View) Unit() int { return v.unit }

// Empty reports whether the view shows nothing.
func (v *View) Empty() bool { return v.tile.Size() == 0 }

// Position returns where the etype of the given index starts, if n bytes from there fit in a file.
func (v *View) Position(index, n int) (int, error) {
	if index < 0 {
		return 0, errs.Invalid(errs.Arg, "offset", index, "must not be negative")
	}
	first, reach := v.tile.TrueExtent()
	_, extent := v.tile.Extent()
	if index > (maxOffset-n)/v.unit || !v.Empty() && extent > 0 && (index*v.unit+n-1)/v.tile.Size() > (maxOffset-v.disp-first-reach)/extent {
		return 0, errs.Invalid(errs.Arg, "offset", index, "the access must end within 2^62 bytes")
	}
	return index * v.unit, nil
}

// eachPiece visits the longest runs that hold n bytes from a position on, until visit returns false.
func (v *View) eachPiece(position, n int, visit func(offset, size int) bool) {
	if n == 0 {
		return
	}
	tiles := datatype.Buffer{Addr: mem.Addr(v.disp), Count: (position+n-1)/v.tile.Size() + 1, Type: v.tile}
	start, length, more := 0, 0, true
	tiles.EachPiece(position, n, func(offset, size int) bool {
		if offset != start+length {
			more = length == 0 || visit(start, length)
			start, length = offset, 0
		}
		length += size
		return more
	})
	if more {
		visit(start, length)
	}
}

// Offset returns where in the file a position is.
func (v *View) Offset(position int) int {
	found := v.disp
	if !v.Empty() {
		v.eachPiece(position, 1, func(offset, _ int) bool {
			found = offset
			return false
		})
	}
	return found
}

// ordered reports whether offsets rise throughout n bytes from a position on.
func (v *View) ordered(position, n int) bool {
	_, reach := v.tile.TrueExtent()
	_, extent := v.tile.Extent()
	return n == 0 || v.ascending && (extent >= reach || position/v.tile.Size() == (position+n-1)/v.tile.Size())
}

// below returns how many of n ordered bytes from a position on lie before an offset.
func (v *View) below(position, n, offset int) int {
	if n == 0 || v.Offset(position) >= offset {
		return 0
	}
	return sort.Search(n, func(i int) bool { return v.Offset(position+i) >= offset })
}

// End returns the index of the first etype that starts beyond a file of the given size.
func (v *View) End(size int) int {
	if v.Empty() {
		return 0
	}
	first, _ := v.tile.TrueExtent()
	tiles := 1
	if _, extent := v.tile.Extent(); extent > 0 {
		tiles += max(size-v.disp-first, 0) / extent
	}
	return (v.below(0, tiles*v.tile.Size(), size) + v.unit - 1) / v.unit
}
