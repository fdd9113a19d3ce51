package bind

import (
	"slices"
	"strings"

	"gompi/impl/protocol/profile"
)

// unmeasured is the table of functions until measureCalls has been through it. The
// functions lead here, so naming the table itself would be a cycle of initialization.
var unmeasured []function

func init() { unmeasured = functions[:] }

const _ = uint(profile.MaxFunctions - 2*len(functions))

// measureCalls reports whether the job runs with --profile or --trace. It then wraps
// each function in the table, so that Dispatch pays nothing in any other job.
func measureCalls() bool {
	recorder := proc.Recorder()
	if recorder == nil || unmeasured == nil {
		return recorder != nil
	}
	for i, f := range unmeasured {
		// MPI_Wtime comes here only under a message log.
		if (strings.HasPrefix(f.name, "MPI_") || strings.HasPrefix(f.name, "MPIX_")) && f.name != "MPI_Wtime" {
			unmeasured[i].run = measured(recorder, i, f.run)
		}
	}
	first := "MPI_Session_init"
	if proc.Initialized() {
		first = "MPI_Init"
	}
	number := 2 * slices.IndexFunc(unmeasured, func(f function) bool { return f.name == first })
	recorder.Name(number, first)
	recorder.Started(number)
	unmeasured = nil
	return true
}

func measured(recorder *profile.Recorder, index int, run func(*call) error) func(*call) error {
	return func(c *call) error {
		number := 2*index + c.twin
		if !recorder.Knows(number) {
			recorder.Name(number, c.name())
		}
		frame := recorder.Begin(number)
		defer func() {
			var context uint64
			if c.blamed != nil {
				context = c.blamed.ContextID()
			}
			recorder.End(frame, context)
		}()
		return run(c)
	}
}
