//go:build !race

#include "textflag.h"

// func streamLines(dst Addr, src *byte, n int)
TEXT ·streamLines(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
line:
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	MOVNTO X0, (DI)
	MOVNTO X1, 16(DI)
	MOVNTO X2, 32(DI)
	MOVNTO X3, 48(DI)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $64, CX
	JNZ line
	RET

#define WORD(at) \
	MOVQ (at-8)(SI), AX \
	MOVNTIQ AX, at(DI)

// func StreamLine(dst Addr, first uint64, rest *[56]byte)
TEXT ·StreamLine(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ first+8(FP), AX
	MOVQ rest+16(FP), SI
	MOVNTIQ AX, (DI)
	WORD(8)
	WORD(16)
	WORD(24)
	WORD(32)
	WORD(40)
	WORD(48)
	WORD(56)
	RET

// func fenceStores()
TEXT ·fenceStores(SB), NOSPLIT, $0
	SFENCE
	RET
