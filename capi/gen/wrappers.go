package main

import (
	"fmt"
	"slices"
	"strings"

	"gompi/capi/spec"
)

const cNotice = "/* " + generatedNotice + " */\n\n"

// crossing returns the entries that run in Go. The one at index i has the
// function number 2*i, and its large-count twin the next.
func crossing() []*spec.Function {
	return slices.DeleteFunc(spec.Entries(), func(f *spec.Function) bool { return len(f.Go) == 0 })
}

func emitWrappers() files {
	var supported, missing strings.Builder
	const includes = "#include \"functions.h\"\n"
	supported.WriteString(cNotice + includes + "#include \"fortran_support.h\"\n#include \"lane.h\"\n#include \"local.h\"\n")
	missing.WriteString(cNotice + includes + "\n#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n")
	for _, f := range spec.Entries() {
		for _, large := range f.Widths() {
			if f.Supported {
				writeWrapper(&supported, f, large, supportedBody(f, large))
			} else {
				writeWrapper(&missing, f, large, []string{unsupportedBody(f, large)})
			}
		}
	}
	return files{
		"capi/native/functions.h":   functionsHeader(),
		"capi/native/supported.c":   supported.String(),
		"capi/native/unsupported.c": missing.String(),
	}
}

func functionsHeader() string {
	var b strings.Builder
	b.WriteString(cNotice + "#ifndef GOMPI_FUNCTIONS_H\n#define GOMPI_FUNCTIONS_H\n\n#include \"crossing.h\"\n#include \"mpi.h\"\n\n")
	b.WriteString("/* Function numbers for gompi_cross. */\nenum {\n")
	for i, f := range crossing() {
		for twin, large := range f.Widths() {
			fmt.Fprintf(&b, "    GOMPI_CALL_%s = %d,\n", f.CName(large), 2*i+twin)
		}
	}
	b.WriteString("};\n\n")
	for _, f := range crossing() {
		if f.Internal() && !strings.HasPrefix(f.Name, "gompi_fortran_") {
			fmt.Fprintf(&b, "%s;\n", cSignature(f, "", false))
		}
	}
	b.WriteString("\n#endif\n")
	return b.String()
}

func writeWrapper(b *strings.Builder, f *spec.Function, large bool, body []string) {
	prefix := "P"
	if f.Internal() {
		prefix = ""
	}
	fmt.Fprintf(b, "\n%s\n{\n    %s\n}\n", cSignature(f, prefix, large), strings.Join(body, "\n    "))
	if !f.Internal() {
		fmt.Fprintf(b, "extern __typeof__(P%[1]s) %[1]s __attribute__((weak, alias(\"P%[1]s\")));\n", f.CName(large))
	}
}

func supportedBody(f *spec.Function, large bool) []string {
	if len(f.C) > 0 {
		return append(pointerChecks(f, large), f.C...)
	}
	var body, words []string
	for _, p := range f.Params {
		if p.LargeOnly && !large {
			words = append(words, "0")
			continue
		}
		words = append(words, "(gompi_word)"+p.Name)
	}
	if strings.Contains(f.Fast, "&code") {
		body = append(body, "int code = MPI_SUCCESS;", "if ("+f.Fast+")", "    return code;")
	} else if f.Fast != "" {
		body = append(body, "if ("+f.Fast+")", "    return MPI_SUCCESS;")
	}
	if len(words) == 0 {
		return append(body, fmt.Sprintf("return gompi_cross(GOMPI_CALL_%s, 0);", f.CName(large)))
	}
	return append(body,
		fmt.Sprintf("const gompi_word words[] = {%s};", strings.Join(words, ", ")),
		fmt.Sprintf("return gompi_cross(GOMPI_CALL_%s, words);", f.CName(large)))
}

// pointerChecks guards a C body against null pointers and ignored statuses.
func pointerChecks(f *spec.Function, large bool) []string {
	var lines []string
	for _, p := range f.CParams(large) {
		if !p.Indirect() {
			continue
		}
		test := "!" + p.Name
		switch p.Kind.Name {
		case "status":
			test += " || " + p.Name + " == MPI_STATUS_IGNORE"
		case "fstatus":
			test += fmt.Sprintf(" || %[1]s == MPI_F_STATUS_IGNORE || %[1]s == MPI_F_STATUSES_IGNORE", p.Name)
		case "f08status":
			test += fmt.Sprintf(" || %[1]s == MPI_F08_STATUS_IGNORE || %[1]s == MPI_F08_STATUSES_IGNORE", p.Name)
		}
		lines = append(lines, "if ("+test+")",
			fmt.Sprintf("    return gompi_bad_pointer(%q, %q, %s);", f.CName(large), p.Name, p.Name))
	}
	return lines
}

func unsupportedBody(f *spec.Function, large bool) string {
	comm := "MPI_COMM_NULL"
	if i := slices.IndexFunc(f.Params, func(p spec.Param) bool { return p.Kind.Name == "comm" && !p.Indirect() }); i >= 0 {
		comm = f.Params[i].Name
	}
	raise := fmt.Sprintf("gompi_unsupported(%q, %s);", f.CName(large), comm)
	if f.Returns != nil {
		return raise + "\n    return 0;"
	}
	return "return " + raise
}
