package datatype

import "gompi/impl/errs"

// Contiguous is MPI_Type_contiguous.
func Contiguous(count int, old *Type) (*Type, error) {
	if count < 0 {
		return nil, negative(errs.Count, "count", count)
	}
	var b builder
	if old.size > 0 {
		b.add(0, 1, 0, count, old)
	}
	return b.finish(newRecipe(CombinerContiguous, old, counts(count)))
}

// Vector is MPI_Type_vector: the stride is in extents of old.
func Vector(count, blocklength, stride int, old *Type) (*Type, error) {
	return vector(count, blocklength, stride, old.extent, old,
		newRecipe(CombinerVector, old, counts(count, blocklength, stride)))
}

// Hvector is MPI_Type_create_hvector: the stride is in bytes.
func Hvector(count, blocklength, stride int, old *Type) (*Type, error) {
	return vector(count, blocklength, stride, 1, old,
		newRecipe(CombinerHvector, old, counts(count, blocklength), addresses(stride)))
}

func vector(count, blocklength, stride, unit int, old *Type, r recipe) (*Type, error) {
	switch {
	case count < 0:
		return nil, negative(errs.Count, "count", count)
	case blocklength < 0:
		return nil, negative(errs.Arg, "blocklength", blocklength)
	case count == 1:
		stride = 0 // unused, so it may be too large to scale
	}
	var b builder
	if old.size > 0 && count > 0 {
		b.add(0, count, b.mul(stride, unit), blocklength, old)
	}
	return b.finish(r)
}

// Indexed is MPI_Type_indexed: displacements are in extents of old.
func Indexed(blocklengths, displacements []int, old *Type) (*Type, error) {
	return indexed(blocklengths, displacements, old.extent, old,
		newRecipe(CombinerIndexed, old, counts(len(displacements)), counts(blocklengths...), counts(displacements...)))
}

// Hindexed is MPI_Type_create_hindexed: displacements are in bytes.
func Hindexed(blocklengths, displacements []int, old *Type) (*Type, error) {
	return indexed(blocklengths, displacements, 1, old,
		newRecipe(CombinerHindexed, old, counts(len(displacements)), counts(blocklengths...), addresses(displacements...)))
}

func indexed(blocklengths, displacements []int, unit int, old *Type, r recipe) (*Type, error) {
	if err := checkBlocklengths(blocklengths, len(displacements)); err != nil {
		return nil, err
	}
	var b builder
	for i, disp := range displacements {
		if old.size > 0 && blocklengths[i] > 0 {
			b.add(b.mul(disp, unit), 1, 0, blocklengths[i], old)
		}
	}
	return b.finish(r)
}

// IndexedBlock is MPI_Type_create_indexed_block.
func IndexedBlock(blocklength int, displacements []int, old *Type) (*Type, error) {
	return indexedBlock(blocklength, displacements, old.extent, old,
		newRecipe(CombinerIndexedBlock, old, counts(len(displacements), blocklength), counts(displacements...)))
}

// HindexedBlock is MPI_Type_create_hindexed_block.
func HindexedBlock(blocklength int, displacements []int, old *Type) (*Type, error) {
	return indexedBlock(blocklength, displacements, 1, old,
		newRecipe(CombinerHindexedBlock, old, counts(len(displacements), blocklength), addresses(displacements...)))
}

func indexedBlock(blocklength int, displacements []int, unit int, old *Type, r recipe) (*Type, error) {
	if blocklength < 0 {
		return nil, negative(errs.Arg, "blocklength", blocklength)
	}
	var b builder
	if old.size > 0 {
		for _, disp := range displacements {
			b.add(b.mul(disp, unit), 1, 0, blocklength, old)
		}
	}
	return b.finish(r)
}

// Struct is MPI_Type_create_struct. Entries of type LB or UB set the bounds.
func Struct(blocklengths, displacements []int, types []*Type) (*Type, error) {
	if err := checkBlocklengths(blocklengths, len(displacements)); err != nil {
		return nil, err
	}
	if err := checkLength("array_of_types", len(types), len(displacements)); err != nil {
		return nil, err
	}
	var b builder
	var lower, upper interval
	var previous *Type
	mixed := false
	for i, old := range types {
		switch disp := displacements[i]; old {
		case nil:
			return nil, errs.Invalid(errs.Type, entry("array_of_types", i), "MPI_DATATYPE_NULL", "must be a datatype")
		case LB:
			lower.include(disp, disp)
		case UB:
			upper.include(disp, disp)
		default:
			b.add(disp, 1, 0, blocklengths[i], old)
			mixed, previous = mixed || previous != nil && previous != old, old
		}
	}
	// As in MPICH, a struct without data has no bounds but its markers, and one
	// whose fields all have the same type is not padded.
	if b.size == 0 {
		b = builder{checked: b.checked}
	} else if mixed {
		b.pad()
	}
	if lower.set {
		b.bounds.lo = lower.lo
	}
	if upper.set {
		b.bounds.hi = upper.hi
	}
	r := newRecipe(CombinerStruct, nil, counts(len(types)), counts(blocklengths...), addresses(displacements...))
	r.types = append(r.types, types...)
	return b.finish(r)
}

// Resized is MPI_Type_create_resized.
func Resized(old *Type, lb, extent int) (*Type, error) {
	var b builder
	b.add(0, 1, 0, 1, old)
	b.resize(lb, extent)
	return b.finish(newRecipe(CombinerResized, old, addresses(lb, extent)))
}

// Dup is MPI_Type_dup without the attributes. The copy is committed if old is.
func Dup(old *Type) *Type {
	t := *old
	t.Handle, t.name, t.predefined, t.format, t.family = 0, "", false, FormatNone, 0
	t.recipe = newRecipe(CombinerDup, old)
	return &t
}
