package datatype

import "gompi/impl/errs"

// CountOf is MPI_Get_count: how many whole elements a message of the given
// bytes holds, or Undefined if it ends inside one.
func (t *Type) CountOf(bytes int) int {
	switch {
	case bytes == 0:
		return 0
	case t.size == 0 || bytes%t.size != 0:
		return Undefined
	}
	return bytes / t.size
}

// ElementsOf is MPI_Get_elements: how many scalars a message of the given
// bytes holds, or Undefined if it ends inside one. A pair is two scalars.
func (t *Type) ElementsOf(bytes int) int {
	if bytes < 0 || bytes > 0 && t.size == 0 {
		return Undefined
	}
	elements, exact := t.convert(bytes, (*Type).Size, (*Type).scalars)
	if !exact {
		return Undefined
	}
	return elements
}

// BytesOf is the inverse of ElementsOf, for MPI_Status_set_elements.
func (t *Type) BytesOf(elements int) (int, error) {
	switch {
	case elements < 0:
		return 0, negative(errs.Count, "count", elements)
	case t.size == 0:
		return 0, nil
	}
	var c checked
	rest, _ := t.convert(elements%t.elements, (*Type).scalars, (*Type).Size)
	bytes := c.sum(c.mul(elements/t.elements, t.size), rest)
	if c.overflowed {
		return 0, errs.Invalid(errs.Count, "count", elements, "that many elements do not fit in a 64-bit size")
	}
	return bytes, nil
}

func (t *Type) scalars() int { return t.elements }

// convert takes a prefix of t's repeated signature that measures n by from,
// and measures it by to. It is not exact if the prefix ends inside a scalar.
func (t *Type) convert(n int, from, to func(*Type) int) (result int, exact bool) {
	for n > 0 {
		result += n / from(t) * to(t)
		n %= from(t)
		if t.members == nil {
			break
		}
		for _, m := range t.members {
			whole := m.count * from(m.of)
			if n < whole {
				t = m.of
				break
			}
			n -= whole
			result += m.count * to(m.of)
		}
	}
	return result, n == 0
}
