package datatype

import "gompi/impl/errs"

// Array orders, distributions and the default distribution argument, with the
// values that Contents reports.
const (
	OrderC       = 56
	OrderFortran = 57

	DistributeBlock  = 121
	DistributeCyclic = 122
	DistributeNone   = 123

	DistributeDefaultArg = -49767
)

// selection is the indices taken from one dimension of the given size: count
// blocks that begin at first, period apart, then a shorter one of length rest.
type selection struct {
	size                               int
	first, count, period, length, rest int
}

// Subarray is MPI_Type_create_subarray.
func Subarray(sizes, subsizes, starts []int, order int, old *Type) (*Type, error) {
	ndims := len(sizes)
	for _, err := range []error{
		checkShape(ndims, order),
		checkLength("array_of_subsizes", len(subsizes), ndims),
		checkLength("array_of_starts", len(starts), ndims),
	} {
		if err != nil {
			return nil, err
		}
	}
	dims := make([]selection, ndims)
	for i, size := range sizes {
		switch {
		case size < 1:
			return nil, errs.Invalid(errs.Arg, entry("array_of_sizes", i), size, "must be positive")
		case subsizes[i] < 0 || subsizes[i] > size:
			return nil, errs.Invalid(errs.Arg, entry("array_of_subsizes", i), subsizes[i], "must be from 0 to the array's size, %d", size)
		case starts[i] < 0 || starts[i] > size-subsizes[i]:
			return nil, errs.Invalid(errs.Arg, entry("array_of_starts", i), starts[i],
				"must be from 0 to %d for the subarray to fit", size-subsizes[i])
		}
		dims[i] = selection{size: size, first: starts[i], count: 1, length: subsizes[i]}
	}
	return array(dims, order, old, newRecipe(CombinerSubarray, old,
		integers(ndims), counts(sizes...), counts(subsizes...), counts(starts...), integers(order)))
}

// Darray is MPI_Type_create_darray.
func Darray(size, rank int, gsizes, distribs, dargs, psizes []int, order int, old *Type) (*Type, error) {
	ndims := len(gsizes)
	for _, err := range []error{
		checkShape(ndims, order),
		checkLength("array_of_distribs", len(distribs), ndims),
		checkLength("array_of_dargs", len(dargs), ndims),
		checkLength("array_of_psizes", len(psizes), ndims),
		checkGrid(size, rank, psizes),
	} {
		if err != nil {
			return nil, err
		}
	}
	dims := make([]selection, ndims)
	// The process grid is row-major whatever the array's order.
	for i, remaining := ndims-1, rank; i >= 0; i-- {
		length, err := blockLength(i, gsizes[i], distribs[i], dargs[i], psizes[i])
		if err != nil {
			return nil, err
		}
		dims[i] = deal(gsizes[i], length, psizes[i], remaining%psizes[i])
		remaining /= psizes[i]
	}
	return array(dims, order, old, newRecipe(CombinerDarray, old, integers(size, rank, ndims),
		counts(gsizes...), integers(distribs...), integers(dargs...), integers(psizes...), integers(order)))
}

func checkShape(ndims, order int) error {
	switch {
	case ndims < 1:
		return errs.Invalid(errs.Arg, "ndims", ndims, "must be positive")
	case order != OrderC && order != OrderFortran:
		return errs.Invalid(errs.Arg, "order", order, "must be MPI_ORDER_C or MPI_ORDER_FORTRAN")
	}
	return nil
}

func checkGrid(size, rank int, psizes []int) error {
	switch {
	case size < 1:
		return errs.Invalid(errs.Arg, "size", size, "must be positive")
	case rank < 0 || rank >= size:
		return errs.Invalid(errs.Rank, "rank", rank, "must be from 0 to %d", size-1)
	}
	var c checked
	processes := 1
	for i, n := range psizes {
		if n < 1 {
			return errs.Invalid(errs.Arg, entry("array_of_psizes", i), n, "must be positive")
		}
		processes = c.mul(processes, n)
	}
	if c.overflowed || processes != size {
		return errs.Invalid(errs.Arg, "array_of_psizes", psizes, "its product must equal size, which is %d", size)
	}
	return nil
}

// blockLength returns how many indices of dimension i a process gets at a time.
func blockLength(i, gsize, distrib, darg, psize int) (int, error) {
	if gsize < 1 {
		return 0, errs.Invalid(errs.Arg, entry("array_of_gsizes", i), gsize, "must be positive")
	}
	share := (gsize-1)/psize + 1
	switch distrib {
	case DistributeNone:
		if psize != 1 {
			return 0, errs.Invalid(errs.Arg, entry("array_of_psizes", i), psize, "must be 1 with MPI_DISTRIBUTE_NONE")
		}
		return gsize, nil
	case DistributeBlock:
	case DistributeCyclic:
		share = 1
	default:
		return 0, errs.Invalid(errs.Arg, entry("array_of_distribs", i), distrib,
			"must be MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC or MPI_DISTRIBUTE_NONE")
	}
	switch {
	case darg == DistributeDefaultArg:
		return share, nil
	case darg < share:
		return 0, errs.Invalid(errs.Arg, entry("array_of_dargs", i), darg, "must be at least %d, or MPI_DISTRIBUTE_DFLT_DARG", share)
	}
	return darg, nil
}

// deal hands size indices to the processes in turn, length at a time, and
// returns the share of the process at coord.
func deal(size, length, processes, coord int) selection {
	whole := size / length
	s := selection{size: size, length: length}
	if coord > whole {
		return s
	}
	s.first = coord * length
	s.count = (whole - coord + processes - 1) / processes
	if whole >= processes {
		s.period = processes * length
	}
	if whole%processes == coord {
		s.rest = size % length
	}
	return s
}

// array builds the selected part of an array, fastest dimension first. Each
// stage is resized to a whole row, and is the element type of the next.
func array(dims []selection, order int, old *Type, r recipe) (*Type, error) {
	t := old
	for i := range dims {
		d := dims[i]
		if order == OrderC {
			d = dims[len(dims)-1-i]
		}
		var b builder
		b.resize(0, b.mul(d.size, t.extent))
		row := b.bounds
		b.add(d.first*t.extent, d.count, d.period*t.extent, d.length, t)
		b.add((d.first+d.count*d.period)*t.extent, 1, 0, d.rest, t)
		b.bounds = row
		var err error
		if t, err = b.finish(r); err != nil {
			return nil, err
		}
	}
	if t.size == 0 {
		t.align = 0
	}
	return t, nil
}
