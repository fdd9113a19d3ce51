package rma

import "gompi/impl/datatype"

// stripes visits the target's memory, each stripe with its offset in the packed data.
func (a *access) stripes(visit func(s datatype.Stripe, offset int)) {
	if at, contiguous := a.target.Contiguous(); contiguous && a.basic.Dense() {
		visit(datatype.Stripe{Addr: at, Count: 1, Size: a.bytes}, 0)
		return
	}
	offset := 0
	emit := func(s datatype.Stripe) {
		if s.Count == 0 || s.Size == 0 {
			return
		}
		if a.basic.Dense() {
			visit(s, offset)
		} else {
			pairsIn(s, offset, a.basic.Size(), visit)
		}
		offset += s.Bytes()
	}
	a.target.Stripes(func(s datatype.Stripe) bool {
		left := a.bytes - offset
		if s.Bytes() <= left {
			emit(s)
			return offset < a.bytes
		}
		s.Count = left / s.Size
		emit(s)
		emit(datatype.Stripe{Addr: s.Addr.Plus(s.Count * s.Stride), Count: 1, Size: left % s.Size})
		return false
	})
}

// pairsIn visits the pairs that start in a stripe, each as a run of its packed size.
func pairsIn(s datatype.Stripe, offset, size int, visit func(datatype.Stripe, int)) {
	if s.Size == size && offset%size == 0 {
		visit(s, offset)
		return
	}
	for i := range s.Count {
		for skip := (size - offset%size) % size; skip < s.Size; skip += size {
			visit(datatype.Stripe{Addr: s.Addr.Plus(i*s.Stride + skip), Count: 1, Size: size}, offset+skip)
		}
		offset += s.Size
	}
}

// cut visits a stripe in pieces of at most pieceBytes, which the size of every dense basic type divides.
func cut(s datatype.Stripe, offset int, visit func(datatype.Stripe, int)) {
	if s.Bytes() <= pieceBytes {
		visit(s, offset)
		return
	}
	runs := max(pieceBytes/s.Size, 1)
	for i := 0; i < s.Count; i += runs {
		for done := 0; done < s.Size; done += pieceBytes {
			piece := datatype.Stripe{
				Addr: s.Addr.Plus(i*s.Stride + done), Count: min(runs, s.Count-i), Stride: s.Stride, Size: min(pieceBytes, s.Size-done),
			}
			visit(piece, offset+i*s.Size+done)
		}
	}
}
