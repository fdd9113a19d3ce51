package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/launch"
	"gompi/launch/spawn"
	"gompi/launch/wire"
)

// heritage visits what a job hands down to those that it spawns.
func (r *request) heritage(c *wire.Codec) {
	wire.List(c, &r.pool, func(c *wire.Codec, h *host) {
		wire.String(c, &h.name)
		wire.String(c, &h.user)
		wire.Number(c, &h.slots)
		wire.Number(c, &h.limit)
	})
	wire.Number(c, &r.perHost)
	wire.Bool(c, &r.byNode)
	wire.Number(c, &r.UniverseSize)
	wire.Bool(c, &r.noDropIn)
	wire.String(c, &r.launcher.name)
	wire.List(c, &r.launcher.command, wire.String)
	wire.List(c, &r.launcher.extra, wire.String)
	wire.Bool(c, &r.launcher.flat)
}

// bequeath sets the job's Heritage, which may be used on any of its hosts.
func (r *request) bequeath() {
	heir := *r
	heir.pool = slices.Clone(r.pool)
	for i, h := range heir.pool {
		if len(r.Hosts) > 0 && strings.EqualFold(h.name, "localhost") {
			own, _ := os.Hostname() // "" if the host has no name
			heir.pool[i].name = cmp.Or(own, h.name)
		}
	}
	r.Heritage = string(wire.Encode(heir.heritage))
}

// runSpawned runs a job for MPI_Comm_spawn. A supervisor that starts it passes
// one argument, the number of slots that are taken; a lone program passes none.
func runSpawned(args []string) int {
	by := launch.Spawner{Link: spawn.NewLink(spawn.ControlFD), Supervised: len(args) > 0}
	if by.Supervised {
		launch.ProtectOuter()
	}
	launch.CloseInherited()
	var asked spawn.Request
	if err := by.Link.Receive(&asked); errors.Is(err, io.EOF) {
		return 0 // the spawner has died, which is not this job's failure
	} else if err != nil || asked.Version != spawn.Version {
		complain(spawn.Flag + " is for MPI_Comm_spawn, in a program that uses the library of this same gompi")
		return launch.ExitUsage
	}
	job, err := spawnedJob(asked, args)
	if err != nil {
		_ = by.Link.Send(&spawn.Placement{Refusal: err.Error()}) // nobody else is to be told
		return 0
	}
	var port spawn.Port
	remote := len(job.Hosts) > 0 && job.Launcher.Method != launch.Fork
	if by.Link.Send(&spawn.Placement{Remote: remote}) != nil || by.Link.Receive(&port) != nil {
		return 0 // the spawner has given up
	}
	by.Port = port.Name
	return launch.RunSpawned(job, by)
}

func spawnedJob(asked spawn.Request, args []string) (*launch.Job, error) {
	// The spawner's job has the time limit, and its ranks have the cores' shares.
	r := &request{spawned: true, hasTimeout: true, slotsTaken: 1}
	r.Placement.Binding = launch.BindNone
	if len(args) > 0 {
		if err := r.inherit(args[0]); err != nil {
			return nil, fmt.Errorf("cannot read the settings of the spawner's job: %w", err)
		}
	}
	if err := os.Chdir(asked.Dir); err != nil {
		return nil, fmt.Errorf("cannot use the current folder: %w", err)
	}
	for _, p := range asked.Programs {
		s := &section{Program: launch.Program{Args: p.Args, Ranks: p.Ranks, Dir: p.Dir, Path: p.Path}, variables: variables{set: p.Env}}
		var err error
		if p.Hosts != "" {
			if s.hosts, err = readHostList(p.Hosts); err != nil {
				return nil, fmt.Errorf("info key host is %q: %w", p.Hosts, err)
			}
		} else if p.HostFile != "" {
			if s.hosts, err = readHostFile(p.HostFile); err != nil {
				return nil, fmt.Errorf("info key hostfile is %q: %w", p.HostFile, err)
			}
		}
		r.sections = append(r.sections, s)
	}
	// Unless the user has set it, the count of cores was that of the spawner's host.
	environ := slices.DeleteFunc(asked.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "GOMPI_SINGLETON=") || strings.HasPrefix(entry, "GOMPI_TRACE=") ||
			strings.HasPrefix(entry, "GOMPI_HOST_CORES=") && !slices.Contains(os.Environ(), entry)
	})
	job, _, err := r.job(environ) // the spawner has been warned of the same names
	if err != nil {
		return nil, err
	}
	job.Spawned = true
	return job, setDropIn(job, !r.noDropIn)
}

// inherit reads the heritage from standard input, and leaves nothing there for rank 0.
func (r *request) inherit(slotsTaken string) error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	r.slotsTaken, err = strconv.Atoi(slotsTaken)
	err = cmp.Or(err, unix.Dup3(null, unix.Stdin, 0), unix.Close(null), wire.Decode(data, r.heritage))
	r.hosts = r.pool
	if len(r.hosts) == 0 {
		r.hosts = []host{{name: "localhost", slots: 1}}
	}
	return err
}
