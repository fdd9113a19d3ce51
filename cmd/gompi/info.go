package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"gompi/dropin"
	"gompi/impl/param"
	"gompi/impl/version"
)

// info prints the settings that a program started from this environment gets.
// A bad value fails the command, but only after the list that helps to mend it.
func info([]string) error {
	prefix, err := dropin.Prefix()
	if err != nil {
		return err
	}
	settings, warnings, invalid := param.Load(os.Environ())

	out := bufio.NewWriter(os.Stdout)
	fmt.Fprintf(out, "gompi %s, with the binary interface of MPICH %s\n", version.Gompi, version.MPICH)
	fmt.Fprintf(out, "prefix: %s\n", prefix)
	for _, s := range settings.All() {
		fmt.Fprintf(out, "\n%s=%s\n", s.Name, s.Value)
		printIndented(out, s.Help)
		if s.Default == "" {
			printIndented(out, "Takes "+s.Accepts+".")
		} else {
			printIndented(out, "Takes "+s.Accepts+"; the default is "+s.Default+".")
		}
	}
	err = out.Flush()

	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "gompi:", warning)
	}
	return errors.Join(invalid, err)
}

// printIndented prints a paragraph, wrapped for a terminal.
func printIndented(w io.Writer, text string) {
	const indent, width = "   ", 79
	line := indent
	for word := range strings.FieldsSeq(text) {
		if line != indent && len(line)+1+len(word) > width {
			fmt.Fprintln(w, line)
			line = indent
		}
		line += " " + word
	}
	fmt.Fprintln(w, line)
}
