package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// f08Procedure is one specific procedure of the mpi_f08 module.
type f08Procedure struct {
	*spec.Function
	large bool
}

// f08Procedures lists them all. The two of a function are adjacent.
func f08Procedures() (all []f08Procedure) {
	for _, f := range spec.Functions() {
		deprecated := strings.HasPrefix(f.Name, "MPI_Attr_") || strings.HasPrefix(f.Name, "MPI_Keyval_")
		if !f.HasFortran || f.Removed || deprecated {
			continue
		}
		all = append(all, f08Procedure{f, false})
		// A twin that only turns addresses into counts has the same kinds in Fortran.
		if f.HasLarge && slices.ContainsFunc(f.Params, func(p spec.Param) bool { return p.Twin || p.Kind.C == "int" && p.Kind.LargeC != "" }) {
			all = append(all, f08Procedure{f, true})
		}
	}
	return all
}

func (r f08Procedure) param(name string) (spec.Param, bool) {
	i := slices.IndexFunc(r.Params, func(p spec.Param) bool { return p.Name == name })
	if i < 0 {
		return spec.Param{}, false
	}
	return r.Params[i], true
}

func (r f08Procedure) has(name string) bool {
	_, ok := r.param(name)
	return ok
}

func (r f08Procedure) isFunction() bool {
	return r.Returns != nil && (!r.Extension || r.Returns.Name == "logical")
}

// suffix follows the function's name in the procedure's.
func (r f08Procedure) suffix() string {
	if slices.ContainsFunc(r.Params, func(p spec.Param) bool { return p.Kind.Name == "buffer" }) {
		return "_f08ts"
	}
	return "_f08"
}

func (r f08Procedure) specific() string { return r.CName(r.large) + r.suffix() }

// f08Sentinel names the function that turns a kind's special arguments into those of mpif.h.
func f08Sentinel(p spec.Param) string {
	if p.Kind.Name == "errorcode" && !p.Array || p.COnly {
		return ""
	}
	if strings.HasPrefix(p.Callback, "MPI_Datarep_conversion") {
		return "mpif_conversion"
	}
	return map[string]string{
		"status": "mpif_status", "weight": "mpif_weights", "errorcode": "mpif_errcodes",
		"strings": "mpif_arguments", "stringlists": "mpif_arguments",
	}[p.Kind.Name]
}

// emitF08Routines writes the procedures that the mpi_f08 module declares.
func emitF08Routines() files {
	var b strings.Builder
	fmt.Fprintf(&b, "/* %s */\n\n/* Included once for each set of names: see f08_binding.h. */\n#include \"f08_binding.h\"\n", generatedNotice)
	for _, r := range f08Procedures() {
		if r.HasC {
			r.writeRoutine(&b)
		}
	}
	return files{"fortran/f08_routines.h": b.String(), "fortran/f08_forward.c": f08Forwarders()}
}

// keepsBuffer reports whether the call uses a buffer after the return, which makes its interface BIND(C).
// MPI_Get_address must not be so: gfortran cannot pass it a CLASS variable then.
func (r f08Procedure) keepsBuffer() bool {
	return r.HasC && r.Supported && !r.has("location") &&
		slices.ContainsFunc(r.Params, func(p spec.Param) bool { return p.Kind.Name == "buffer" && r.keeps(p) })
}

func (r f08Procedure) keeps(p spec.Param) bool {
	return p.Async || p.Kind.Name == "buffer" && r.has("partitions")
}

// profiling returns the name of the procedure's twin, as MPICH spells it.
func (r f08Procedure) profiling() string { return "P" + strings.Replace(r.specific(), "_", "R_", 1) }

func f08Forwarders() string {
	var b strings.Builder
	b.WriteString(cNotice + "#include \"f08_forward.h\"\n")
	for _, r := range f08Procedures() {
		if r.keepsBuffer() {
			r.writeForwarder(&b, r.specific())
			r.writeForwarder(&b, r.profiling())
		}
	}
	return b.String()
}

func (r f08Procedure) writeForwarder(b *strings.Builder, procedure string) {
	var names, lengths []string
	var body strings.Builder
	for _, p := range r.CParams(r.large) {
		if names = append(names, p.Name); p.Kind.Name == "buffer" {
			fmt.Fprintf(&body, "    CHOICE(%s);\n", p.Name)
		} else if p.Kind.Name == "string" {
			fmt.Fprintf(&body, "    TEXT(%s);\n", p.Name)
			lengths = append(lengths, p.Name+"_length")
		}
	}
	if names = append(names, "ierror"); lengths != nil {
		params := "void *" + strings.Join(names, ", void *")
		fmt.Fprintf(b, "\nvoid %[1]s_(%[2]s, size_t %[3]s);\nvoid %[1]s_cfi(%[2]s)\n{\n%[4]s    %[1]s_(%[5]s);\n}\n", strings.ToLower(procedure),
			params, strings.Join(lengths, ", size_t "), body.String(), strings.Join(append(names, lengths...), ", "))
		return
	}
	fmt.Fprintf(b, "\nFORWARD(%[1]s_, void *%[2]s)\n{\n%[3]s    %[1]s_(%[4]s);\n}\n",
		strings.ToLower(procedure), strings.Join(names, ", void *"), body.String(), strings.Join(names, ", "))
}

