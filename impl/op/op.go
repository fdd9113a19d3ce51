// Package op holds MPI's reduction operations and the kernels that apply them.
package op

import (
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// Op is a reduction operation.
type Op struct {
	// Handle is for the binding's use.
	Handle int32
	// Hold, if the binding sets it, keeps the operation usable on t until release
	// is called, even if the program frees both. release may run the program's code.
	Hold func(t *datatype.Type) (release func())

	code     code
	commutes bool
	families datatype.Family // the types a predefined operation is defined on
	name     string
	user     func(in, inout mem.Addr, count int, t *datatype.Type)
}

// code indexes the kernel tables.
type code uint8

const (
	codeMax code = iota
	codeMin
	codeSum
	codeProd
	codeLand
	codeLor
	codeLxor
	codeBand
	codeBor
	codeBxor
	codeMinloc
	codeMaxloc
	numKernelCodes
	codeReplace
	codeNoOp
	codeUser
)

const (
	integers = datatype.FamilyCInteger | datatype.FamilyFortranInteger | datatype.FamilyMultiLanguage
	ordered  = integers | datatype.FamilyFloat
	numbers  = ordered | datatype.FamilyComplex
	truths   = datatype.FamilyCInteger | datatype.FamilyLogical | datatype.FamilyMultiLanguage
	bitSets  = integers | datatype.FamilyByte
)

// The predefined operations.
var (
	Max     = &Op{name: "MPI_MAX", code: codeMax, commutes: true, families: ordered}
	Min     = &Op{name: "MPI_MIN", code: codeMin, commutes: true, families: ordered}
	Sum     = &Op{name: "MPI_SUM", code: codeSum, commutes: true, families: numbers}
	Prod    = &Op{name: "MPI_PROD", code: codeProd, commutes: true, families: numbers}
	Land    = &Op{name: "MPI_LAND", code: codeLand, commutes: true, families: truths}
	Lor     = &Op{name: "MPI_LOR", code: codeLor, commutes: true, families: truths}
	Lxor    = &Op{name: "MPI_LXOR", code: codeLxor, commutes: true, families: truths}
	Band    = &Op{name: "MPI_BAND", code: codeBand, commutes: true, families: bitSets}
	Bor     = &Op{name: "MPI_BOR", code: codeBor, commutes: true, families: bitSets}
	Bxor    = &Op{name: "MPI_BXOR", code: codeBxor, commutes: true, families: bitSets}
	Minloc  = &Op{name: "MPI_MINLOC", code: codeMinloc, commutes: true, families: datatype.FamilyPair}
	Maxloc  = &Op{name: "MPI_MAXLOC", code: codeMaxloc, commutes: true, families: datatype.FamilyPair}
	Replace = &Op{name: "MPI_REPLACE", code: codeReplace}
	NoOp    = &Op{name: "MPI_NO_OP", code: codeNoOp}
)

// Predefined returns every predefined operation.
func Predefined() []*Op {
	return []*Op{Max, Min, Sum, Prod, Land, Band, Lor, Bor, Lxor, Bxor, Minloc, Maxloc, Replace, NoOp}
}

// New returns an operation that calls f to compute inout = in op inout.
func New(f func(in, inout mem.Addr, count int, t *datatype.Type), commutes bool) *Op {
	return &Op{code: codeUser, user: f, commutes: commutes}
}

// Name returns a predefined operation's name in the standard, and "" for any other.
func (o *Op) Name() string { return o.name }

// IsPredefined reports whether the operation is one of the standard's.
func (o *Op) IsPredefined() bool { return o.code != codeUser }

// Commutes reports whether the operands may be swapped.
func (o *Op) Commutes() bool { return o.commutes }

// Check returns an error unless a reduction may apply the operation to t.
func (o *Op) Check(t *datatype.Type) error {
	if o.families&t.Family() != 0 || o.code == codeUser {
		return nil
	}
	return o.refusal(t)
}

func (o *Op) refusal(t *datatype.Type) error {
	switch {
	case o.families == 0:
		return errs.Invalid(errs.Op, "op", o.name, "only one-sided accumulation may use it")
	case !t.IsPredefined():
		return errs.Invalid(errs.Op, "op", o.name,
			"it is not defined on a derived datatype; use a predefined datatype, or an operation from MPI_Op_create")
	}
	return errs.Invalid(errs.Op, "op", o.name, "it is not defined on %v; use another datatype, or an operation from MPI_Op_create", t)
}

// Apply computes inout = in op inout. The type must have passed Check, except
// that Replace and NoOp take any.
func (o *Op) Apply(in, inout mem.Addr, count int, t *datatype.Type) {
	o.Combine(in, inout, inout, count, t)
}

// Combine computes out = left op right, in one pass if the operation is
// predefined. Out may be right, or left if the operation is predefined.
func (o *Op) Combine(left, right, out mem.Addr, count int, t *datatype.Type) {
	switch {
	case count == 0:
	case o.code < numKernelCodes:
		if bytes := count * t.Size(); bytes >= vectorBlock {
			done := combineVectors(o.code, t.Format(), left, right, out, bytes)
			if done == bytes {
				return
			}
			left, right, out, count = left.Plus(done), right.Plus(done), out.Plus(done), count-done/t.Size()
		}
		portable[t.Format()][o.code](left, right, out, count)
	case o.code == codeReplace:
		copyElements(out, left, count, t)
	case o.code == codeNoOp:
		copyElements(out, right, count, t)
	default:
		copyElements(out, right, count, t)
		o.user(left, out, count, t)
	}
}

func copyElements(dst, src mem.Addr, count int, t *datatype.Type) {
	if dst != src {
		datatype.Copy(datatype.Buffer{Addr: dst, Count: count, Type: t}, datatype.Buffer{Addr: src, Count: count, Type: t})
	}
}
