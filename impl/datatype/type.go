// Package datatype describes where a message's bytes lie in memory, and moves
// them between that layout and packed form.
package datatype

// Undefined is MPI_UNDEFINED, as an argument or a result.
const Undefined = -32766

// Type is an MPI datatype. It does not change once committed, and the garbage
// collector frees it.
type Type struct {
	// Handle is for the binding's use.
	Handle int32

	committed  bool
	predefined bool
	oneRun     bool // one element is a single run of bytes
	dense      bool // so is any number of elements
	format     Format
	family     Family

	size           int
	externalSize   int // in external32
	lb, extent     int
	trueLB, trueUB int
	align          int

	one  step // the layout of one element
	many step // the same, shaped so that multiplying its count gives more elements

	elements int      // scalars in one element
	members  []member // the type signature: repeats of this sequence; nil for a scalar
	basic    *Type

	name   string
	recipe recipe
}

// member is a stretch of a type signature.
type member struct {
	count int
	of    *Type
}

// Name returns a predefined type's name in the standard, and "" for any other.
func (t *Type) Name() string { return t.name }

// String names the type for an error message.
func (t *Type) String() string {
	if t.name != "" {
		return t.name
	}
	return "a derived datatype"
}

// Size returns the bytes of data in one element.
func (t *Type) Size() int { return t.size }

// Extent returns the lower bound and the distance between successive elements.
func (t *Type) Extent() (lb, extent int) { return t.lb, t.extent }

// TrueExtent returns where one element's data starts and how far it reaches.
func (t *Type) TrueExtent() (lb, extent int) { return t.trueLB, t.trueUB - t.trueLB }

// Committed reports whether the type may be used to move data.
func (t *Type) Committed() bool { return t.committed }

// Commit allows the type to move data. Its constructor has already compiled
// the layout, from those of its constituents.
func (t *Type) Commit() {
	if !t.committed { // predefined types are shared, so never written
		t.committed = true
	}
}

// IsPredefined reports whether the type is a named one or came from an F90
// constructor. Neither kind may be freed.
func (t *Type) IsPredefined() bool { return t.predefined }

// Dense reports whether any number of elements form one run of bytes, which
// starts at the true lower bound.
func (t *Type) Dense() bool { return t.dense }

// Basic returns the one predefined type that all the data consists of, or nil
// if there are several or none. A pair type counts as one.
func (t *Type) Basic() *Type { return t.basic }

// Format returns how a predefined type's values are encoded.
func (t *Type) Format() Format { return t.format }

// Family returns which reductions a predefined type takes part in.
func (t *Type) Family() Family { return t.family }

// Span returns the memory that the data of count elements touches: it starts
// lb bytes from the buffer's address. A scratch block at p stands in for such
// a buffer under the address p.Plus(-lb).
func (t *Type) Span(count int) (lb, bytes int) {
	if count == 0 || t.size == 0 {
		return 0, 0
	}
	reach := (count - 1) * t.extent
	return t.trueLB + min(reach, 0), t.trueUB - t.trueLB + max(reach, -reach)
}

// Alias returns a type equal to t that can take a handle of its own, as
// MPI_Type_get_contents needs. A predefined type is its own alias.
func (t *Type) Alias() *Type {
	if t.predefined {
		return t
	}
	alias := *t
	alias.Handle = 0
	return &alias
}

// setLayout records the layout of one element. The extent must be final.
func (t *Type) setLayout(one step) {
	t.one = one
	t.many = one.repeatable(t.extent)
	t.oneRun = one.isRun() || t.size == 0
	t.dense = t.oneRun && t.extent == t.size || t.size == 0
}
