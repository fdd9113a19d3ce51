package bind

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/launch/spawn"
)

// spawnOne reads the first four arguments of MPI_Comm_spawn, which only the root may do.
func (c *call) spawnOne() ([]impl.Command, error) {
	command := impl.Command{
		Name: c.string(0, "command"), Args: argumentsAt(c.addr(1)),
		MaxProcs: c.int(2), Info: c.infoOrNull(int32(c.int(3)), "info"),
	}
	return []impl.Command{command}, c.err
}

// spawnSeveral does so for the first five of MPI_Comm_spawn_multiple.
func (c *call) spawnSeveral() ([]impl.Command, error) {
	count := c.int(0)
	if count < 1 {
		return nil, errs.Invalid(errs.Arg, "count", count, "must be at least 1")
	}
	names, arguments := c.pointer(1, "array_of_commands"), c.addr(2)
	maxprocs, handles := c.array(3, 4, "array_of_maxprocs").ints(count), c.array(4, 4, "array_of_info").ints(count)
	if c.err != nil {
		return nil, c.err
	}
	commands := make([]impl.Command, count)
	for i, name := range mem.Slice[mem.Addr](names, count) {
		if name == 0 {
			return nil, badPointer(fmt.Sprintf("array_of_commands[%d]", i), 0)
		}
		info := c.infoOrNull(int32(handles[i]), fmt.Sprintf("array_of_info[%d]", i))
		commands[i] = impl.Command{Name: stringAt(name), MaxProcs: maxprocs[i], Info: info}
		if arguments != 0 {
			commands[i].Args = argumentsAt(mem.Slice[mem.Addr](arguments, count)[i])
		}
	}
	return commands, c.err
}

func isRoot(root, handle int) bool {
	comm := comms.get(int32(handle))
	return comm != nil && comm.Rank() == root
}

// argumentsAt reads a list that ends in NULL, or is MPI_ARGV_NULL.
func argumentsAt(list mem.Addr) (arguments []string) {
	for ; list != 0 && *mem.At[mem.Addr](list) != 0; list = list.Plus(8) {
		arguments = append(arguments, stringAt(*mem.At[mem.Addr](list)))
	}
	return arguments
}

// spawn stores a code for each process that was asked for, unless errcodes is MPI_ERRCODES_IGNORE.
func (c *call) spawn(comm *impl.Comm, commands func() ([]impl.Command, error), root int, errcodes mem.Addr) (*impl.Comm, error) {
	children, counts, err := comm.Spawn(commands, root)
	if errcodes == 0 {
		return children, err
	}
	missing := classCodes[errs.Spawn]
	if errs.ClassOf(err) == errs.Spawn {
		missing = codeOf(c.name(), err)
	}
	for _, count := range counts {
		codes := mem.Slice[int32](errcodes, count.Asked)
		clear(codes)
		for i := count.Started; i < count.Asked; i++ {
			codes[i] = spawnCode(missing)
		}
		errcodes = errcodes.Plus(4 * count.Asked)
	}
	return children, err
}

// spawnedFailure is how the exit code of a spawned job reaches react, in a program without a launcher.
type spawnedFailure int

func (f spawnedFailure) Error() string {
	return fmt.Sprintf("a job that this program spawned has ended with code %d", int(f))
}

// endJob may run on any thread, so it cannot return to C to exit.
func endJob(code int, reason string) {
	abort(new(reaction), int32(code), reason)
	syscall.Exit(code)
}

// startMpiexec serves a program that no launcher has started.
func startMpiexec(control int) error {
	library, err := ownFile()
	if err != nil {
		return fmt.Errorf("cannot tell where gompi is installed: %w", err)
	}
	mpiexec := filepath.Join(filepath.Dir(filepath.Dir(library)), "bin", "mpiexec")
	if err := host.StartDetached(mpiexec, spawn.Flag, control, spawn.ControlFD); err != nil {
		return fmt.Errorf("cannot start %s: %w", mpiexec, err)
	}
	return nil
}

// ownFile returns the path of libgompi.so: the file that this code's constants are mapped from.
func ownFile() (string, error) {
	const maps = "/proc/self/maps"
	own := uintptr(unsafe.Pointer(unsafe.StringData(maps)))
	text, err := os.ReadFile(maps)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		span, _, _ := strings.Cut(line, " ")
		_, last, _ := strings.Cut(span, "-")
		end, _ := strconv.ParseUint(last, 16, 64)
		if at := strings.IndexByte(line, '/'); own < uintptr(end) && at >= 0 { // the lines are in order
			return strings.TrimSuffix(line[at:], "\n"), nil
		}
	}
	return "", errors.New(maps + " does not list the library")
}
