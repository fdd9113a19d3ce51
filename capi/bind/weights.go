package bind

import (
	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// edges joins ranks with the weights that C passed. impl reports missing ones.
func (c *call) edges(ranks []int, weights mem.Addr) impl.Edges {
	e := impl.Edges{Ranks: ranks, Weighted: weights != host.Unweighted}
	if e.Weighted && weights != host.WeightsEmpty && weights != 0 {
		e.Weights = array{c: c, at: weights, width: 4}.ints(len(ranks))
	}
	return e
}

// storeWeights stores the edges' weights, unless there are none or the caller wants none.
func storeWeights(e impl.Edges, at mem.Addr, name string) error {
	switch {
	case len(e.Weights) == 0 || at == host.Unweighted:
	case at == 0 || at == host.WeightsEmpty:
		return errs.Invalid(errs.Arg, name, "NULL or MPI_WEIGHTS_EMPTY", "must have room for %d weights, or be MPI_UNWEIGHTED", len(e.Weights))
	default:
		array{at: at, width: 4}.storeInts(e.Weights)
	}
	return nil
}
