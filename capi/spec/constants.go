package spec

import (
	_ "embed" // for the table
	"fmt"
	"strconv"
	"strings"
)

//go:embed constants.txt
var constantsTable string

// Constant is a named value or predefined handle of the binary interface.
type Constant struct {
	Name    string
	Section string // the title it appears under in the headers
	// CType is its type in mpi.h, such as "int", "MPI_Comm" or "void *"; empty if only mpif.h has it.
	CType string
	// Value is signed as C's int is, so the pair types (0x8c000000 and up) are negative.
	Value int64
	// InFortran says whether mpif.h has it as a PARAMETER. FortranValue differs from Value
	// for string lengths, which count no terminator, and for the predefined attribute keys.
	InFortran    bool
	FortranValue int64
}

// Constants returns every constant of mpi.h and mpif.h, in the order of the headers.
// It panics if the embedded table is malformed.
func Constants() []Constant {
	var constants []Constant
	section := ""
	for line := range strings.Lines(constantsTable) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "//") {
			continue
		}
		if title, ok := strings.CutPrefix(line, "# "); ok {
			section = title
			continue
		}
		constant, err := parseConstant(line)
		if err != nil {
			panic(fmt.Sprintf("constants.txt: %q: %v", line, err))
		}
		constant.Section = section
		constants = append(constants, constant)
	}
	return constants
}

func parseConstant(line string) (Constant, error) {
	fields := strings.Fields(line)
	if len(fields) != 4 {
		return Constant{}, fmt.Errorf("has %d columns, want 4", len(fields))
	}
	c := Constant{Name: fields[0], InFortran: fields[3] != "-"}
	if fields[1] != "-" {
		c.CType = strings.Replace(fields[1], "*", " *", 1)
	}
	var err error
	if c.Value, err = parseConstantValue(fields[2]); err != nil {
		return Constant{}, err
	}
	if fields[3] == "=" {
		c.FortranValue = c.Value
	} else if c.InFortran {
		c.FortranValue, err = parseConstantValue(fields[3])
	}
	return c, err
}

// parseConstantValue reads a decimal number, or the 32 bits of an int in hexadecimal.
func parseConstantValue(text string) (int64, error) {
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		bits, err := strconv.ParseUint(digits, 16, 32)
		return int64(int32(bits)), err
	}
	return strconv.ParseInt(text, 10, 64)
}
