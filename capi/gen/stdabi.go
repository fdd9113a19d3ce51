package main

import (
	_ "embed" // for the fixed parts of the header
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

//go:embed mpi_abi.h.in
var standardHeaderFrame string

// standardHandles are the handle types of the standard ABI, without "MPI_".
var standardHandles = []string{
	"Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win",
	"T_cvar_handle", "T_enum", "T_event_instance", "T_event_registration", "T_pvar_handle", "T_pvar_session",
}

// emitStandardABI writes mpi_abi.h and the mechanical parts of libmpi_abi.so.
func emitStandardABI() files {
	return files{
		"include/mpi_abi.h":      standardHeader(),
		"capi/abi/standard.go":   standardPackage(),
		"capi/stdabi/native.h":   nativeHeader(),
		"capi/stdabi/values.h":   valuesHeader(),
		"capi/stdabi/tables.c":   standardTables(),
		"capi/stdabi/wrappers.c": standardWrappers(),
	}
}

func standardHeader() string {
	var handles, enumerations, defines, prototypes strings.Builder
	for _, name := range standardHandles {
		fmt.Fprintf(&handles, "typedef struct MPI_ABI_%s *MPI_%[1]s;\n", name)
	}
	section, enumerators := "", map[string][]string{}
	for _, c := range spec.StandardConstants() {
		if slices.Contains(cEnumerations, c.CType) {
			enumerators[c.CType] = append(enumerators[c.CType], fmt.Sprintf("    %s = %d", c.Name, c.Value))
			continue
		}
		if c.Section != section {
			section = c.Section
			fmt.Fprintf(&defines, "\n/* %s */\n", strings.TrimSuffix(section, " and of the MPICH interface"))
		}
		fmt.Fprintf(&defines, "#define %-32s %s\n", c.Name, cConstantExpression(c.Constant))
	}
	for _, name := range cEnumerations {
		fmt.Fprintf(&enumerations, "typedef enum %s {\n%s\n} %s;\n", name, strings.Join(enumerators[name], ",\n"), name)
	}
	for _, prefix := range []string{"", "P"} {
		for _, f := range spec.StandardFunctions() {
			for _, large := range f.Widths() {
				if !f.Removed {
					fmt.Fprintf(&prototypes, "%s;\n", standardSignature(f, prefix, large))
				}
			}
		}
		prototypes.WriteString("\n")
	}
	return cNotice + strings.NewReplacer(
		"@HANDLES@\n", handles.String(),
		"@ENUMERATIONS@\n", enumerations.String(),
		"@CALLBACKS@\n", standardCallbacks(),
		constantsMarker, defines.String(),
		"@PROTOTYPES@\n", prototypes.String(),
	).Replace(standardHeaderFrame)
}

func standardSignature(f *spec.Function, prefix string, large bool) string {
	list := f.CParamList(large)
	for _, p := range f.Params {
		if p.Kind.Name == "weight" { // gcc would warn about MPI_UNWEIGHTED as an array
			list = strings.Replace(list, " "+p.Name+"[]", " *"+p.Name, 1)
		}
	}
	return fmt.Sprintf("%s %s%s(%s)", f.CReturn(), prefix, f.CName(large), list)
}

// standardCallbacks returns the callback types of mpi.h, which read the same in both ABIs.
func standardCallbacks() string {
	from, to := strings.Index(cHeaderFrame, "/* Attribute callbacks */"), strings.Index(cHeaderFrame, "\n/* Callbacks of MPICH's")
	lines := slices.Collect(strings.Lines(cHeaderFrame[from:to]))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "MPI_Handler_function") }), "")
}

// standardPackage gives the engine the few values that no wrapper can translate for it.
func standardPackage() string {
	names := map[string]string{
		"MPI_ERR_LASTCODE": "StandardLastCode", "MPI_ERR_SPAWN": "StandardErrSpawn", "MPI_MAX_STRINGTAG_LEN": "StandardMaxStringtag",
	}
	var b strings.Builder
	b.WriteString("// " + generatedNotice + "\n\npackage abi\n\n// Values of the standard ABI.\nconst (\n")
	for _, c := range spec.StandardConstants() {
		if name := names[c.Name]; name != "" {
			fmt.Fprintf(&b, "%s = %d // %s\n", name, c.Value, c.Name)
		}
	}
	return b.String() + ")\n"
}

