package main

import (
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

// standardByHand lists the functions that capi/stdabi/special.c defines.
var standardByHand = []string{"MPI_Abi_get_version", "MPI_Grequest_start", "MPI_Register_datarep"}

// standardExceptions gives the arguments that are not translated as their kind is. "" leaves one alone.
var standardExceptions = map[string]string{
	"MPI_Abort.errorcode":                       "", // an exit code
	"MPI_Address.location":                      "",
	"MPI_Get_address.location":                  "",
	"MPI_Comm_spawn.array_of_errcodes":          "", // only the engine knows how many there are, so it translates them
	"MPI_Comm_spawn_multiple.array_of_errcodes": "",
	"MPI_File_set_view.disp":                    "displacement",
}

// translationOf returns the KIND of the native_KIND and standard_KIND that p needs, or "" for none.
func translationOf(f *spec.Function, p spec.Param) string {
	if kind, ok := standardExceptions[f.Name+"."+p.Name]; ok {
		return kind
	}
	kind := p.Kind.Name
	switch {
	case f.Tool && slices.Contains([]string{"bind", "scope", "var_class", "verbosity"}, p.Name):
		return p.Name
	case strings.HasPrefix(f.Name, "MPI_Status_") && slices.Contains([]string{"rank", "tag", "errorcode"}, kind):
		return "" // see lend_status
	case p.Kind.Handle, slices.Contains([]string{"buffer", "errorcode", "pvar", "status", "weight"}, kind),
		slices.ContainsFunc(valueSets, func(s valueSet) bool { return s.kind == kind }):
		return kind
	}
	return ""
}

// translatedCall collects the statements around one call of libgompi. The
// native form of an argument x is the variable x_.
type translatedCall struct {
	f                        *spec.Function
	large                    bool
	before, arguments, after []string
}

func standardWrappers() string {
	var b strings.Builder
	b.WriteString(cNotice + "#include \"translate.h\"\n")
	for _, f := range spec.StandardFunctions() {
		for _, large := range f.Widths() {
			if !slices.Contains(standardByHand, f.Name) {
				fmt.Fprintf(&b, "\n%s\n{\n    %s\n}\nPROFILED(%s);\n",
					standardSignature(f, "P", large), strings.Join(standardBody(f, large), "\n    "), f.CName(large))
			}
		}
	}
	return b.String()
}

func standardBody(f *spec.Function, large bool) []string {
	if convertsInteger(f) {
		return []string{fmt.Sprintf("return (%s)(intptr_t)%s;", f.CReturn(), f.Params[0].Name)}
	}
	c := translatedCall{f: f, large: large}
	for _, p := range f.CParams(large) {
		c.add(p)
	}
	if hook := standardHook(f, large); hook != "" {
		c.after = append(c.after, "if (code == MPI_SUCCESS)", "    "+hook+";")
	}
	call := fmt.Sprintf("native.%s(%s)", nativeField(f, large), strings.Join(c.arguments, ", "))
	if f.Returns != nil {
		return []string{"return " + call + ";"}
	}
	end := "return conclude(code);"
	if strings.HasSuffix(f.Name, "_call_errhandler") { // calls the handler even though it succeeds
		end = "return call_due_handler(code);"
	}
	if !slices.ContainsFunc(c.before, func(line string) bool { return strings.HasPrefix(line, "ARRAY(") }) {
		return slices.Concat(c.before, []string{"int code = " + call + ";"}, c.after, []string{end})
	}
	// The block frees the arrays first, since an error handler need not return.
	body := []string{"int code;", "{"}
	for _, line := range slices.Concat(c.before, []string{"code = " + call + ";"}, c.after) {
		body = append(body, "    "+line)
	}
	return append(body, "}", end)
}

// standardHook returns the call of special.c, if any, that completes a function's success.
func standardHook(f *spec.Function, large bool) string {
	if f.Name == "MPI_Type_get_contents" {
		return "translate_contents(native_datatype(datatype), array_of_integers)"
	}
	for i, p := range f.Params {
		switch {
		case p.Callback != "" && !f.Tool: // no event ever happens, so the tool interface calls nothing back
			made := f.Params[slices.IndexFunc(f.Params, func(p spec.Param) bool { return p.Dir == spec.Out })]
			return fmt.Sprintf("relay_%s(%s_)", strings.TrimSuffix(p.CType(large), " *"), made.Name)
		case p.Dir == spec.Out && strings.HasPrefix(p.Kind.Name, "attribute"):
			return fmt.Sprintf("translate_attribute(%s, %s, *flag)", f.Params[i-1].Name, p.Name)
		case p.Kind.Name == "bufferptr":
			return fmt.Sprintf("translate_detached(%s)", p.Name)
		}
	}
	return ""
}

func (c *translatedCall) add(p spec.Param) {
	kind := translationOf(c.f, p)
	// In these templates $ is the argument, KIND its translation, TYPE its native type and LENGTH its length.
	var before, argument, after string
	length := ""
	switch {
	case p.Kind.Name == "varargs":
		return
	case kind == "":
		argument = "$"
	case kind == "weight" || !p.Indirect():
		argument = "native_KIND($)"
	case p.Array && c.f.Tool:
		before, argument = "(void)$; /* there are no events to describe */", "NULL"
	case p.Array:
		length = c.lengthOf(p)
		before, argument, after = arrayTemplates(p)
	case kind == "status" && p.Dir == spec.Out:
		before, argument = "struct native_status $_ = UNSET_STATUS;", "$ ? &$_ : IGNORED_STATUS"
		after = "if ($)\n    store_status($, &$_);"
	case kind == "status":
		before, argument = "struct native_status $_;", "lend_status(&$_, $)"
		if p.Dir == spec.InOut {
			after = "if ($)\n    take_back_status($, &$_);"
		}
	case p.Dir == spec.Out:
		before, argument, after = "TYPE $_ = UNSET;", "$ ? &$_ : NULL", "if ($_ != UNSET)\n    *$ = standard_KIND($_);"
	case p.Dir == spec.InOut:
		before, argument = "const TYPE $_given = $ ? native_KIND(*$) : 0;\nTYPE $_ = $_given;", "$ ? &$_ : NULL"
		after = "if ($_ != $_given)\n    *$ = standard_KIND($_);"
	default:
		before, argument = "TYPE $_ = $ ? native_KIND(*$) : 0;", "$ ? &$_ : NULL"
	}
	fill := strings.NewReplacer("$", p.Name, "KIND", kind, "TYPE", nativeType(p.Kind), "LENGTH", length)
	c.arguments = append(c.arguments, fill.Replace(argument))
	if before != "" {
		c.before = append(c.before, strings.Split(fill.Replace(before), "\n")...)
	}
	if after != "" {
		c.after = append(c.after, strings.Split(fill.Replace(after), "\n")...)
	}
}

func arrayTemplates(p spec.Param) (before, argument, after string) {
	const declare, each = "ARRAY(TYPE, $, LENGTH);\n", "for (MPI_Count i = 0; i < $_length; i++)\n    "
	switch {
	case p.Kind.Name == "status":
		return declare + each + "$_[i] = UNSET_STATUS;", "$ ? $_ : IGNORED_STATUS", each + "store_status(&$[i], &$_[i]);"
	case p.Dir == spec.Out:
		return declare + each + "$_[i] = UNSET;", "$_", each + "if ($_[i] != UNSET)\n        $[i] = standard_KIND($_[i]);"
	case p.Dir == spec.InOut:
		after = each + "$[i] = standard_KIND($_[i]);"
	}
	return declare + each + "$_[i] = native_KIND($[i]);", "$_", after
}

// lengthOf returns a C expression for the number of elements that the engine may use.
func (c *translatedCall) lengthOf(p spec.Param) string {
	named := func(name string) spec.Param {
		return c.f.Params[slices.IndexFunc(c.f.Params, func(p spec.Param) bool { return p.Name == name })]
	}
	if function, list, ok := strings.Cut(strings.TrimSuffix(p.LengthGo, ")"), "("); ok {
		var arguments []string
		for name := range strings.SplitSeq(list, ",") {
			if arguments = append(arguments, name); named(name).Array {
				arguments = append(arguments, named(name).Length)
			}
		}
		return fmt.Sprintf("length_%s(%s)", function, strings.Join(arguments, ", "))
	}
	switch {
	case named(p.Length).Dir == spec.Out:
		return "incount"
	case p.RootOnly:
		return "is_root(comm, root) ? " + p.Length + " : 0"
	}
	return p.Length
}
