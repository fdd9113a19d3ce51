// Package spec describes MPI's C and Fortran interfaces: every function and
// every constant. Headers, wrappers, glue and bindings are generated from it.
// functions/README.md explains the function table's format.
package spec

import (
	"slices"
	"strings"
)

// Function is one entry of the function table.
type Function struct {
	Name    string // as in C: "MPI_Send"
	Chapter string // the table file's name without its extension
	Params  []Param
	Returns *Kind // nil for an error code

	ReportedAs string // the name in error messages

	Supported  bool // it has a Go or a C body
	Tool       bool // it needs MPI_T_init_thread instead of MPI_Init
	HasC       bool
	HasFortran bool
	HasLarge   bool // it has a large-count twin, Name + "_c"
	Removed    bool // no longer in the standard
	Extension  bool // an MPIX_ function

	AnyTime    bool // it works before MPI_Init and after MPI_Finalize
	Collective bool // impl checks the arguments, as it knows which are significant
	HasForms   bool // its nonblocking and persistent forms are derived from it

	Go   []string // statements that implement it in Go
	C    []string // statements that implement it without crossing into Go
	Fast string   // a C expression to try before crossing
}

// Direction says who writes a parameter.
type Direction string

// The directions of the standard.
const (
	In    Direction = "in"
	Out   Direction = "out"
	InOut Direction = "inout"
)

// Param is a parameter, under its name in the standard.
type Param struct {
	Name string
	Dir  Direction
	Kind *Kind

	// Array is set for arrays. Length is then a parameter's name, or empty when
	// the length depends on an object; LengthGo may say how, in Go. For a string,
	// Length is its capacity.
	Array    bool
	Length   string
	LengthGo string

	Count, Datatype string // for a buffer, the parameters that describe it, if any
	Callback        string // for a function, its C typedef

	Const     bool
	Async     bool // used after the call has returned
	RootOnly  bool
	ByRef     bool // an input that C passes by address
	COnly     bool // absent from Fortran
	LargeOnly bool // present only in the large-count twin
	Twin      bool // a callback whose typedef gains "_c" in the large-count twin
	Nullable  bool // a handle that may be null
	Unchecked bool // a handle that may mean nothing on this rank
}

// Internal reports whether f serves other bindings and is no part of MPI.
func (f *Function) Internal() bool { return f.Chapter == "internal" }

// CName returns the function's C name, or that of its large-count twin.
func (f *Function) CName(large bool) string {
	if large {
		return f.Name + "_c"
	}
	return f.Name
}

// Widths returns the values of large for which the function exists in C.
func (f *Function) Widths() []bool {
	switch {
	case !f.HasC:
		return nil
	case f.HasLarge:
		return []bool{false, true}
	}
	return []bool{false}
}

// CParams returns the parameters of the C function or of its twin.
func (f *Function) CParams(large bool) []Param {
	return slices.DeleteFunc(slices.Clone(f.Params), func(p Param) bool { return p.LargeOnly && !large })
}

// FortranParams returns the parameters of the mpif.h binding, without ierror.
func (f *Function) FortranParams() []Param {
	return slices.DeleteFunc(f.CParams(false), func(p Param) bool { return p.COnly })
}

// CReturn returns the C result type.
func (f *Function) CReturn() string {
	if f.Returns == nil {
		return "int"
	}
	return f.Returns.C
}

// CParamList returns what goes between the parentheses of the C prototype.
func (f *Function) CParamList(large bool) string {
	var list []string
	for _, p := range f.CParams(large) {
		list = append(list, p.CDecl(large))
	}
	if len(list) == 0 {
		return "void"
	}
	return strings.Join(list, ", ")
}

// CType returns the C type of one value of the parameter.
func (p Param) CType(large bool) string {
	switch {
	case p.Callback != "" && p.Twin && large:
		return p.Callback + "_c *"
	case p.Callback != "":
		return p.Callback + " *"
	case large && p.Kind.LargeC != "":
		return p.Kind.LargeC
	}
	return p.Kind.C
}

// Indirect reports whether C passes the address of a value of CType.
func (p Param) Indirect() bool {
	return !p.Kind.Pointer && (p.Array || p.ByRef || p.Dir != In || p.Kind.Record)
}

// CDecl returns the parameter's declaration in C.
func (p Param) CDecl(large bool) string {
	decl := p.CType(large)
	if p.Const {
		decl = "const " + decl
	}
	if !strings.HasSuffix(decl, "*") {
		decl += " "
	}
	switch {
	case p.Kind.Name == "varargs":
		return "..."
	case p.Kind.Name == "ranges":
		return decl + p.Name + "[][3]"
	case p.Array && p.Kind.Name != "status": // gcc would warn about MPI_STATUSES_IGNORE as an array
		return decl + p.Name + "[]"
	case p.Indirect():
		return decl + "*" + p.Name
	}
	return decl + p.Name
}
