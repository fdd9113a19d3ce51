package bind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gompi/capi/abi"
	"gompi/impl/errs"
	"gompi/impl/tool"
)

// An error code is its class in the low bits, under a serial number that finds
// the error's text for as long as it is among the most recent.
const (
	classBits   = 7
	classMask   = 1<<classBits - 1
	recentCodes = 128
)

var recent struct {
	serial int32
	errors [recentCodes]struct {
		code int32
		text string
	}
}

// codeError is a code that the program supplied, which goes back to it unchanged.
type codeError struct {
	code   int32
	source string
}

func (e *codeError) Error() string {
	return fmt.Sprintf("%s error code %d (%s)", e.source, e.code, cmp.Or(describe(e.code), "it has no string"))
}

// codeOf returns a code for an error of the named function.
func codeOf(function string, err error) int32 {
	if e, ok := errors.AsType[*codeError](err); ok {
		return e.code
	}
	class := errs.ClassOf(err)
	code := classCodes[class]
	if class == errs.Success || class == errs.InStatus || class == errs.Pending {
		return code // programs compare these with ==
	}
	recent.serial = recent.serial%lastSerial() + 1
	code |= recent.serial << classBits
	entry := &recent.errors[recent.serial%recentCodes]
	entry.code, entry.text = code, function+": "+err.Error()
	return code
}

// meaningOf returns a few words on the code's class, or "" if there is no such class.
func meaningOf(code int32) string {
	if code < 0 || code > abi.MPI_ERR_LASTCODE || code > 0 && code&classMask == 0 {
		return ""
	}
	for class := range errs.NumClasses {
		if classCodes[class] == code&classMask {
			return class.Meaning()
		}
	}
	if i := slices.Index(toolCodes[:], code); i >= 0 {
		return tool.Error(i).Error()
	}
	switch {
	case code == abi.MPI_ERR_LASTCODE:
		return "the last error code"
	case code <= abi.MPICH_ERR_LAST_CLASS:
		return "error in the tool interface"
	case code > abi.MPICH_ERR_FIRST_MPIX && code <= abi.MPICH_ERR_LAST_MPIX:
		return "error in an MPICH extension"
	}
	return ""
}

func describe(code int32) string {
	if _, text, found := userCodes.Lookup(int(code)); found {
		return text
	}
	meaning := meaningOf(code)
	if meaning == "" {
		return "no MPI error code"
	}
	if entry := &recent.errors[code>>classBits%recentCodes]; entry.code == code && code > classMask {
		return meaning + ": " + entry.text
	}
	return meaning
}

// errorClass accepts any code, since a callback's own comes back from MPI unchanged.
func errorClass(code int) int {
	if class, _, found := userCodes.Lookup(code); found {
		return class
	}
	switch {
	case meaningOf(int32(code)) == "":
		return abi.MPI_ERR_UNKNOWN
	case code == abi.MPI_ERR_LASTCODE:
		return code
	}
	return code & classMask
}

// errorString never fails, since it is what programs call to report a failure.
func errorString(code int) string {
	text := describe(int32(code))
	return text[:min(len(text), abi.MPI_MAX_ERROR_STRING-1)]
}
