// Command gompi describes an installation and runs programs on it.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"gompi/impl/param"
	"gompi/impl/version"
)

// command is one subcommand.
type command struct {
	name     string
	operands string // as the help shows them; without any, none are accepted
	summary  string
	run      func(args []string) error
}

func commands() []command {
	return []command{
		{"info", "", "print the version, the prefix and every setting", info},
		{"doctor", "[PROGRAM]", "check this host, and a program, for what commonly goes wrong, and give the remedies", doctor},
		{"run", "COMMAND [ARGUMENT]...", "run a command so that programs built against MPICH load gompi", run},
		{"ps", "", "list your running jobs", listJobs},
		{"status", "[JOB]", "show what each rank of a job is doing, with its queues", jobStatus},
		{"replay", "DIR --rank N [--gdb] [COMMAND...]", "run one rank of a job alone, from what `mpiexec --record DIR` has recorded", replay},
		{"channel-test", "[-timeout 10s] NAME [CHECK]", "run the conformance suite on a channel", channelTest},
		{"ib", "[test]", "check this host's InfiniBand or RoCE; `mpiexec -hosts A,B gompi ib test` checks and measures the fabric", infiniBand},
		{"checkpoint", "[-wait 10m] JOB | list DIR | verify DIR", "ask a job, given by mpiexec's pid or by its folder, for a checkpoint; show or check those in a folder", checkpoint},
		{"symbols", "[--crash | --sites]", "turn a line of frames such as ./solver+0x1a2b, on standard input, into source lines", resolveSymbols},
		{"version", "", "print gompi's version", printVersion},
		{"help", "", "print this text", func([]string) error { return usage(os.Stdout) }},
	}
}

// Exit codes beside 1, with the meanings that shells give them.
const (
	exitUsage     = 2
	exitCannotRun = 126
	exitNotFound  = 127
)

// exitError is a failure with an exit code of its own.
type exitError struct {
	error
	code int
}

func failure(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

func main() {
	if len(os.Args) < 2 {
		_ = usage(os.Stderr) // the exit code tells either way
		os.Exit(exitUsage)
	}
	if err := dispatch(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "gompi:", err)
		exit := exitError{code: 1}
		errors.As(err, &exit)
		os.Exit(exit.code)
	}
}

func dispatch(name string, args []string) error {
	switch {
	case isHelp(name):
		name = "help"
	case name == "-version" || name == "--version":
		name = "version"
	}
	var names []string
	for _, c := range commands() {
		switch {
		case c.name != name:
			names = append(names, c.name)
		case len(args) > 0 && (isHelp(args[0]) || name == "help"):
			return usage(os.Stdout)
		case len(args) > 0 && c.operands == "":
			return failure(exitUsage, "%s takes no arguments, but was given %q", name, args[0])
		default:
			return c.run(args)
		}
	}
	return failure(exitUsage, "%q is not a command; the nearest is %q (`gompi help` lists them all)",
		name, param.Nearest(name, names))
}

func isHelp(arg string) bool {
	return arg == "-h" || arg == "-help" || arg == "--help"
}

func usage(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "usage:")
	for _, c := range commands() {
		fmt.Fprintf(table, "  gompi %s %s\t%s\n", c.name, c.operands, c.summary)
	}
	return table.Flush()
}

func printVersion([]string) error {
	_, err := fmt.Println("gompi", version.Gompi)
	return err
}
