package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gompi/impl/protocol/msglog"
	"gompi/launch"
)

// replay becomes the rank's program, or a command that the user gives in its place.
func replay(args []string) error {
	options := flag.NewFlagSet("replay", flag.ContinueOnError)
	options.SetOutput(io.Discard)
	rank, debug := options.Int("rank", -1, ""), options.Bool("gdb", false, "")
	var dir string
	err := options.Parse(args)
	if err == nil && options.NArg() > 0 {
		dir = options.Arg(0)
		err = options.Parse(options.Args()[1:])
	}
	if err == nil && (dir == "" || *rank < 0) {
		err = errors.New("the folder or the rank is missing")
	}
	if err != nil {
		return failure(exitUsage, "%v; write `gompi replay DIR --rank N`, and then perhaps --gdb or a command", err)
	}
	name, recording, err := findRecording(dir, *rank)
	if err != nil {
		return err
	}
	command := options.Args()
	environ := launch.Setenv(os.Environ(), "GOMPI_REPLAY="+name)
	program := recording.Executable
	if len(command) > 0 {
		program = command[0]
	} else if command = recording.Args; os.Chdir(recording.Dir) == nil {
		environ = launch.Setenv(environ, "PWD="+recording.Dir)
	} else {
		fmt.Fprintf(os.Stderr, "gompi: the rank ran in %q, which cannot be entered; it runs here instead\n", recording.Dir)
	}
	if *debug {
		program, command = "gdb", slices.Concat([]string{"gdb", "--args", program}, command[min(len(command), 1):])
	}
	return become(program, command, environ)
}

// findRecording goes by rank 0 for the job's size, since a larger job may have left files behind.
func findRecording(dir string, rank int) (name string, recording *msglog.Recording, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", nil, err
	}
	if first, err := msglog.OpenRecording(msglog.RecordingOf(dir, 0)); err == nil {
		if first.Close(); rank >= first.Size {
			return "", nil, failure(exitUsage, "the job that is recorded in %s had ranks 0 to %d, and no rank %d", dir, first.Size-1, rank)
		}
	}
	name = msglog.RecordingOf(dir, rank)
	if recording, err = msglog.OpenRecording(name); errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("%s has no recording of rank %d: make one with `mpiexec --record DIR`", dir, rank)
	} else if err != nil {
		return "", nil, err
	}
	recording.Close()
	return name, recording, nil
}
