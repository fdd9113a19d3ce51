package spec

import (
	_ "embed" // for the table
	"fmt"
	"slices"
	"strings"
)

//go:embed standard.txt
var standardTable string

// StandardConstant is a constant of the standard ABI. Its Value is the one there.
type StandardConstant struct {
	Constant
	// Native is its value in MPICH's ABI, if Shared says that it is a constant there too.
	Native int64
	Shared bool
}

// StandardConstants returns every constant of mpi_abi.h, in the order of the header.
// It panics if the embedded table is malformed.
func StandardConstants() []StandardConstant {
	native := map[string]Constant{}
	for _, c := range Constants() {
		native[c.Name] = c
	}
	var constants []StandardConstant
	for line := range strings.Lines(standardTable) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "//" {
			continue
		}
		twin, shared := native[fields[0]]
		if shared && len(fields) != 2 || !shared && len(fields) != 3 {
			panic(fmt.Sprintf("standard.txt: %q: want a value, and a type only if constants.txt lacks the name", line))
		}
		value, err := parseConstantValue(fields[1])
		if err != nil {
			panic(fmt.Sprintf("standard.txt: %q: %v", line, err))
		}
		c := Constant{Name: fields[0], Section: twin.Section, CType: twin.CType, Value: value}
		if !shared {
			c.Section, c.CType = "Further constants", strings.Replace(fields[2], "*", " *", 1)
		}
		constants = append(constants, StandardConstant{c, twin.Value, shared})
	}
	return constants
}

// StandardFunctions returns the functions that the standard ABI's library exports:
// all but MPICH's extensions and those that convert to and from Fortran.
func StandardFunctions() []*Function {
	fortran := func(k *Kind) bool {
		return k != nil && slices.Contains([]string{"fint", "fstatus", "f08status"}, k.Name)
	}
	return slices.DeleteFunc(Functions(), func(f *Function) bool {
		return !f.HasC || f.Extension || fortran(f.Returns) || slices.ContainsFunc(f.Params, func(p Param) bool { return fortran(p.Kind) })
	})
}
