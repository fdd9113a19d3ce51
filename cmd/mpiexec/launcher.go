package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gompi/impl/gate"
	"gompi/impl/param"
	"gompi/launch"
)

// launcherFlags is what the command line says about reaching other hosts.
type launcherFlags struct {
	name    string
	command []string
	extra   []string
	flat    bool // no tree: mpiexec starts every agent itself
}

func checkLauncher(name string) error {
	names := []string{"ssh", "rsh", "slurm", "srun", "fork"}
	if !slices.Contains(names, name) {
		return fmt.Errorf("did you mean %s? The choices are %s", param.Nearest(name, names), strings.Join(names, ", "))
	}
	return nil
}

// tune takes those of Open MPI's parameters that say how to reach hosts.
func (f *launcherFlags) tune(key, value string) (err error) {
	switch strings.Replace(key, "plm_ssh_", "plm_rsh_", 1) {
	case "plm":
		if value == "rsh" || value == "ssh" || value == "slurm" {
			f.name = strings.Replace(value, "rsh", "ssh", 1)
		}
	case "plm_rsh_agent", "orte_rsh_agent":
		first, _, _ := strings.Cut(value, " : ") // the rest are fallbacks
		if f.command, err = splitWords(first); err == nil && len(f.command) == 0 {
			err = errors.New("the command is missing")
		}
	case "plm_rsh_args":
		f.extra, err = splitWords(value)
	case "plm_rsh_no_tree_spawn":
		f.flat = value != "0" && value != "false"
	}
	return err
}

// settleLauncher decides how a job across hosts starts its agents.
func (r *request) settleLauncher(environ []string) error {
	f, getenv := r.launcher, func(name string) string { return launch.Getenv(environ, name) }
	if len(f.command) == 0 {
		if path := cmp.Or(getenv("HYDRA_LAUNCHER_EXEC"), getenv("HYDRA_BOOTSTRAP_EXEC")); path != "" {
			f.command = []string{path}
		} else if agent := getenv("OMPI_MCA_plm_rsh_agent"); agent != "" && slurmNodes(environ) == "" {
			if err := f.tune("plm_rsh_agent", agent); err != nil {
				return fmt.Errorf("OMPI_MCA_plm_rsh_agent is %q: %w", agent, err)
			}
		}
	}
	usual := "ssh"
	if len(f.command) > 0 && filepath.Base(f.command[0]) == "srun" || len(f.command) == 0 && slurmNodes(environ) != "" {
		usual = "slurm"
	}
	if len(r.launcher.command) == 0 {
		usual = cmp.Or(getenv("HYDRA_LAUNCHER"), getenv("HYDRA_BOOTSTRAP"), usual)
	}
	name := cmp.Or(f.name, usual)
	if err := checkLauncher(name); err != nil {
		return fmt.Errorf("HYDRA_LAUNCHER or HYDRA_BOOTSTRAP is %q: %w", name, err)
	}
	extra, err := splitWords(getenv("HYDRA_LAUNCHER_EXTRA_ARGS"))
	if err != nil {
		return fmt.Errorf("HYDRA_LAUNCHER_EXTRA_ARGS: %w", err)
	}

	l := &r.Launcher
	switch name {
	case "fork":
		l.Method = launch.Fork
	case "slurm", "srun":
		l.Method, name = launch.Srun, "srun"
	default: // Slurm puts this one there for srun
		extra = slices.DeleteFunc(extra, func(word string) bool { return word == "--external-launcher" })
	}
	if len(f.command) == 0 {
		f.command = []string{name}
	}
	l.Command = slices.Concat(f.command, f.extra, extra)

	settings, _, err := param.Load(launch.Setenv(environ, r.global.set...))
	if err != nil {
		return err
	}
	l.FanOut, l.Timeout, l.Interfaces, l.PortRange = settings.FanOut, settings.NetTimeout, settings.Interfaces, settings.PortRange
	if f.flat {
		l.FanOut = len(r.Hosts)
	}
	if l.Interfaces == "" && l.Method == launch.Fork {
		r.global.set = append(r.global.set, "GOMPI_IFACE=lo")
	} else if l.Interfaces != "" { // even where the ranks inherit nothing
		r.global.set = append(r.global.set, "GOMPI_IFACE="+l.Interfaces)
	}
	if err := gate.CheckInterfaces(l.Interfaces); err != nil {
		return err
	}
	return gate.CheckPortRange(l.PortRange)
}
