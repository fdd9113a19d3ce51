package bind

import (
	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/mem"
	"gompi/impl/protocol/ckpt"
)

// checkpoints takes the signals only once the program has shown that it can answer them.
func checkpoints() *ckpt.Checkpointer {
	c := proc.Checkpoints()
	if c.Host.Flush == nil && c.Store != "" && host.Checkpoints != nil {
		c.Host = host.Checkpoints(proc.Settings().CheckpointGrace)
	}
	return c
}

func addCheckpointCallbacks(checkpointFn, continueFn, restartFn mem.Addr, state int, fortran bool) {
	wrap := func(function mem.Addr, name string) func() error {
		if function == 0 {
			return nil
		}
		return func() error {
			f := newFrame()
			defer f.release()
			var code int32
			if ierror := f.ref(0); fortran {
				f.call(function, f.ref(state), ierror)
				code = f.narrow(ierror)
			} else {
				code = f.call(function, state)
			}
			if code != abi.MPI_SUCCESS {
				return &codeError{code, "the " + name + " callback returned"}
			}
			return nil
		}
	}
	checkpoints().AddCallbacks(ckpt.Callbacks{
		Checkpoint: wrap(checkpointFn, "checkpoint"), Continue: wrap(continueFn, "continue"), Restart: wrap(restartFn, "restart"),
	})
}

// checkpointHandler overrules the program's error handler in two cases. A full disk must
// not end a job that could go on, and a job whose checkpoints are lost must not start afresh.
func checkpointHandler(chosen impl.ErrhandlerKind, err error) impl.ErrhandlerKind {
	switch kind := ckpt.KindOf(err); {
	case kind == ckpt.Fatal:
		return impl.ErrorsAreFatal
	case kind == ckpt.Unsaved && chosen != impl.UserHandler:
		return impl.ErrorsReturn
	}
	return chosen
}
