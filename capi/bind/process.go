package bind

import (
	"strconv"
	"strings"
	"syscall"

	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/ch3/shm"
)

// mainThread called MPI_Init. Go runs each call on the thread that made it.
var mainThread int

func newProcess() *impl.Process {
	return impl.NewProcess(impl.Config{
		Environ: host.Environ,
		Connect: connect,
		Channel: shm.New,
		Stderr:  stderr{},
	})
}

func getenv(name string) string {
	for _, entry := range host.Environ() {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func initialize(required int) (provided int, err error) {
	level, err := proc.Init(impl.ThreadLevel(required))
	if err != nil {
		return 0, err
	}
	host.UnbufferStdout()
	mainThread = syscall.Gettid()
	for handle, comm := range map[int32]*impl.Comm{abi.MPI_COMM_WORLD: proc.World(), abi.MPI_COMM_SELF: proc.Self()} {
		comm.Handle = handle
		comms.define(handle, comm)
		fastLane.AddComm(handle, comm.Context(), comm.Size())
	}
	if proc.Settings().FastLane {
		fastLane.Open(proc.Device())
	}
	return int(level), nil
}

// finalize lets its own failures reach the handlers that the program has set.
func (c *call) finalize() error {
	c.finalizing = true
	fastLane.Close()
	return proc.Finalize()
}

func isThreadMain() bool { return syscall.Gettid() == mainThread }

// rankPrefix names this process in a message, even before MPI_Init.
func rankPrefix() string {
	rank := getenv("PMI_RANK")
	if world := proc.World(); world != nil {
		rank = strconv.Itoa(world.Rank())
	}
	if rank == "" {
		return ""
	}
	return "rank " + rank + ": "
}
