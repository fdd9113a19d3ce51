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
	perHost    int    // from -ppn
	hosts      []host // for the programs that name none of their own
	byNode     bool   // from -map-by node
	launcher   launcherFlags
	perObject  int // from -map-by ppr:N:OBJECT
	// systemUniverse asks for a universe as large as the host.
	systemUniverse bool
	configFiles    int // being read, to refuse nesting

	pool       []host // the shared hosts, which spawned jobs use too
	spawned    bool   // each program's size is as given, even 0
	slotsTaken int    // of the shared hosts, by the jobs before a spawned one
}

// section is one program with its flags: the words between two colons.
type section struct {
	launch.Program
	variables
	hosts []host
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
	slots, err := r.layOut(environ)
	if err == nil && len(job.Hosts) > 0 {
		err = r.settleLauncher(environ)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, s := range r.sections {
		program := s.Program
		r.setEnviron(&program, s, environ)
		if program.Dir != "" {
			if absolute, err := filepath.Abs(program.Dir); err == nil {
				program.Env = launch.Setenv(program.Env, "PWD="+absolute)
			}
		}
		if err = r.settleCheckpoints(&program); err != nil {
			return nil, warnings, err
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
		job.UniverseSize = max(job.Size(), cmp.Or(slots, cores.Usable()))
	}
	r.bequeath()
	return job, warnings, nil
}

func (r *request) setEnviron(program *launch.Program, s *section, inherited []string) {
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
	set := slices.Concat(r.global.set, s.set)
	program.Env, program.Filtered, program.Pinned = launch.Setenv(inherited, set...), rule.filtered, slices.Concat(rule.keep, r.exports)
	for _, entry := range set {
		name, _, _ := strings.Cut(entry, "=")
		program.Pinned = append(program.Pinned, name)
	}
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
