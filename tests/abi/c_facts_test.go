package abi

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// facts describes a header as a compiler sees it. A key is a category and a
// name, such as "constant MPI_ANY_TAG".
type facts map[string]string

var (
	macroLine    = regexp.MustCompile(`(?m)^#define (P?MPI\w*|ROMIO_VERSION)(\(| )(.*)$`)
	functionLine = regexp.MustCompile(`(?m)extern [^(\n]*\b(P?MPI\w+) \(`)
	variableLine = regexp.MustCompile(`extern [^;(]*\b(MPI_\w+) *;`)
	enumBody     = regexp.MustCompile(`\benum\b[^{;()]*\{([^}]*)\}`)
	enumerator   = regexp.MustCompile(`(?:^|,)\s*(MPI\w+)`)

	// internalName matches what MPICH's headers hold for MPICH's own use: include guards and
	// attributes, ROMIO's configuration, and private types.
	internalName = regexp.MustCompile(`^(P?MPIO_|MPIR_T_|MPIR_Win_|MPIR_Topo_|MPIIMPL_|MPIU_|MPICH_ATTR_|MPICH_API_)|_INCLUDED$|^MPI_FILE_DEFINED$|^MPI_H_ABI$`)
)

// cFacts returns the constants, macros, types, variables and prototypes of mpi.h.
func cFacts(t *testing.T, mpi install) facts {
	t.Helper()
	found := facts{}
	source := writeTemp(t, "header.c", "#include <mpi.h>\n")
	expanded := run(t, "gcc", "-I", mpi.include, "-E", "-P", source)
	run(t, "gcc", "-I", mpi.include, "-fsyntax-only", "-aux-info", source+".aux", source)

	var declarations, statements strings.Builder
	declared := map[string]bool{}
	probeType := func(category, name string) bool {
		if internalName.MatchString(name) || declared[name] {
			return false
		}
		declared[name] = true
		fmt.Fprintf(&declarations, "__typeof__(%s) *probe_%s_%[1]s;\n", name, category)
		return true
	}
	probeConstant := func(name string) {
		if probeType("constant", name) {
			fmt.Fprintf(&statements, "show(%q, (long long)(%[1]s));\n", name)
		}
	}
	for _, m := range macroLine.FindAllStringSubmatch(run(t, "gcc", "-I", mpi.include, "-E", "-dM", source), -1) {
		switch name := m[1]; {
		case internalName.MatchString(name):
		case m[2] == "(":
			found["macro "+name] = "defined"
		case strings.HasPrefix(m[3], `"`):
			found["constant "+name] = m[3]
		default:
			probeConstant(name)
		}
	}
	for _, body := range enumBody.FindAllStringSubmatch(expanded, -1) {
		if strings.Contains(body[1], "MPI_WAIT_T") {
			continue // numbers the functions for QMPI, MPICH's experimental tool interface
		}
		for _, m := range enumerator.FindAllStringSubmatch(body[1], -1) {
			probeConstant(m[1])
		}
	}
	for _, m := range functionLine.FindAllStringSubmatch(readFile(t, source+".aux"), -1) {
		probeType("function", m[1])
	}
	for _, m := range variableLine.FindAllStringSubmatch(expanded, -1) {
		probeType("variable", m[1])
	}

	probe := writeTemp(t, "probe.c", fmt.Sprintf(cProbe, &declarations, &statements))
	run(t, "gcc", "-I", mpi.include, "-g", "-fno-eliminate-unused-debug-types", "-o", probe+".exe", probe)
	addTypes(t, found, probe+".exe")
	for line := range strings.Lines(run(t, probe+".exe")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		found["constant "+name] = fmt.Sprintf("(%s)%s", found["constant "+name], value)
	}
	return found
}

const cProbe = `#include <stdio.h>
#include <mpi.h>
int MPIR_Dup_fn(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag) { return 0; }
static void show(const char *name, long long value) {
    if (value == (long long)MPIR_Dup_fn) printf("%%s MPIR_Dup_fn\n", name);
    else printf("%%s %%lld\n", name, value);
}
%s
int main(void) {
%s
return 0;
}
`

// addTypes reads the header's typedefs and the type of each probe from the debugging information.
func addTypes(t *testing.T, found facts, program string) {
	t.Helper()
	data, err := openELF(t, program).DWARF()
	if err != nil {
		t.Fatal(err)
	}
	for reader := data.Reader(); ; {
		entry, err := reader.Next()
		if err != nil {
			t.Fatal(err)
		}
		if entry == nil {
			return
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		probe, isProbe := strings.CutPrefix(name, "probe_")
		if !isProbe && (entry.Tag != dwarf.TagTypedef || !strings.HasPrefix(name, "MPI") || internalName.MatchString(name)) {
			continue
		}
		typ, err := data.Type(entry.Val(dwarf.AttrType).(dwarf.Offset))
		if err != nil {
			t.Fatal(err)
		}
		if isProbe {
			found[strings.Replace(probe, "_", " ", 1)] = spell(typ.(*dwarf.PtrType).Type)
		} else {
			found["type "+name] = layout(typ)
		}
	}
}

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// layout is spell with the size, and a structure's fields and their offsets.
func layout(typ dwarf.Type) string {
	text := spell(typ)
	if integer, ok := typ.(*dwarf.IntType); ok {
		text = integer.Name // C++ tells long from long long in its symbols
	}
	if record, ok := typ.(*dwarf.StructType); ok {
		for _, field := range record.Field {
			text += fmt.Sprintf(", %s %s at %d", spell(field.Type), field.Name, field.ByteOffset)
		}
	}
	if size := typ.Size(); size > 0 {
		text += fmt.Sprintf(", %d bytes", size)
	}
	return text
}

// spell writes a type without its typedefs, which do not reach a binary.
func spell(typ dwarf.Type) string {
	switch typ := typ.(type) {
	case nil:
		return "void"
	case *dwarf.TypedefType:
		return spell(typ.Type)
	case *dwarf.QualType:
		return spell(typ.Type) + " " + typ.Qual
	case *dwarf.PtrType:
		return spell(typ.Type) + "*"
	case *dwarf.ArrayType:
		return fmt.Sprintf("%s[%d]", spell(typ.Type), typ.Count)
	case *dwarf.StructType:
		return strings.TrimSpace("struct " + typ.StructName)
	case *dwarf.IntType:
		return fmt.Sprint("int", 8*typ.Size())
	case *dwarf.EnumType:
		return "enum " + typ.EnumName
	case *dwarf.FuncType:
		var params []string
		for _, param := range typ.ParamType {
			params = append(params, strings.TrimSuffix(spell(param), " const"))
		}
		return spell(typ.ReturnType) + "(" + strings.Join(params, ", ") + ")"
	}
	return typ.String()
}
