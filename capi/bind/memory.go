package bind

import (
	"gompi/impl"
	"gompi/impl/mem"
)

func allocMem(size int, info *impl.Info) (mem.Addr, error) {
	base, err := proc.AllocMem(size, info)
	if err != nil {
		return 0, err
	}
	return base, proc.FreeMem(fastLane.AddBlock(base, size))
}

// freeMem first completes a free that the lane has done, so that a second one is an error.
func freeMem(base mem.Addr) error {
	if err := proc.FreeMem(fastLane.RemoveBlock(base)); err != nil {
		return err
	}
	return proc.FreeMem(base)
}
