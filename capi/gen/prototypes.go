package main

import (
	"fmt"
	"strings"

	"gompi/capi/spec"
)

func emitPrototypes() files {
	var b strings.Builder
	fmt.Fprintf(&b, "/* %s */\n\n", generatedNotice)
	b.WriteString("/* MPI's functions. Include mpi.h, not this file. */\n\n#ifndef MPI_PROTO_H_INCLUDED\n#define MPI_PROTO_H_INCLUDED\n")
	for _, prefix := range []string{"", "P"} {
		b.WriteString("\n")
		for _, f := range spec.Functions() {
			for _, large := range f.Widths() {
				fmt.Fprintf(&b, "%s;\n", cSignature(f, prefix, large))
			}
		}
	}
	b.WriteString("\n#endif\n")
	return files{"include/mpi_proto.h": b.String()}
}

func cSignature(f *spec.Function, prefix string, large bool) string {
	name := prefix + f.CName(large)
	if f.Returns != nil && len(f.Params) > 0 {
		name = "(" + name + ")" // mpi.h may define a macro of the same name
	}
	return fmt.Sprintf("%s %s(%s)", f.CReturn(), name, f.CParamList(large))
}
