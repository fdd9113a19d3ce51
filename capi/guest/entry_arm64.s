#include "textflag.h"

// The dynamic loader calls this, by C's convention.
TEXT gompi_locate_runtime(SB), NOSPLIT|NOFRAME, $0
	MOVD $gompi_runtime(SB), R1
	MOVD $_rt0_arm64_linux_lib(SB), R0
	MOVD R0, 0(R1)
	MOVD $runtime·sigtable(SB), R0
	MOVD R0, 8(R1)
	RET
