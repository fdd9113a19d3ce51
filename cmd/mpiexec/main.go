// Command mpiexec starts an MPI job on this host. It is also installed as mpirun.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"gompi/launch"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	request, err := parse(args)
	if answer, ok := errors.AsType[information](err); ok {
		fmt.Fprint(os.Stdout, string(answer))
		return 0
	}
	if err != nil {
		complain(err.Error())
		return launch.ExitUsage
	}
	job, warnings, err := request.job(os.Environ())
	for _, warning := range warnings {
		complain("warning: " + warning)
	}
	if err != nil {
		complain(err.Error())
		return launch.ExitUsage
	}
	if err := setDropIn(job, !request.noDropIn); err != nil {
		complain(err.Error() + ", or pass --no-drop-in")
		return launch.ExitFailure
	}
	return launch.Run(job)
}

func complain(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(os.Stderr, "mpiexec:", line)
	}
}
