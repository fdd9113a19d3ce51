#include "textflag.h"

// The dynamic loader calls this, by C's convention.
TEXT gompi_locate_runtime(SB), NOSPLIT|NOFRAME, $0
	MOVD $gompi_runtime(SB), R1
	MOVD $_rt0_arm64_linux_lib(SB), R0
	MOVD R0, 0(R1)
	MOVD $runtime·sigtable(SB), R0
	MOVD R0, 8(R1)
	MOVD $runtime·text(SB), R0
	MOVD R0, 16(R1)
	MOVD $runtime·etext(SB), R0
	MOVD R0, 24(R1)
	RET
