package main

import (
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// emitModule writes what the sources of the mpi module include, and its _fts routines.
func emitModule() files {
	var plain, choice, names, external strings.Builder
	for _, prefix := range []string{"", "P"} {
		for _, f := range spec.Functions() {
			name := prefix + f.Name
			switch {
			case !f.HasFortran || f.Name == "MPI_Sizeof":
			case f.Removed: // old programs pass these integers of either width
				fmt.Fprintf(&plain, "external :: %s\n", name)
			case hasParam(f, "buffer", "bufferptr", "logicalptr"):
				specific := name
				if takesDescriptors(f) {
					specific += "_fts"
				}
				writeInterface(&choice, "", moduleRoutine(f, specific))
				fmt.Fprintf(&names, "use gompi_choice, only: %s => %s\n", name, specific)
				fmt.Fprintf(&external, "external :: %s\n", name)
			case hasParam(f, "baseptr"):
				writeInterface(&plain, name, moduleRoutine(f, name), moduleRoutine(f, name+"_cptr"))
			default:
				writeInterface(&plain, "", moduleRoutine(f, name))
			}
		}
	}
	for _, callback := range predefinedCallbacks() {
		writeInterface(&plain, "", callback)
	}
	notice := "! " + generatedNotice + "\n"
	return files{
		"fortran/modules/mpi_values.inc":          notice + moduleConstants(),
		"fortran/modules/mpi_routines.inc":        notice + plain.String(),
		"fortran/modules/mpi_choice_routines.inc": notice + choice.String(),
		"fortran/modules/mpi_choice_names.inc":    notice + names.String(),
		"fortran/modules/mpi_choice_external.inc": notice + external.String(),
		"fortran/fts_routines.h":                  descriptorRoutines(),
		"fortran/fts_forward.c":                   descriptorForwarders(),
	}
}

func takesDescriptors(f *spec.Function) bool { return hasParam(f, "buffer") && !f.Removed }

func descriptorRoutines() string {
	var b strings.Builder
	b.WriteString(cNotice + "#include \"fts_binding.h\"\n")
	for _, f := range spec.Functions() {
		if !f.HasFortran || !f.HasC || !takesDescriptors(f) {
			continue
		}
		var params, args, addresses, lengths, gaps []string
		for _, p := range f.FortranParams() {
			params, args = append(params, "void *"+p.Name), append(args, p.Name)
			address := p.Name
			switch p.Kind.Name {
			case "buffer":
				address, gaps = "ADDRESS("+p.Name+")", append(gaps, "HAS_GAPS("+p.Name+")")
			case "string":
				lengths = append(lengths, p.Name+"_length")
			}
			addresses = append(addresses, address)
		}
		params = append(params, "void *ierror")
		for _, length := range lengths {
			params = append(params, "fortran_length "+length)
		}
		last := strings.Join(append([]string{"ierror"}, lengths...), ", ")
		family, rest, _ := strings.Cut(f.Name, "_")
		fmt.Fprintf(&b, `
FTS_ROUTINE(%[1]s, %[2]s)
{
    if (%[3]s)
        %[4]s_%[5]s_f08ts(%[6]s, %[8]s);
    else
        %[1]s_mpif(%[7]s, %[8]s);
}
`, strings.ToLower(f.Name), strings.Join(params, ", "), strings.Join(gaps, " || "), family, strings.ToLower(rest),
			strings.Join(args, ", "), strings.Join(addresses, ", "), last)
	}
	return b.String()
}

func descriptorForwarders() string {
	var b strings.Builder
	b.WriteString(cNotice + "#include \"f08_forward.h\"\n")
	for _, r := range f08Procedures() {
		if !r.large && r.keepsBuffer() {
			r.writeForwarder(&b, r.Name+"_fts")
			r.writeForwarder(&b, "P"+r.Name+"_fts")
		}
	}
	return b.String()
}

func hasParam(f *spec.Function, kinds ...string) bool {
	return slices.ContainsFunc(f.FortranParams(), func(p spec.Param) bool { return slices.Contains(kinds, p.Kind.Name) })
}

func moduleConstants() string {
	var b strings.Builder
	for _, section := range constantSections(spec.Constants(), func(c spec.Constant) bool { return c.InFortran }) {
		fmt.Fprintf(&b, "\n! %s\n", section[0].Section)
		for _, c := range section {
			declaration := "integer"
			if c.CType == "MPI_Offset" {
				declaration = "integer(8)"
			}
			fmt.Fprintf(&b, "%s, parameter :: %s = %d\n", declaration, c.Name, c.FortranValue)
		}
	}
	return b.String()
}

// interfaceBody describes one procedure. It has no INTENT, as in the standard's bindings for this module.
type interfaceBody struct {
	name         string
	result       string // the type of a function
	binding      string // what follows the parameters
	params       []string
	declarations []string
}

func (r *interfaceBody) add(fortranType, name, shape string) {
	r.params = append(r.params, name)
	r.declarations = append(r.declarations, fortranType+" :: "+name+shape)
}

func moduleRoutine(f *spec.Function, name string) interfaceBody {
	r, twin := interfaceBody{name: name}, f08Procedure{Function: f}
	if takesDescriptors(f) && twin.keepsBuffer() {
		r.binding = fmt.Sprintf(" &\n      LINKED('%s_cfi')", strings.ToLower(name))
	}
	for _, p := range f.FortranParams() {
		switch {
		case p.Name == "location":
			r.add("ANY_OBJECT, asynchronous, target", p.Name, "(..)")
		case p.Kind.Name == "buffer" && twin.keeps(p):
			r.add("type(*), asynchronous, target", p.Name, "(..)")
		case p.Kind.Name == "buffer":
			r.add("type(*)", p.Name, "(..)")
		case p.Async || p.Kind.Name == "state": // gfortran assumes that only a TARGET is used after the return
			r.add(moduleType(p.Kind)+", target", p.Name, moduleShape(p))
		case p.Kind.Name == "bufferptr":
			r.declarations = append(r.declarations, "!GCC$ ATTRIBUTES NO_ARG_CHECK :: "+p.Name)
			r.add("type(*)", p.Name, "(*)")
		case p.Kind.Name == "logicalptr": // a LOGICAL of any kind
			r.declarations = append(r.declarations, "!GCC$ ATTRIBUTES NO_ARG_CHECK :: "+p.Name)
			r.add("logical", p.Name, "")
		case p.Kind.Name == "baseptr" && strings.HasSuffix(name, "_cptr"):
			r.declarations = slices.Insert(r.declarations, 0, "use, intrinsic :: iso_c_binding, only: c_ptr")
			r.add("type(c_ptr)", p.Name, "")
		default:
			r.add(moduleType(p.Kind), p.Name, moduleShape(p))
		}
	}
	switch {
	case isFortranFunction(f):
		r.result = moduleType(f.Returns)
	case f.Name != "MPI_Pcontrol" && f.Name != "MPI_F_sync_reg":
		r.add("integer", "ierror", "")
	}
	return r
}

func moduleType(kind *spec.Kind) string {
	switch kind.Name {
	case "stream":
		return "integer"
	case "double": // the kind keeps the clocks right under -fdefault-real-8
		return "real(8)"
	case "string", "strings", "stringlists":
		return "character(*)"
	}
	if base, width, ok := strings.Cut(kind.Fortran, "(KIND="); ok {
		return strings.ToLower(base) + "(" + width
	}
	return strings.ToLower(kind.Fortran)
}

func moduleShape(p spec.Param) string {
	switch kind := p.Kind.Name; {
	case kind == "status" && p.Array:
		return "(MPI_STATUS_SIZE, *)"
	case kind == "status":
		return "(MPI_STATUS_SIZE)"
	case kind == "ranges":
		return "(3, *)"
	case kind == "stringlists":
		return "(count, *)"
	case p.Array || kind == "strings":
		return "(*)"
	}
	return ""
}

// predefinedCallbacks describes the routines of fortran/callbacks.h.
func predefinedCallbacks() []interfaceBody {
	const address = "integer(MPI_ADDRESS_KIND)"
	var callbacks []interfaceBody
	for _, c := range []struct{ prefix, old, object, keyval, value string }{
		{"MPI_", "oldcomm", "comm", "keyval", "integer"},
		{"MPI_COMM_", "oldcomm", "comm", "comm_keyval", address},
		{"MPI_TYPE_", "oldtype", "datatype", "type_keyval", address},
		{"MPI_WIN_", "oldwin", "win", "win_keyval", address},
	} {
		ierror := "ierror"
		if c.prefix == "MPI_" {
			ierror = "ierr" // so the standard has it for the copying callbacks of MPI-1
		}
		for _, name := range []string{"DUP_FN", "NULL_COPY_FN"} {
			r := interfaceBody{name: c.prefix + name}
			r.add("integer", c.old, "")
			r.add("integer", c.keyval, "")
			for _, param := range []string{"extra_state", "attribute_val_in", "attribute_val_out"} {
				r.add(c.value, param, "")
			}
			r.add("logical", "flag", "")
			r.add("integer", ierror, "")
			callbacks = append(callbacks, r)
		}
		r := interfaceBody{name: c.prefix + "NULL_DELETE_FN"}
		r.add("integer", c.object, "")
		r.add("integer", c.keyval, "")
		r.add(c.value, "attribute_val", "")
		r.add(c.value, "extra_state", "")
		r.add("integer", "ierror", "")
		callbacks = append(callbacks, r)
	}
	return callbacks
}

// writeInterface writes an interface block, which is generic if it has a name.
func writeInterface(b *strings.Builder, generic string, bodies ...interfaceBody) {
	fmt.Fprintf(b, "\n%s\n", strings.TrimSpace("interface "+generic))
	for _, r := range bodies {
		keyword, declarations := "subroutine", slices.Clone(r.declarations)
		if r.result != "" {
			keyword, declarations = "function", append(declarations, r.result+" :: "+r.name)
		}
		if slices.ContainsFunc(declarations, func(line string) bool { return strings.Contains(line, "(MPI_") }) {
			first := slices.IndexFunc(declarations, func(line string) bool { return !strings.HasPrefix(line, "use") })
			declarations = slices.Insert(declarations, first, "import")
		}
		fmt.Fprintf(b, "  %s%s\n", continued(fmt.Sprintf("%s %s(%s)", keyword, r.name, strings.Join(r.params, ", "))), r.binding)
		for _, line := range declarations {
			fmt.Fprintf(b, "    %s\n", line)
		}
		fmt.Fprintf(b, "  end %s\n", keyword)
	}
	b.WriteString("end interface\n")
}

// continued breaks a statement after commas, since a line may have only 132 characters.
func continued(statement string) string {
	const width = 116
	if len(statement) <= width {
		return statement
	}
	end := strings.LastIndex(statement[:width], ", ") + len(", ")
	return statement[:end] + "&\n      " + continued(statement[end:])
}