// nativeHeader declares libgompi's constants and functions under names that do not clash with mpi_abi.h.
func nativeHeader() string {
	var b strings.Builder
	b.WriteString(cNotice + "/* libgompi's interface, in MPICH's ABI. */\n#ifndef GOMPI_STDABI_NATIVE_H\n#define GOMPI_STDABI_NATIVE_H\n\n")
	b.WriteString("#include \"mpi_abi.h\"\n\nenum {\n")
	for _, c := range spec.StandardConstants() {
		if c.Shared {
			fmt.Fprintf(&b, "    %s = %d,\n", nativeName(c), c.Native)
		}
	}
	b.WriteString("};\n\nstruct native_status;\n\nstruct native_functions {\n")
	for _, f := range nativeFunctions() {
		for _, large := range f.Widths() {
			fmt.Fprintf(&b, "    %s (*%s)(%s);\n", f.CReturn(), nativeField(f, large), f.CParamList(large))
		}
	}
	return b.String() + `};

#pragma GCC visibility push(hidden)
extern struct native_functions native;
/* The symbol of each function, in order. An empty name ends them. */
extern const char native_symbols[];
#pragma GCC visibility pop

#endif
`
}

func nativeName(c spec.StandardConstant) string {
	return "NATIVE_" + strings.TrimPrefix(c.Name, "MPI_")
}

func nativeField(f *spec.Function, large bool) string {
	_, name, _ := strings.Cut(f.CName(large), "_")
	return name
}

// nativeFunctions returns what libmpi_abi calls in libgompi, with the C types of MPICH's ABI.
func nativeFunctions() []*spec.Function {
	all := slices.DeleteFunc(spec.StandardFunctions(), convertsInteger)
	for _, f := range spec.Entries() {
		if f.Internal() && strings.HasPrefix(f.Name, "MPII_") {
			all = append(all, f)
		}
	}
	for i, f := range all {
		g := *f
		g.Params = slices.Clone(f.Params)
		for j := range g.Params {
			kind := *g.Params[j].Kind
			kind.C = nativeType(&kind)
			g.Params[j].Kind = &kind
		}
		all[i] = &g
	}
	return all
}

func nativeType(k *spec.Kind) string {
	switch {
	case k.Name == "status":
		return "struct native_status"
	case k.Name == "file" || k.Name == "pvar":
		return "intptr_t"
	case k.Handle || slices.Contains(cEnumerations, k.C):
		return "int"
	}
	return k.C
}

// convertsInteger reports whether f is a toint or fromint call, which needs no engine.
func convertsInteger(f *spec.Function) bool {
	return strings.HasSuffix(f.Name, "_toint") || strings.HasSuffix(f.Name, "_fromint")
}

func standardTables() string {
	var b strings.Builder
	b.WriteString(cNotice + "#include \"values.h\"\n\nconst int handle_differences[PREDEFINED_HANDLES] = {\n")
	taken := map[int64]bool{}
	for _, c := range spec.StandardConstants() {
		if slices.Contains(tabulatedHandles, strings.ToLower(strings.TrimPrefix(c.CType, "MPI_"))) && !taken[c.Value] {
			taken[c.Value] = true
			fmt.Fprintf(&b, "    [%#x] = %#[1]x ^ %s,\n", c.Value, nativeName(c))
		}
	}
	b.WriteString("};\n\nconst char native_symbols[] =")
	for _, f := range nativeFunctions() {
		for _, large := range f.Widths() {
			symbol := f.CName(large)
			if !f.Internal() {
				symbol = "P" + symbol
			}
			fmt.Fprintf(&b, "\n    \"%s\\0\"", symbol)
		}
	}
	return b.String() + ";\n"
}
