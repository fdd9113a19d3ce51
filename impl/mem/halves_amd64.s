//go:build !race

#include "textflag.h"

// func moveHalves(dst, src *byte, half int)
TEXT ·moveHalves(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ half+16(FP), CX
	LEAQ (SI)(CX*1), DX
loop:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU (SI)(CX*1), Y2
	VMOVDQU 32(SI)(CX*1), Y3
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, (DI)(CX*1)
	VMOVDQU Y3, 32(DI)(CX*1)
	ADDQ $64, SI
	ADDQ $64, DI
	CMPQ SI, DX
	JB   loop
	VZEROUPPER
	RET
