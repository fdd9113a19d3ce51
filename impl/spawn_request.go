package impl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/errs"
	"gompi/impl/pmi"
	"gompi/launch/spawn"
)

// Command is one program to spawn.
type Command struct {
	Name     string
	Args     []string
	MaxProcs int
	Info     *Info
}

// spawnRequest checks the root's arguments.
func (p *Process) spawnRequest(commands []Command) (request spawn.Request, ranks int, err error) {
	for _, command := range commands {
		program, err := command.program()
		if err != nil {
			return request, 0, err
		}
		request.Programs, ranks = append(request.Programs, program), ranks+program.Ranks
	}
	if ranks == 0 {
		return request, 0, errs.New(errs.Spawn, "there is no process to start: maxprocs and the info key soft must allow at least one")
	}
	if request.Dir, err = unix.Getwd(); err != nil {
		return request, 0, errs.New(errs.Spawn, "cannot tell the current folder: %v", err)
	}
	request.Env = p.config.Environ()
	return request, ranks, nil
}

func (c Command) program() (spawn.Program, error) {
	program := spawn.Program{
		Args: append([]string{c.Name}, c.Args...), Ranks: c.MaxProcs,
		Dir: c.Info.value("wdir"), Path: c.Info.value("path"),
		Hosts: cmp.Or(c.Info.value("host"), c.Info.value("hosts")), HostFile: c.Info.value("hostfile"),
	}
	if c.MaxProcs < 0 || c.MaxProcs > pmi.MaxRanks {
		return program, errs.Invalid(errs.Arg, "maxprocs", c.MaxProcs, "must be from 0 to %d", pmi.MaxRanks)
	}
	for line := range strings.SplitSeq(c.Info.value("env"), "\n") {
		if strings.Index(line, "=") > 0 {
			program.Env = append(program.Env, line)
		} else if line != "" {
			return program, errs.New(errs.InfoValue, "info key env has the line %q: each must be NAME=value", line)
		}
	}
	if handler := c.Info.value("mpi_initial_errhandler"); handler != "" {
		if names := errhandlerNames(); !slices.Contains(names[:], strings.ToLower(handler)) {
			return program, errs.New(errs.InfoValue, "info key mpi_initial_errhandler is %q: it must be one of %s",
				handler, strings.Join(names[:], ", "))
		}
		program.Env = append(program.Env, InitialErrhandlerVariable+"="+strings.ToLower(handler))
	}
	var err error
	if soft := c.Info.value("soft"); soft != "" {
		program.Ranks, err = largestAllowed(soft, c.MaxProcs)
	}
	return program, err
}

// largestAllowed reads a list of "a", "a:b" and "a:b:step", and returns its largest number from 0 to limit.
func largestAllowed(soft string, limit int) (int, error) {
	largest := -1
	for item := range strings.SplitSeq(soft, ",") {
		low, high, step, ok := parseTriplet(item)
		if !ok {
			return 0, errs.New(errs.InfoValue, "info key soft is %q: it must be a list such as 1,4:8,16:64:16", soft)
		}
		if high = min(high, limit); high >= low {
			largest = max(largest, high-(high-low)%step)
		}
	}
	if largest < 0 {
		return 0, errs.New(errs.Spawn, "info key soft is %q, which allows no number from 0 to maxprocs, %d", soft, limit)
	}
	return largest, nil
}

// parseTriplet turns one that counts down round.
func parseTriplet(text string) (low, high, step int, ok bool) {
	var numbers []int
	for part := range strings.SplitSeq(text, ":") {
		n, err := strconv.ParseInt(strings.TrimSpace(part), 10, 32)
		if numbers = append(numbers, int(n)); err != nil || len(numbers) > 3 {
			return 0, 0, 0, false
		}
	}
	low, high, step = numbers[0], numbers[min(1, len(numbers)-1)], 1
	if len(numbers) == 3 {
		step = numbers[2]
	}
	if step < 0 && high <= low {
		return low - (low-high)/-step*-step, low, -step, true
	}
	return low, high, step, step > 0 && low <= high
}
