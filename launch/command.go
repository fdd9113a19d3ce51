package launch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const defaultSearchPath = "/usr/local/bin:/usr/bin:/bin"

// command is a program whose executable has been found.
type command struct {
	Program
	file string // for use from this process's working folder or the program's alike
}

// findCommand looks for a bare name along -path and PATH. Failing that, or for a
// name with a slash, it looks in the program's working folder and then in ours.
func findCommand(p Program) (command, error) {
	name := p.Args[0]
	if p.Dir != "" {
		if err := unix.Access(p.Dir+"/.", unix.X_OK); err != nil {
			return command{}, fmt.Errorf("cannot use %q as the working folder: %w", p.Dir, err)
		}
	}
	var folders []string
	bare := !strings.Contains(name, "/")
	if bare {
		search := cmp.Or(Getenv(p.Env, "PATH"), os.Getenv("PATH"), defaultSearchPath)
		folders = slices.Concat(filepath.SplitList(p.Path), filepath.SplitList(search))
	}
	var refusal error
	for _, folder := range append(folders, p.Dir, "") {
		file, err := locate(folder, name, p.Dir != "")
		if err != nil {
			return command{}, err
		}
		info, err := os.Stat(file)
		switch {
		case errors.Is(err, fs.ErrPermission) && !bare:
			refusal = cmp.Or(refusal, cannotRun(ExitNotExecutable, name, "a folder on the way to it may not be entered"))
		case err != nil || name == "":
		case info.IsDir():
			refusal = cmp.Or(refusal, cannotRun(ExitNotExecutable, name, "it is a directory, not an executable file"))
		case unix.Access(file, unix.X_OK) != nil:
			refusal = cmp.Or(refusal, cannotRun(ExitNotExecutable, name,
				"permission denied: %q is not executable (compile it, or chmod +x it)", file))
		default:
			return command{p, file}, nil
		}
	}
	if bare {
		return command{}, cmp.Or(refusal, cannotRun(ExitNotFound, name, "not found in PATH or the working folder"))
	}
	return command{}, cmp.Or(refusal, cannotRun(ExitNotFound, name, "no such file"))
}

// locate joins without cleaning, since "link/.." is not ".".
func locate(folder, name string, absolute bool) (string, error) {
	if folder != "" && !filepath.IsAbs(name) {
		name = folder + "/" + name
	}
	if !absolute || filepath.IsAbs(name) {
		return name, nil
	}
	here, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot tell the current folder: %w", err)
	}
	return here + "/" + name, nil
}

func (c command) start(attributes *syscall.ProcAttr) (pid int, err error) {
	attributes.Dir = c.Dir
	pid, err = syscall.ForkExec(c.file, c.Args, attributes)
	if errors.Is(err, unix.ENOEXEC) && !bytes.Contains(c.head(), []byte{0}) {
		// A script without "#!", which a shell would run too.
		pid, err = syscall.ForkExec("/bin/sh", slices.Concat([]string{"sh", "--", c.file}, c.Args[1:]), attributes)
	}
	if err != nil {
		return 0, c.explain(err)
	}
	return pid, nil
}

func (c command) explain(err error) error {
	name := c.Args[0]
	switch {
	case errors.Is(err, unix.ENOEXEC):
		return cannotRun(ExitNotExecutable, name, "it is not an executable for this kind of machine")
	case errors.Is(err, unix.EAGAIN):
		return cannotRun(ExitFailure, name, "there are too many processes; raise `ulimit -u` or start fewer ranks")
	case !errors.Is(err, unix.ENOENT):
		return cannotRun(ExitNotExecutable, name, "%v", err)
	}
	firstLine, _, _ := strings.Cut(string(c.head()), "\n")
	interpreter, isScript := strings.CutPrefix(firstLine, "#!")
	switch {
	case !isScript:
		return cannotRun(ExitNotFound, name, "the dynamic loader that it names is missing; was it built for another system?")
	case strings.HasSuffix(interpreter, "\r"):
		return cannotRun(ExitNotFound, name, "the script has Windows line endings; convert it with dos2unix")
	}
	return cannotRun(ExitNotFound, name, "its interpreter %q is not found", strings.TrimSpace(interpreter))
}

// head returns the first bytes of the executable, or none if it cannot be read.
func (c command) head() []byte {
	file, err := os.Open(c.file)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	return head[:n]
}
