package main

import (
	"fmt"
	"strings"

	"gompi/impl/version"
)

// nameAndValue marks a flag that also takes its two values as one word, NAME=VALUE.
const nameAndValue = "NAME VALUE"

// flag is one option, under all its names.
type flag struct {
	names  string // as usually spelled, with spaces between
	values string // a placeholder for each word that must follow
	help   string
	apply  func(r *request, values []string) error
}

func noEffect(*request, []string) error { return nil }

// always adapts an action that cannot fail.
func always(action func(r *request, values []string)) func(*request, []string) error {
	return func(r *request, values []string) error {
		action(r, values)
		return nil
	}
}

func flags() []flag {
	return []flag{
		{"-n -np -c", "N", "start N ranks of this program",
			func(r *request, v []string) (err error) { r.current().Ranks, err = parseCount(v[0]); return err }},
		{"-wdir -wd", "DIR", "run this program in DIR",
			always(func(r *request, v []string) { r.current().Dir = v[0] })},
		{"-path", "DIRS", "look for this program in DIRS before PATH",
			always(func(r *request, v []string) { r.current().Path = v[0] })},
		{"-configfile --app", "FILE", "read programs and their options from FILE, one a line",
			func(r *request, v []string) error { return r.readConfigFile(v[0]) }},

		{"-genv", nameAndValue, "set a variable for all programs",
			func(r *request, v []string) error { return r.global.assign(v) }},
		{"-genvlist", "NAME,...", "pass on only these variables",
			func(r *request, v []string) error { return r.global.inherit(false, v) }},
		{"-genvnone", "", "pass on no variables",
			func(r *request, v []string) error { return r.global.inherit(false, v) }},
		{"-genvall", "", "pass on all variables (the default)",
			func(r *request, v []string) error { return r.global.inherit(true, v) }},
		{"-env", nameAndValue, "as -genv, for this program",
			func(r *request, v []string) error { return r.current().assign(v) }},
		{"-envlist", "NAME,...", "as -genvlist, for this program",
			func(r *request, v []string) error { return r.current().inherit(false, v) }},
		{"-envnone", "", "as -genvnone, for this program",
			func(r *request, v []string) error { return r.current().inherit(false, v) }},
		{"-envall", "", "as -genvall, for this program",
			func(r *request, v []string) error { return r.current().inherit(true, v) }},
		{"-x", "NAME[=VALUE]", "set or pass on a variable for all programs",
			func(r *request, v []string) error { return r.export(v[0]) }},

		{"-hosts -H --host -hostlist", "HOST[:SLOTS],...", "the hosts to use, which must all be this one",
			func(r *request, v []string) error { return r.readHostList(v[0]) }},
		{"-f --hostfile -machinefile", "FILE", "the same, from a file",
			func(r *request, v []string) error { return r.readHostFile(v[0]) }},
		{"-ppn -N --npernode -perhost", "N", "ranks per host: the job's size, if there is no -n",
			func(r *request, v []string) (err error) { r.perHost, err = parseCount(v[0]); return err }},
		{"-bind-to -binding", "OBJECT[:N]", "bind to none, hwthread, core, l3cache, numa, socket or user:0+1,2+3",
			func(r *request, v []string) error { return r.bindTo(v[0]) }},
		{"-map-by", "OBJECT[:PE=N]", "deal the ranks round these objects; also ppr:N:OBJECT",
			func(r *request, v []string) error { return r.mapBy(v[0]) }},
		{"--report-bindings", "", "print each rank's CPUs",
			always(func(r *request, _ []string) { r.Placement.Report = true })},

		{"-prepend-rank -l", "", `start each line of output with "[RANK] "`,
			always(func(r *request, _ []string) { r.Output.StdoutPrefix, r.Output.StderrPrefix = "[%r] ", "[%r] " })},
		{"-prepend-pattern", "PATTERN", "start each line with PATTERN, where %r is the rank and %h the host",
			always(func(r *request, v []string) { r.Output.StdoutPrefix, r.Output.StderrPrefix = v[0], v[0] })},
		{"--tag-output", "", `start each line with "[1,RANK]<stdout>: " or "[1,RANK]<stderr>: "`,
			always(func(r *request, _ []string) {
				r.Output.StdoutPrefix, r.Output.StderrPrefix = "[1,%r]<stdout>: ", "[1,%r]<stderr>: "
			})},
		{"-outfile-pattern -outfile", "PATTERN", "write standard output to files such as out.%r",
			always(func(r *request, v []string) { r.Output.StdoutFile = v[0] })},
		{"-errfile-pattern -errfile", "PATTERN", "the same for standard error",
			always(func(r *request, v []string) { r.Output.StderrFile = v[0] })},

		{"--timeout", "SECONDS", "end the job after this long (default: MPIEXEC_TIMEOUT)",
			func(r *request, v []string) (err error) {
				r.hasTimeout = true
				r.Timeout, err = parseTimeout(v[0])
				return err
			}},
		{"-usize", "N|SYSTEM|INFINITE", "set MPI_UNIVERSE_SIZE",
			func(r *request, v []string) error { return r.setUniverse(v[0]) }},
		{"-initial-errhandler", "HANDLER", "start with mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return",
			func(r *request, v []string) error { return r.global.assign([]string{"GOMPI_INITIAL_ERRHANDLER", v[0]}) }},
		{"-disable-auto-cleanup", "", "let the other ranks run on when one fails",
			always(func(r *request, _ []string) { r.KeepSurvivors = true })},
		{"--no-drop-in", "", "let binaries built against MPICH load MPICH",
			always(func(r *request, _ []string) { r.noDropIn = true })},

		{"--oversubscribe --allow-run-as-root --use-hwthread-cpus", "", "no effect: always allowed", noEffect},
		{"-launcher -launcher-exec -bootstrap -iface", "NAME", "no effect on one host", noEffect},
		{"--mca --gmca --prtemca --pmixmca", "KEY VALUE", "no effect: these tune Open MPI", noEffect},
		{"--version -V -info", "", "print the version",
			func(*request, []string) error { return information("mpiexec (gompi) " + version.Gompi + "\n") }},
		{"--help -h", "", "print this", func(*request, []string) error { return information(help()) }},
	}
}

func help() string {
	var text strings.Builder
	text.WriteString("Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n\n" +
		"Starts an MPI job on this host. Every option takes one dash or two.\n\n")
	for _, f := range flags() {
		usage := strings.TrimSpace(strings.ReplaceAll(f.names, " ", ", ") + " " + f.values)
		fmt.Fprintf(&text, "  %s\n      %s\n", usage, f.help)
	}
	return text.String()
}
