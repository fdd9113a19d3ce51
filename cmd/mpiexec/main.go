// Command mpiexec starts an MPI job. It is also installed as mpirun.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"gompi/launch"
	"gompi/launch/spawn"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) > 0 && args[0] == launch.AgentFlag {
		return launch.RunAgent(args[1:])
	}
	if len(args) > 0 && args[0] == spawn.Flag {
		return runSpawned(args[1:])
	}
	tries, args, err := readTries(args)
	if err != nil {
		complain(err.Error())
		return launch.ExitUsage
	}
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
	if err := job.OpenTrace(); err != nil {
		complain(err.Error())
		return launch.ExitUsage
	}
	return tries.run(job, args)
}

func complain(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(os.Stderr, "mpiexec:", line)
	}
}
