package op

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// vectorBlock is the least number of bytes that a vector kernel takes.
const vectorBlock = 64

// combineVectors leaves everything to the portable kernels.
func combineVectors(code, datatype.Format, mem.Addr, mem.Addr, mem.Addr, int) int { return 0 }
