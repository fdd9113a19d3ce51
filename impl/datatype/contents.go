package datatype

import (
	"slices"

	"gompi/impl/errs"
)

// Combiner says which constructor made a type.
type Combiner int

// The combiners, numbered as in mpi.h.
const (
	CombinerNamed         Combiner = 1
	CombinerDup           Combiner = 2
	CombinerContiguous    Combiner = 3
	CombinerVector        Combiner = 4
	CombinerHvector       Combiner = 6
	CombinerIndexed       Combiner = 7
	CombinerHindexed      Combiner = 9
	CombinerIndexedBlock  Combiner = 10
	CombinerStruct        Combiner = 12
	CombinerSubarray      Combiner = 13
	CombinerDarray        Combiner = 14
	CombinerF90Real       Combiner = 15
	CombinerF90Complex    Combiner = 16
	CombinerF90Integer    Combiner = 17
	CombinerResized       Combiner = 18
	CombinerHindexedBlock Combiner = 19
)

// Envelope is the result of MPI_Type_get_envelope: the combiner, and the
// lengths of the arrays in Contents.
type Envelope struct {
	Integers, Addresses, LargeCounts, Types int
	Combiner                                Combiner
}

// Contents is the result of MPI_Type_get_contents: a constructor's arguments.
type Contents struct {
	Integers, Addresses, LargeCounts []int
	Types                            []*Type
}

// A recipe records a constructor call.
type recipe struct {
	combiner  Combiner
	large     bool
	arguments []argument
	types     []*Type
}

// An argument is some numbers of one C type.
type argument struct {
	kind   argumentKind
	values []int
}

type argumentKind uint8

const (
	integerKind argumentKind = iota // always int
	addressKind                     // MPI_Aint, or MPI_Count in a large-count constructor
	countKind                       // int, or MPI_Count in a large-count constructor
)

func integers(values ...int) argument  { return argument{integerKind, slices.Clone(values)} }
func addresses(values ...int) argument { return argument{addressKind, slices.Clone(values)} }
func counts(values ...int) argument    { return argument{countKind, slices.Clone(values)} }

func newRecipe(combiner Combiner, old *Type, arguments ...argument) recipe {
	r := recipe{combiner: combiner, arguments: arguments}
	if old != nil {
		r.types = []*Type{old}
	}
	return r
}

// arrayOf returns which array of Contents an argument belongs in.
func (r *recipe) arrayOf(a argument) argumentKind {
	switch {
	case r.large && a.kind == addressKind:
		return countKind
	case !r.large && a.kind == countKind:
		return integerKind
	}
	return a.kind
}

// MarkLarge records that a large-count (_c) constructor made t, which changes
// how its arguments are reported. Call it straight after the constructor.
func (t *Type) MarkLarge() { t.recipe.large = true }

// Envelope is MPI_Type_get_envelope_c. The int form of that call must refuse
// a type whose LargeCounts is not zero.
func (t *Type) Envelope() Envelope {
	var n [3]int
	for _, a := range t.recipe.arguments {
		n[t.recipe.arrayOf(a)] += len(a.values)
	}
	return Envelope{n[integerKind], n[addressKind], n[countKind], len(t.recipe.types), t.recipe.combiner}
}

// Contents is MPI_Type_get_contents_c. The types are the constructor's own
// arguments; Alias gives copies that can take new handles.
func (t *Type) Contents() (Contents, error) {
	if t.recipe.combiner == CombinerNamed {
		return Contents{}, errs.Invalid(errs.Type, "datatype", t, "a named datatype has no contents")
	}
	var arrays [3][]int
	for _, a := range t.recipe.arguments {
		i := t.recipe.arrayOf(a)
		arrays[i] = append(arrays[i], a.values...)
	}
	return Contents{arrays[integerKind], arrays[addressKind], arrays[countKind], slices.Clone(t.recipe.types)}, nil
}
