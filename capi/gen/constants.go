package main

import (
	_ "embed" // for the fixed parts of the headers
	"fmt"
	"strings"

	"gompi/capi/spec"
	"gompi/impl/version"
)

var (
	//go:embed mpi.h.in
	cHeaderFrame string
	//go:embed mpif.h.in
	fortranHeaderFrame string
)

// constantsMarker is the line of a header's frame that the constants replace.
const constantsMarker = "@CONSTANTS@\n"

// cEnumerations are the C types whose constants must be enumerators, since C++ converts no int to them.
var cEnumerations = []string{"MPI_T_cb_safety", "MPI_T_source_order"}

// castHandles pairs the prefix of each c2f and f2c macro with its handle type.
var castHandles = [][2]string{
	{"Comm", "MPI_Comm"}, {"Errhandler", "MPI_Errhandler"}, {"Group", "MPI_Group"}, {"Info", "MPI_Info"},
	{"Message", "MPI_Message"}, {"Op", "MPI_Op"}, {"Request", "MPI_Request"}, {"Session", "MPI_Session"},
	{"Type", "MPI_Datatype"}, {"Win", "MPI_Win"},
}

// emitConstants writes the files that derive from the table of constants.
func emitConstants() files {
	return files{"capi/abi/abi.go": abiPackage(), "include/mpi.h": cHeader(), "include/mpif.h": fortranHeader()}
}

func abiPackage() string {
	var b strings.Builder
	b.WriteString("// " + generatedNotice + `

// Package abi holds the constants of mpi.h under their C names.
// Handles are signed as C's int is, so each fits an int32.
package abi

// Named is a predefined handle and its name.
type Named struct {
	Name   string
	Handle int32
}
`)
	constants := spec.Constants()
	for _, section := range constantSections(constants, func(c spec.Constant) bool { return c.CType != "" }) {
		fmt.Fprintf(&b, "\n// %s.\nconst (\n", section[0].Section)
		for _, c := range section {
			literal := fmt.Sprint(c.Value)
			if isBitPattern(c.Value) {
				literal = fmt.Sprintf("%#08x", c.Value)
			}
			fmt.Fprintf(&b, "\t%s = %s\n", c.Name, literal)
		}
		b.WriteString(")\n")
	}
	for _, list := range [][2]string{{"Datatypes", "MPI_Datatype"}, {"Ops", "MPI_Op"}} {
		fmt.Fprintf(&b, "\n// %s lists each predefined %s but the null one. A synonym follows the main name.\n", list[0], list[1])
		fmt.Fprintf(&b, "var %s = []Named{\n", list[0])
		for _, c := range constants {
			if c.CType == list[1] && !strings.HasSuffix(c.Name, "_NULL") {
				fmt.Fprintf(&b, "\t{%q, %s},\n", c.Name, c.Name)
			}
		}
		b.WriteString("}\n")
	}
	return b.String()
}

func cHeader() string {
	var defines, enumerations, casts strings.Builder
	constants := spec.Constants()
	enumerators := map[string][]string{}
	for _, name := range cEnumerations {
		enumerators[name] = nil
	}
	for _, section := range constantSections(constants, func(c spec.Constant) bool { return c.CType != "" }) {
		fmt.Fprintf(&defines, "\n/* %s */\n", section[0].Section)
		for _, c := range section {
			if earlier, ok := enumerators[c.CType]; ok {
				enumerators[c.CType] = append(earlier, fmt.Sprintf("    %s = %d", c.Name, c.Value))
				continue
			}
			fmt.Fprintf(&defines, "#define %-32s %s\n", c.Name, cConstantExpression(c))
		}
	}
	for _, name := range cEnumerations {
		fmt.Fprintf(&enumerations, "typedef enum %s {\n%s\n} %s;\n", name, strings.Join(enumerators[name], ",\n"), name)
	}
	for _, prefix := range []string{"MPI", "PMPI"} {
		for _, h := range castHandles {
			fmt.Fprintf(&casts, "#define %s_%s_c2f(handle) ((MPI_Fint)(handle))\n", prefix, h[0])
			fmt.Fprintf(&casts, "#define %s_%s_f2c(handle) ((%s)(handle))\n", prefix, h[0], h[1])
		}
	}
	return "/* " + generatedNotice + " */\n\n" + strings.NewReplacer(
		constantsMarker, defines.String(),
		"@ENUMERATIONS@\n", enumerations.String(),
		"@GOMPI_VERSION@", version.Gompi,
		"@MPICH_VERSION@", version.MPICH,
		"@CASTS@\n", casts.String(),
	).Replace(cHeaderFrame)
}

// cConstantExpression leaves an int without a cast, so that it works in #if.
func cConstantExpression(c spec.Constant) string {
	literal := fmt.Sprint(c.Value)
	if isBitPattern(c.Value) {
		literal = fmt.Sprintf("0x%08x", uint32(c.Value))
	}
	switch {
	case c.CType != "int":
		return fmt.Sprintf("((%s)%s)", c.CType, literal)
	case c.Value < 0:
		return "(" + literal + ")"
	}
	return literal
}

// isBitPattern reports whether a value has a handle's kind bits, and so reads best in hexadecimal.
func isBitPattern(value int64) bool {
	const lowestKindBit = 1 << 26
	return value >= lowestKindBit || value <= -lowestKindBit
}

func fortranHeader() string {
	var b strings.Builder
	for _, section := range constantSections(spec.Constants(), func(c spec.Constant) bool { return c.InFortran }) {
		fmt.Fprintf(&b, "!\n! %s\n", section[0].Section)
		for _, c := range section {
			declaration := "INTEGER"
			if c.CType == "MPI_Offset" {
				declaration = "INTEGER(KIND=8)"
			}
			fmt.Fprintf(&b, "      %s %s\n      PARAMETER (%s=%d)\n", declaration, c.Name, c.Name, c.FortranValue)
		}
	}
	return "! " + generatedNotice + "\n" + strings.Replace(fortranHeaderFrame, constantsMarker, b.String(), 1)
}

// constantSections groups the wanted constants by section, keeping their order.
func constantSections(constants []spec.Constant, wanted func(spec.Constant) bool) [][]spec.Constant {
	var sections [][]spec.Constant
	for _, c := range constants {
		if !wanted(c) {
			continue
		}
		if len(sections) == 0 || sections[len(sections)-1][0].Section != c.Section {
			sections = append(sections, nil)
		}
		sections[len(sections)-1] = append(sections[len(sections)-1], c)
	}
	return sections
}
