package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"gompi/dropin"
)

// run becomes the command, so that its signals and exit code are its own.
func run(args []string) error {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return failure(exitUsage, "run needs a command, as in `gompi run python3 script.py`")
	}
	return become(args[0], args, os.Environ())
}

// become replaces this process with a program, which loads gompi even if it was built against MPICH.
func become(program string, args, environ []string) error {
	prefix, err := dropin.Prefix()
	if err != nil {
		return err
	}
	env, err := dropin.Environ(prefix, environ)
	if err != nil {
		return err
	}

	path, err := exec.LookPath(program)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return failure(exitNotFound, "cannot run %q: it is not in PATH; a program in this folder needs ./ before its name", program)
	case errors.Is(err, fs.ErrNotExist):
		return failure(exitNotFound, "cannot run %q: there is no such file", program)
	case err != nil && !errors.Is(err, exec.ErrDot): // as in a shell, PATH may name the working folder
		return failure(exitCannotRun, "cannot run %q: %w", program, errors.Unwrap(err))
	}

	err = syscall.Exec(path, args, env)
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return failure(exitCannotRun, "cannot run %q: it is neither a program for this machine nor a script that starts with #!", program)
	case errors.Is(err, syscall.ENOENT):
		return failure(exitCannotRun, "cannot run %q: the interpreter that it names does not exist", program)
	}
	return failure(exitCannotRun, "cannot run %q: %w", program, err)
}