func (r f08Procedure) writeRoutine(b *strings.Builder) {
	var params, body []string
	result := "void"
	if r.isFunction() {
		result = r.CReturn()
	} else {
		body = []string{"DEFAULT_IERROR;"}
	}
	for _, p := range r.CParams(r.large) {
		if translate := f08Sentinel(p); translate != "" {
			body = append(body, fmt.Sprintf("%[1]s = %[2]s(%[1]s);", p.Name, translate))
		}
	}
	if slices.Contains(handWrittenFortran, r.Name) && r.Name != "MPI_Pcontrol" {
		params, body = r.forwarded(body)
	} else {
		params, body = r.converted(body)
	}
	prefix, name, _ := strings.Cut(r.specific(), "_")
	name = strings.ToLower(name)
	fmt.Fprintf(b, "\nF08_ROUTINE(%s, %s, %s, %s)\n{\n    %s\n}\n", result, prefix, name,
		cmp.Or(strings.Join(params, ", "), "void"), strings.Join(body, "\n    "))
	// MPICH 4.0 had other names for these.
	if r.large && !r.Extension {
		fmt.Fprintf(b, "F08_SYNONYM(%s, %s)\n", name, strings.Replace(name, "_c"+r.suffix(), r.suffix()+"_large", 1))
	} else if rest, ok := strings.CutPrefix(name, "remove_error_"); ok {
		fmt.Fprintf(b, "F08_SYNONYM(%s, delete_error_%s)\n", name, rest)
	}
}

// forwarded hands the arguments to the routine of fortran/special.h.
func (r f08Procedure) forwarded(body []string) (params, lines []string) {
	var args, lengths []string
	for _, p := range r.FortranParams() {
		pointee := "void"
		if p.Callback != "" {
			pointee = "gompi_fortran_procedure"
		}
		params, args = append(params, pointee+" *"+p.Name), append(args, p.Name)
		if strings.HasPrefix(p.Kind.Fortran, "CHARACTER") {
			lengths = append(lengths, p.Name+"_length")
		}
	}
	params, args = append(params, "MPI_Fint *ierror"), append(args, "ierror")
	for _, length := range lengths {
		params, args = append(params, "fortran_length "+length), append(args, length)
	}
	return params, append(body, fmt.Sprintf("%s_body(%s);", strings.ToLower(r.Name), strings.Join(args, ", ")))
}

// converted calls the C function, with the conversions of mpif.h wherever those apply.
func (r f08Procedure) converted(body []string) (params, lines []string) {
	c := &fortranRoutine{function: r.Function}
	var views, opens, closes []string
	replaced := map[string]string{}
	for _, p := range r.CParams(r.large) {
		switch {
		case p.Kind.Name == "varargs":
		case p.Kind.Name == "buffer":
			c.params = append(c.params, "struct choice *"+p.Name)
			u, ok := r.sectionUse(p)
			if !ok {
				c.args = append(c.args, "first_element("+p.Name+")")
				continue
			}
			view := "c_" + p.Name
			c.args = append(c.args, view+".address")
			views = append(views, fmt.Sprintf("VIEW(%s, %s, %s);", p.Name, u.count, u.datatype))
			opens = append(opens, fmt.Sprintf("OPEN(%s, %q, %s);", p.Name, r.CName(r.large), strings.Join(u.fields, ", ")))
			closes = append(closes, fmt.Sprintf("CLOSE(%s, %s);", p.Name, map[bool]string{true: "*request", false: "MPI_REQUEST_NULL"}[r.has("request")]))
			if u.retyped {
				replaced["*"+p.Count], replaced["*"+p.Datatype] = view+".count", view+".datatype"
			}
		case p.Kind.Name == "bufferptr":
			c.params, c.args = append(c.params, "void **"+p.Name), append(c.args, p.Name)
			c.after = append(c.after, "if (*ierror == MPI_SUCCESS && *"+p.Name+" == MPI_BUFFER_AUTOMATIC)", "    *"+p.Name+" = &f08_buffer_automatic;")
		case p.Twin && r.large:
			c.params, c.args = append(c.params, "gompi_fortran_procedure *"+p.Name), append(c.args, "("+p.CType(true)+")"+p.Name)
		default:
			kind := *p.Kind
			if r.large {
				kind.C = cmp.Or(kind.LargeC, kind.C)
			}
			p.Kind = &kind
			c.add(p)
		}
	}
	for i, arg := range c.args {
		c.args[i] = cmp.Or(replaced[arg], arg)
	}
	call := fmt.Sprintf("CALL(%s)(%s);", r.CName(r.large), strings.Join(c.args, ", "))
	if r.isFunction() {
		return c.params, []string{"return " + call}
	}
	middle := []string{"*ierror = " + call}
	if len(views) > 0 {
		middle = slices.Concat([]string{"int code = MPI_SUCCESS;"}, views, opens,
			[]string{"if (code == MPI_SUCCESS)", "    code = " + call}, closes, []string{"*ierror = code;"})
	}
	return slices.Concat(c.params, []string{"MPI_Fint *ierror"}, c.lengths), slices.Concat(body, c.before, middle, c.after)
}
