// Stacks come in powers of two, so this frame needs one of 8 MiB.
TEXT ·growStack(SB), 0, $4194304-0
	RET
