//go:build !race

#include "textflag.h"

#define MOVE(from, to) \
	VMOVDQU (from), Y0 \
	VMOVDQU 32(from), Y1 \
	VMOVDQU 64(from), Y2 \
	VMOVDQU 96(from), Y3 \
	VMOVDQA Y0, (to) \
	VMOVDQA Y1, 32(to) \
	VMOVDQA Y2, 64(to) \
	VMOVDQA Y3, 96(to) \
	ADDQ $128, from \
	ADDQ $128, to

// func moveHalves(dst, src *byte, half int)
TEXT ·moveHalves(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ half+16(FP), CX
	LEAQ (DI)(CX*1), R8
	LEAQ (SI)(CX*1), R9
loop:
	MOVE(SI, DI)
	MOVE(R9, R8)
	SUBQ $128, CX
	JG   loop
	VZEROUPPER
	RET
