package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gompi/dropin"
	"gompi/impl/cores"
	"gompi/impl/param"
	"gompi/launch"
)

// request is what the command line says. The environment and the host then
// settle what it leaves open.
type request struct {
	launch.Job // what flags set directly
	sections   []*section
	global     variables
	exports    []string // names that -x passes on
	hasTimeout bool
	noDropIn   bool
	perHost    int // from -ppn
	slots      int // from a host list
	perObject  int // from -map-by ppr:N:OBJECT
	// systemUniverse asks for a universe as large as the host.
	systemUniverse bool
	configFiles    int // being read, to refuse nesting
}

// section is one program with its flags: the words between two colons.
type section struct {
	launch.Program
	variables
	slots int
}

// variables is what flags say about the ranks' environment.
type variables struct {
	set      []string // NAME=value
	filtered bool     // only the names in keep are inherited
	keep     []string
	decided  bool // some flag has said what is inherited
}

func (r *request) current() *section { return r.sections[len(r.sections)-1] }

// job settles the request in mpiexec's own environment.
func (r *request) job(environ []string) (job *launch.Job, warnings []string, err error) {
	job = &r.Job
	if text := strings.TrimSpace(launch.Getenv(environ, "MPIEXEC_TIMEOUT")); text != "" && !r.hasTimeout {
		if job.Timeout, err = parseTimeout(text); err != nil {
			return nil, nil, fmt.Errorf("MPIEXEC_TIMEOUT is %q: %w", text, err)
		}
	}
	for _, s := range r.sections {
		program := s.Program
		program.Ranks = cmp.Or(s.Ranks, r.defaultRanks(s))
		program.Env = r.environ(s, environ)
		if program.Dir != "" {
			if absolute, err := filepath.Abs(program.Dir); err == nil {
				program.Env = launch.Setenv(program.Env, "PWD="+absolute)
			}
		}
		// Said once here, this need not be said by every rank.
		_, mistyped, err := param.Load(program.Env)
		for _, warning := range mistyped {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
		if err != nil {
			return nil, warnings, err
		}
		if len(mistyped) > 0 {
			program.Env = launch.Setenv(program.Env, "GOMPI_WARN_UNKNOWN=0")
		}
		job.Programs = append(job.Programs, program)
	}
	if r.systemUniverse {
		job.UniverseSize = max(job.Size(), cmp.Or(r.slots, cores.Usable()))
	}
	return job, warnings, nil
}

// defaultRanks is the size of a program that has no -n.
func (r *request) defaultRanks(s *section) int {
	switch {
	case len(r.sections) > 1:
		return max(s.slots, 1)
	case r.perObject > 0:
		return r.perObject * len(cores.Host().Group(cores.Allowed(), r.Placement.MapBy))
	}
	return cmp.Or(r.perHost, r.slots, 1)
}

func (r *request) environ(s *section, inherited []string) []string {
	rule := r.global
	if s.decided {
		rule = s.variables
	}
	if rule.filtered {
		inherited = slices.DeleteFunc(slices.Clone(inherited), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return !slices.Contains(rule.keep, name) && !slices.Contains(r.exports, name)
		})
	}
	return launch.Setenv(inherited, slices.Concat(r.global.set, s.set)...)
}

// setDropIn makes binaries built against MPICH load gompi, or makes sure they do not.
func setDropIn(job *launch.Job, on bool) error {
	for i := range job.Programs {
		program := &job.Programs[i]
		if !on {
			program.Env = dropin.Without(program.Env)
			continue
		}
		prefix, err := dropin.Prefix()
		if err != nil {
			return err
		}
		if program.Env, err = dropin.Environ(prefix, program.Env); err != nil {
			return err
		}
	}
	return nil
}
