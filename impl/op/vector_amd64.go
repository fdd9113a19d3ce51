package op

import (
	"golang.org/x/sys/cpu"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// A vectorKernel is a kernel over a number of bytes that vectorBlock divides.
type vectorKernel func(left, right, out uintptr, bytes int)

type vectorTable [datatype.NumFormats][numKernelCodes]vectorKernel

// minAVX512 is the least number of bytes for which the wider registers repay
// the time that a processor takes to power them up.
const minAVX512 = 512

func hasAVX512() bool { return cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ }

// combineVectors combines as many leading bytes as a vector kernel can, and
// returns their number.
func combineVectors(c code, f datatype.Format, left, right, out mem.Addr, bytes int) int {
	k := avx2[f][c]
	if bytes >= minAVX512 && hasAVX512() && avx512[f][c] != nil {
		k = avx512[f][c]
	} else if k == nil || !cpu.X86.HasAVX2 {
		return 0
	}
	bytes &^= vectorBlock - 1
	k(uintptr(left), uintptr(right), uintptr(out), bytes)
	return bytes
}
