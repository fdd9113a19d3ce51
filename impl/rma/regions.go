package rma

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// span is the bytes from low up to high.
type span struct{ low, high int }

// regions is the memory attached to a dynamic window, in order and without overlap.
type regions []span

// Attach is MPI_Win_attach.
func (w *Window) Attach(base mem.Addr, size int) error {
	if err := w.requireDynamic(); err != nil {
		return err
	}
	s := span{int(base), int(base) + size}
	switch {
	case size < 0:
		return errs.Invalid(errs.Size, "size", size, "must not be negative")
	case s.low < 0 || s.high < s.low || base == 0 && size > 0:
		return errs.New(errs.RMAAttach, "arguments base and size are %#x and %d, which is no memory of this process", uintptr(base), size)
	case size == 0:
		w.empties = append(w.empties, base)
		return nil
	}
	i, _ := w.attached.find(base)
	if i > 0 && w.attached[i-1].high > s.low || i < len(w.attached) && w.attached[i].low < s.high {
		return errs.New(errs.RMAAttach, "the %d bytes at %#x overlap memory that is attached already: detach that first", size, uintptr(base))
	}
	w.attached = slices.Insert(w.attached, i, s)
	return nil
}

// Detach is MPI_Win_detach.
func (w *Window) Detach(base mem.Addr) error {
	if err := w.requireDynamic(); err != nil {
		return err
	}
	if i := slices.Index(w.empties, base); i >= 0 {
		w.empties = slices.Delete(w.empties, i, i+1)
		return nil
	}
	i, found := w.attached.find(base)
	if !found {
		return errs.New(errs.RMAAttach, "argument base is %#x: it must have been passed to MPI_Win_attach, and not be detached yet", uintptr(base))
	}
	w.attached = slices.Delete(w.attached, i, i+1)
	return nil
}

func (w *Window) requireDynamic() error {
	if w.flavor != Dynamic {
		return errs.New(errs.RMAFlavor, "argument win must come from MPI_Win_create_dynamic")
	}
	return nil
}

func (list regions) find(base mem.Addr) (i int, found bool) {
	return slices.BinarySearchFunc(list, int(base), func(s span, low int) int { return cmp.Compare(s.low, low) })
}

// cover reports whether all of s is attached, in one region or in several that touch.
func (list regions) cover(s span) bool {
	i := sort.Search(len(list), func(i int) bool { return list[i].high > s.low })
	for ; i < len(list) && list[i].low <= s.low; i++ {
		if s.low = list[i].high; s.low >= s.high {
			return true
		}
	}
	return false
}

// product and sum report whether the result fits.
func product(a, b int) (int, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low <= math.MaxInt
}

func sum(a, b int) (int, bool) { return a + b, (a+b > a) == (b > 0) }

// hull returns the span of count blocks of reach bytes, stride apart from first on.
func hull(first, count, stride, reach int) (s span, fits bool) {
	across, ok1 := product(count-1, stride)
	last, ok2 := sum(first, across)
	high, ok3 := sum(max(first, last), reach)
	return span{min(first, last), high}, ok1 && ok2 && ok3
}

// contains reports whether a stripe lies in this rank's memory. Its address is an
// offset into that, and each of its runs reaches over the given number of bytes.
func (w *Window) contains(s datatype.Stripe, reach int) bool {
	whole, fits := hull(int(s.Addr), s.Count, s.Stride, reach)
	switch {
	case !fits || whole.low < 0:
		return false
	case w.flavor != Dynamic:
		return whole.high <= w.parts[w.ctx.Rank].Size
	case w.attached.cover(whole):
		return true
	}
	for i := range s.Count {
		if low := int(s.Addr) + i*s.Stride; !w.attached.cover(span{low, low + reach}) {
			return false
		}
	}
	return true
}
