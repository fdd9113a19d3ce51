package main

import (
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// handWrittenFortran lists the functions whose mpif.h routine is in fortran/special.h.
var handWrittenFortran = []string{
	"MPI_Attr_get", "MPI_Attr_put", "MPI_Keyval_create",
	"MPI_Grequest_start", "MPI_Register_datarep", "MPIX_Checkpoint_add_callbacks",
	"MPI_Comm_spawn", "MPI_Comm_spawn_multiple",
	"MPI_Comm_create_keyval", "MPI_Comm_get_attr", "MPI_Comm_set_attr",
	"MPI_Type_create_keyval", "MPI_Type_get_attr", "MPI_Type_set_attr",
	"MPI_Win_create_keyval", "MPI_Win_get_attr", "MPI_Win_set_attr",
	"MPI_Info_get", "MPI_Info_get_string", "MPI_Pcontrol", "MPI_Session_get_nth_pset",
}

// sharedCallbacks get the same arguments in Fortran as in C, since their handles are integers in both.
var sharedCallbacks = []string{
	"MPI_User_function", "MPI_Comm_errhandler_function", "MPI_Session_errhandler_function", "MPI_Win_errhandler_function",
	"MPI_File_errhandler_function", // the low half of an MPI_File is its integer
}

// impliedCapacities bounds the output strings that the function table gives no capacity.
var impliedCapacities = map[string]string{"key": "MPI_MAX_INFO_KEY", "datarep": "MPI_MAX_DATAREP_STRING"}

// emitFortranRoutines writes the mpif.h binding of the function table.
func emitFortranRoutines() files {
	var b strings.Builder
	fmt.Fprintf(&b, "/* %s */\n\n/* Included once for each set of names: see binding.h. */\n#include \"binding.h\"\n", generatedNotice)
	for _, f := range spec.Functions() {
		if !f.HasFortran || !f.HasC || slices.Contains(handWrittenFortran, f.Name) {
			continue
		}
		r := newFortranRoutine(f)
		r.write(&b, f.Name)
		// The mpi module has a second routine wherever an address may be a TYPE(C_PTR).
		if slices.ContainsFunc(f.Params, func(p spec.Param) bool { return p.Kind.Name == "baseptr" }) {
			r.write(&b, f.Name+"_cptr")
		}
	}
	return files{"fortran/routines.h": b.String()}
}

// fortranRoutine collects the pieces of one routine, which is a call of the C function.
type fortranRoutine struct {
	function      *spec.Function
	params        []string
	lengths       []string // the hidden parameters of strings
	args          []string
	before, after []string // statements around the call
}

func newFortranRoutine(f *spec.Function) *fortranRoutine {
	r := &fortranRoutine{function: f}
	for _, p := range f.CParams(false) {
		r.add(p)
	}
	if !isFortranFunction(f) {
		r.params = append(r.params, "MPI_Fint *ierror")
	}
	return r
}

// isFortranFunction is false for a subroutine. As in MPICH, an extension that
// returns a value in C is a subroutine that stores it in place of ierror.
func isFortranFunction(f *spec.Function) bool {
	return f.Returns != nil && !f.Extension
}

func (r *fortranRoutine) write(b *strings.Builder, name string) {
	params := strings.Join(slices.Concat(r.params, r.lengths), ", ")
	if params == "" {
		params = "void"
	}
	result, use := "void", "*ierror ="
	if isFortranFunction(r.function) {
		result, use = r.function.CReturn(), "return"
	}
	call := fmt.Sprintf("%s CALL(%s)(%s);", use, r.function.Name, strings.Join(r.args, ", "))
	fmt.Fprintf(b, "\nROUTINE(%s, %s, %s, %s)\n{\n    %s\n}\n", result, strings.ToLower(name), strings.ToUpper(name), params,
		strings.Join(slices.Concat(r.before, []string{call}, r.after), "\n    "))
}

// fortranConversion says how one parameter reaches C. In each field, $ stands for its name.
type fortranConversion struct {
	pointee       string // what Fortran's reference points to
	arg           string
	before, after []string
}

func (r *fortranRoutine) add(p spec.Param) {
	if p.COnly {
		r.args = append(r.args, "0")
		return
	}
	c, ok := convertFortranParam(r.function, p)
	if !ok {
		// The C function only reports that it is unsupported, and reads nothing.
		if r.function.Supported {
			panic(fmt.Sprintf("%s: %s needs a hand-written routine in fortran/special.h", r.function.Name, p.Name))
		}
		c = fortranConversion{pointee: "UNUSED void", arg: "NULL"}
	}
	named := func(text string) string { return strings.ReplaceAll(text, "$", p.Name) }
	r.params = append(r.params, c.pointee+" *"+p.Name)
	r.args = append(r.args, named(c.arg))
	if ok && p.Kind.Name == "string" {
		r.lengths = append(r.lengths, named("fortran_length $_length"))
	} else if strings.HasPrefix(p.Kind.Fortran, "CHARACTER") {
		r.lengths = append(r.lengths, named("UNUSED fortran_length $_length"))
	}
	for _, line := range c.before {
		r.before = append(r.before, named(line))
	}
	for _, line := range c.after {
		r.after = append(r.after, named(line))
	}
}

// convertFortranParam reports false if the parameter means something else in Fortran than in C.
func convertFortranParam(f *spec.Function, p spec.Param) (fortranConversion, bool) {
	switch p.Kind.Name {
	case "attribute", "attribute1", "state", "state1", "strings", "stringlists":
		return fortranConversion{}, false
	case "func":
		return fortranConversion{pointee: "gompi_fortran_procedure", arg: "(" + p.CType(false) + ")$"},
			slices.Contains(sharedCallbacks, p.Callback)
	case "string":
		return convertFortranString(f, p)
	case "buffer":
		if strings.Contains(f.Name, "attach") && strings.Contains(strings.ToLower(f.Name), "buffer") {
			return fortranConversion{pointee: "void", arg: "c_attached_buffer($)"}, true
		}
		return fortranConversion{pointee: "void", arg: "c_buffer($)"}, true
	case "bufferptr": // Fortran passes the buffer itself, which must not be overwritten with its address
		return fortranConversion{pointee: "UNUSED void", arg: "&c_$", before: []string{"void *c_$;"}}, true
	case "baseptr", "logicalptr":
		return fortranConversion{pointee: "void", arg: "$"}, true
	}
	return convertFortranInteger(f, p), true
}

func convertFortranString(f *spec.Function, p spec.Param) (fortranConversion, bool) {
	c := fortranConversion{pointee: "char", arg: "c_$"}
	if p.Dir == spec.In {
		leading := "KEEP_LEADING_BLANKS"
		if f.Chapter == "info" || f.Chapter == "processes" {
			leading = "STRIP_LEADING_BLANKS"
		}
		c.before = []string{"char *c_$ = gompi_fortran_read_string($, $_length, " + leading + ");"}
		c.after = []string{"free(c_$);"}
		return c, true
	}
	capacity := p.Length
	if capacity == "" {
		capacity = impliedCapacities[p.Name]
	}
	c.before = []string{"char c_$[" + capacity + ` + 1] = "";`}
	c.after = []string{"if (*ierror == MPI_SUCCESS)", "    gompi_fortran_write_string($, $_length, c_$);"}
	return c, strings.HasPrefix(capacity, "MPI_MAX_")
}

func convertFortranInteger(f *spec.Function, p spec.Param) fortranConversion {
	c := fortranConversion{pointee: "MPI_Fint", arg: "*$"}
	if p.Indirect() {
		c.arg = "$"
	}
	switch kind := p.Kind.Name; {
	case kind == "status":
		c.arg = "c_status($)"
	case kind == "weight":
		c.arg = "c_weights($)"
	case kind == "errorcode" && p.Array:
		c.arg = "c_errcodes($)"
	case kind == "ranges":
		c.arg = "(int (*)[3])$"
	case kind == "index" && p.Array: // a call may fail before it writes its results, or after
		c.before, c.after = []string{"*outcount = MPI_UNDEFINED;"}, []string{"count_from_one($, *outcount);"}
	case kind == "index":
		c.before, c.after = []string{"*$ = MPI_UNDEFINED;"}, []string{"count_from_one($, 1);"}
	case kind == "file":
		return convertFortranFile(p)
	case p.Kind.C == "MPI_Aint" && f.Removed:
		return convertFortranNarrowAddress(f, p)
	case p.Kind.C != "int" && !p.Kind.Handle:
		c.pointee = p.Kind.C
	}
	return c
}

func convertFortranFile(p spec.Param) fortranConversion {
	if p.Dir == spec.In {
		return fortranConversion{pointee: "MPI_Fint", arg: "c_file(*$)"}
	}
	initial := "MPI_FILE_NULL"
	if p.Dir == spec.InOut {
		initial = "c_file(*$)"
	}
	return fortranConversion{
		pointee: "MPI_Fint", arg: "&c_$",
		before: []string{"MPI_File c_$ = " + initial + ";"},
		after:  []string{"*$ = fortran_file(c_$);"},
	}
}

// convertFortranNarrowAddress serves the MPI-1 routines, where Fortran has an INTEGER for C's MPI_Aint.
func convertFortranNarrowAddress(f *spec.Function, p spec.Param) fortranConversion {
	c := fortranConversion{pointee: "MPI_Fint", arg: "*$"}
	switch {
	case p.Array:
		c.arg = "c_$"
		c.before = []string{"MPI_Aint *c_$ = gompi_fortran_widen($, *" + p.Length + ");"}
		c.after = []string{"free(c_$);"}
	case p.Dir == spec.Out:
		c.arg = "&c_$"
		c.before = []string{"MPI_Aint c_$ = 0;"}
		c.after = []string{"if (*ierror == MPI_SUCCESS)", fmt.Sprintf(`    *ierror = gompi_fortran_narrow($, c_$, %q, "$");`, f.Name)}
	}
	return c
}
