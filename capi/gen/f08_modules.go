package main

import (
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// The modules have MPICH's names, because gfortran puts those into the symbols
// that programs refer to. They only declare: fortran/f08_symbols.c defines.

var f08HandleTypes = []string{
	"MPI_Comm", "MPI_Datatype", "MPI_Errhandler", "MPI_File", "MPI_Group", "MPI_Info",
	"MPI_Message", "MPI_Op", "MPI_Request", "MPI_Session", "MPI_Win", "MPIX_Stream",
}

const fortranNotice = "! " + generatedNotice + "\n\n"

func emitF08Modules() files {
	return files{
		"fortran/modules/mpi_f08_types.f90":             f08TypesModule(),
		"fortran/modules/mpi_f08_compile_constants.f90": f08ConstantsModule(),
		"fortran/modules/mpi_f08.F90":                   f08Module(),
		"fortran/f08_symbols.h":                         f08Symbols(),
	}
}

func f08TypesModule() string {
	var b strings.Builder
	b.WriteString(fortranNotice + `! The handles and the status, which mpi and mpi_f08 share.
module mpi_f08_types
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private
  public :: operator(==), operator(/=), MPI_Status_f2f08, MPI_Status_f082f, PMPI_Status_f2f08, PMPI_Status_f082f

  type, bind(c), public :: MPI_Status
    integer(c_int) :: count_lo, count_hi_and_cancelled
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type
`)
	for _, name := range f08HandleTypes {
		fmt.Fprintf(&b, "\n  type, bind(c), public :: %s\n    integer(c_int) :: MPI_VAL\n  end type\n", name)
	}
	// As in MPICH, a handle can also be compared with the integer of mpif.h.
	for _, operator := range [][2]string{{"==", "eq"}, {"/=", "neq"}} {
		fmt.Fprintf(&b, "\n  interface operator(%s)\n", operator[0])
		for _, name := range f08HandleTypes {
			handle := "type(" + name + ")"
			for _, form := range [][3]string{{"%s", handle, handle}, {"f08_%s_f", handle, "integer"}, {"f_%s_f08", "integer", handle}} {
				fmt.Fprintf(&b, "    elemental logical module function %s_%s(a, b)\n      %s, intent(in) :: a\n      %s, intent(in) :: b\n    end function\n",
					name, fmt.Sprintf(form[0], operator[1]), form[1], form[2])
			}
		}
		b.WriteString("  end interface\n")
	}
	b.WriteString("\n  interface\n")
	for _, prefix := range []string{"MPI", "PMPI"} {
		fmt.Fprintf(&b, `    module subroutine %[1]s_Status_f2f08(f_status, f08_status, ierror)
      integer, intent(in) :: f_status(5)
      type(MPI_Status), intent(out) :: f08_status
      integer, optional, intent(out) :: ierror
    end subroutine
    module subroutine %[1]s_Status_f082f(f08_status, f_status, ierror)
      type(MPI_Status), intent(in) :: f08_status
      integer, intent(out) :: f_status(5)
      integer, optional, intent(out) :: ierror
    end subroutine
`, prefix)
	}
	return b.String() + "  end interface\nend module\n"
}

func isF08Handle(c spec.Constant) bool {
	return slices.Contains(f08HandleTypes, c.CType) && (c.InFortran || strings.HasPrefix(c.Name, "MPI_"))
}

func f08ConstantsModule() string {
	var b strings.Builder
	b.WriteString(fortranNotice + "module mpi_f08_compile_constants\n  use mpi_f08_types\n  implicit none\n")
	for _, section := range constantSections(spec.Constants(), func(c spec.Constant) bool { return c.InFortran || isF08Handle(c) }) {
		fmt.Fprintf(&b, "\n  ! %s\n", section[0].Section)
		for _, c := range section {
			switch {
			case isF08Handle(c):
				fmt.Fprintf(&b, "  type(%[1]s), parameter :: %[2]s = %[1]s(%[3]d)\n", c.CType, c.Name, c.Value)
			case c.CType == "MPI_Offset":
				fmt.Fprintf(&b, "  integer(8), parameter :: %s = %d\n", c.Name, c.FortranValue)
			default:
				fmt.Fprintf(&b, "  integer, parameter :: %s = %d\n", c.Name, c.FortranValue)
			}
		}
	}
	return b.String() + `
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true.
  logical, parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING = .true.
end module
`
}

func f08Symbols() string {
	var b strings.Builder
	b.WriteString(cNotice + "/* Included by f08_symbols.c. */\n")
	for _, name := range append([]string{"MPI_Status"}, f08HandleTypes...) {
		lower, words := strings.ToLower(name), 1
		if name == "MPI_Status" {
			words = 5
		} else {
			fmt.Fprintf(&b, "COMPARISONS(%s)\n", lower)
		}
		fmt.Fprintf(&b, "DERIVED_TYPE(%s, %d, %d)\n", title(lower), words, gfortranHash("mpi_f08_types_"+title(lower)))
	}
	for _, c := range spec.Constants() {
		if isF08Handle(c) {
			fmt.Fprintf(&b, "HANDLE(%s, %d)\n", strings.ToLower(c.Name), c.Value)
		}
	}
	return b.String()
}

// gfortranHash is the number by which SELECT TYPE knows a type.
func gfortranHash(name string) uint32 {
	var hash uint32
	for _, c := range []byte(name) {
		hash = hash*65599 + uint32(c)
	}
	return hash % 100000000
}

func f08Module() string {
	var b strings.Builder
	b.WriteString(fortranNotice + `! fortran/f08_forward.h says why some interfaces are BIND(C). Older versions get its descriptors wrong.
#if __GNUC__ >= 12
#define LINKED(label) bind(c, name=label)
#else
#define LINKED(label)
#endif

module mpi_f08
#if !defined(__GFORTRAN__) || __GNUC__ < 8
  ! The library knows the symbols and the array descriptors of no other compiler.
  logical, parameter :: mpi_f08_needs_gfortran_8_or_later = .true.
#else
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpi_f08_types
  use mpi_f08_compile_constants
  use mpi_f08_link_constants
  use mpi_f08_callbacks
  implicit none
  private :: c_ptr
`)
	for _, r := range f08Procedures() {
		if r.Extension && !r.Supported {
			continue
		}
		// A generic name cannot tell procedures apart by their callbacks.
		generic := r.CName(r.large && slices.ContainsFunc(r.Params, func(p spec.Param) bool { return p.Twin }))
		fmt.Fprintf(&b, "\n  interface %s\n%s  end interface\n", generic, r.interfaceBody(r.specific()))
		fmt.Fprintf(&b, "  interface P%s\n%s  end interface\n", generic, r.interfaceBody(r.profiling()))
	}
	return b.String() + "#endif\nend module\n"
}

func (r f08Procedure) interfaceBody(name string) string {
	var names, lines []string
	for _, p := range r.CParams(r.large) {
		if !p.COnly {
			names, lines = append(names, p.Name), append(lines, r.declaration(p))
		}
	}
	unit := "subroutine"
	if r.isFunction() {
		unit = "function"
		lines = append(lines, r.typeOf(spec.Param{Kind: r.Returns})+" :: "+name)
	} else {
		names, lines = append(names, "ierror"), append(lines, "integer, optional, intent(out) :: ierror")
	}
	head := fmt.Sprintf("    %s %s(", unit, name)
	for i, name := range names {
		if i > 0 {
			head += ", "
		}
		if len(head)-strings.LastIndex(head, "\n")+len(name) > 120 {
			head += "&\n        "
		}
		head += name
	}
	if r.keepsBuffer() {
		head += fmt.Sprintf(" &\n        ) LINKED('%s_cfi')", strings.ToLower(name))
	} else {
		head += ")"
	}
	return fmt.Sprintf("%s\n      import\n      %s\n    end %s\n", head, strings.Join(lines, "\n      "), unit)
}

func (r f08Procedure) typeOf(p spec.Param) string {
	switch c := p.CType(r.large); {
	case p.Callback != "":
		return "procedure(" + strings.TrimSuffix(c, " *") + ")"
	case p.Kind.Name == "bufferptr", p.Kind.Name == "baseptr":
		return "type(c_ptr)"
	case c == "MPI_Status", slices.Contains(f08HandleTypes, c):
		return "type(" + c + ")"
	case c == "MPI_Count":
		return "integer(MPI_COUNT_KIND)"
	case c == "MPI_Offset":
		return "integer(MPI_OFFSET_KIND)"
	case c == "MPI_Aint", p.Kind.Name == "attribute", p.Kind.Name == "state":
		return "integer(MPI_ADDRESS_KIND)"
	case c == "double":
		return "real(8)" // whatever -fdefault-real-8 does to DOUBLE PRECISION
	case strings.HasPrefix(c, "char"):
		return "character(*)"
	}
	return strings.ToLower(p.Kind.Fortran)
}

func (r f08Procedure) declaration(p spec.Param) string {
	attributes, shape := []string{r.typeOf(p)}, ""
	switch kind := p.Kind.Name; {
	case kind == "buffer":
		shape = "(..)"
		if p.Const && p.Name != "location" || r.Name == "MPI_Sizeof" || r.Name == "MPI_Free_mem" {
			attributes = append(attributes, "intent(in)")
		}
	case p.Callback != "":
	case p.Dir == spec.Out && f08Sentinel(p) != "": // a special argument is never written
	default:
		attributes = append(attributes, "intent("+string(p.Dir)+")")
	}
	switch kind := p.Kind.Name; {
	case kind == "ranges":
		shape = "(3, *)"
	case kind == "stringlists":
		shape = "(count, *)"
	case p.Array, kind == "strings":
		shape = "(*)"
	}
	// Unless a dummy is a TARGET, gfortran assumes that its address is forgotten at the return.
	if r.keeps(p) {
		attributes = append(attributes, "asynchronous", "target")
	} else if p.Kind.Name == "state" && r.Name == "MPI_Grequest_start" {
		attributes = append(attributes, "target")
	}
	return strings.Join(attributes, ", ") + " :: " + p.Name + shape
}
