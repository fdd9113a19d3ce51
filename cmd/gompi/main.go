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
		{"run", "COMMAND [ARGUMENT]...", "run a command so that programs built against MPICH load gompi", run},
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
