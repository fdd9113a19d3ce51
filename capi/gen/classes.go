package main

import (
	"fmt"
	"strings"

	"gompi/impl/errs"
)

// emitClasses pairs package errs's classes with the constants of the same names.
func emitClasses() files {
	var b strings.Builder
	b.WriteString("// " + generatedNotice + "\n\npackage bind\n\nimport (\n\"gompi/capi/abi\"\n\"gompi/impl/errs\"\n)\n\n")
	b.WriteString("var classCodes = [errs.NumClasses]int32{\n")
	for class := range errs.NumClasses {
		fmt.Fprintf(&b, "abi.%s,\n", class.Name())
	}
	b.WriteString("}\n")
	return files{"capi/bind/classes.go": b.String()}
}
