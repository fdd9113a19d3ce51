#include "textflag.h"

// The dynamic loader calls this, by C's convention.
TEXT gompi_locate_runtime(SB), NOSPLIT|NOFRAME, $0
	LEAQ gompi_runtime(SB), CX
	LEAQ _rt0_amd64_linux_lib(SB), AX
	MOVQ AX, 0(CX)
	LEAQ runtime·sigtable(SB), AX
	MOVQ AX, 8(CX)
	LEAQ runtime·text(SB), AX
	MOVQ AX, 16(CX)
	LEAQ runtime·etext(SB), AX
	MOVQ AX, 24(CX)
	RET
