//go:build !amd64

package op

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// combineVectors leaves everything to the portable kernels.
func combineVectors(code, datatype.Format, mem.Addr, mem.Addr, mem.Addr, int) int { return 0 }
