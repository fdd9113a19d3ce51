package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gompi/impl/gate"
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
	return slices.Concat(jobFlags(), checkpointFlags(), checkFlags(), profileFlags(), otherFlags())
}

func jobFlags() []flag {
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

		{"-hosts -hostlist", "HOST[:SLOTS],...", "the hosts to use",
			func(r *request, v []string) error { return r.addHosts(readHostList, v[0], false) }},
		{"-H --host", "HOST[:SLOTS],...", "the same, for this program",
			func(r *request, v []string) error { return r.addHosts(readHostList, v[0], true) }},
		{"-f --hostfile -machinefile", "FILE", "the hosts to use, one a line (default: HYDRA_HOST_FILE, or Slurm's allocation)",
			func(r *request, v []string) error { return r.addHosts(readHostFile, v[0], false) }},
		{"-launcher -bootstrap", "ssh|rsh|slurm|fork", "how to reach other hosts (default: slurm in an allocation, or else ssh)",
			func(r *request, v []string) error { r.launcher.name = v[0]; return checkLauncher(v[0]) }},
		{"-launcher-exec -bootstrap-exec", "FILE", "run FILE in place of ssh or srun",
			always(func(r *request, v []string) { r.launcher.command = v[:1] })},
		{"-iface", "NAME|SUBNET,...", "the network interfaces to use between hosts",
			func(r *request, v []string) error {
				return cmp.Or(gate.CheckInterfaces(v[0]), r.global.assign([]string{"GOMPI_IFACE", v[0]}))
			}},
		{"-ppn -N --npernode -perhost", "N", "ranks per host, in place of its slots",
			func(r *request, v []string) (err error) { r.perHost, err = parseCount(v[0]); return err }},
		{"-bind-to -binding", "OBJECT[:N]", "bind to none, hwthread, core, l3cache, numa, socket or user:0+1,2+3",
			func(r *request, v []string) error { return r.bindTo(v[0]) }},
		{"-map-by", "OBJECT[:PE=N]", "deal the ranks round these objects, or by slot or node; also ppr:N:OBJECT",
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
		{"--on-deadlock", "abort|report|ignore", "explain a deadlock and end the job (the default), only explain it, or do nothing",
			func(r *request, v []string) error { return r.global.assign([]string{"GOMPI_ON_DEADLOCK", v[0]}) }},
		{"-usize", "N|SYSTEM|INFINITE", "set MPI_UNIVERSE_SIZE",
			func(r *request, v []string) error { return r.setUniverse(v[0]) }},
		{"-initial-errhandler", "HANDLER", "start with mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return",
			func(r *request, v []string) error { return r.global.assign([]string{"GOMPI_INITIAL_ERRHANDLER", v[0]}) }},
		{"-disable-auto-cleanup", "", "let the other ranks run on when one fails",
			always(func(r *request, _ []string) { r.KeepSurvivors = true })},
		{"--recover", "", "log messages, so that a rank that is killed starts again alone and catches up",
			func(r *request, _ []string) error { return r.global.assign([]string{"GOMPI_RECOVER", "1"}) }},
		{"--record", "DIR", "record what each rank receives, for `gompi replay`",
			func(r *request, v []string) error {
				dir, err := filepath.Abs(v[0])
				return cmp.Or(err, r.global.assign([]string{"GOMPI_RECORD", dir}))
			}},
		{"--no-drop-in", "", "let binaries built against MPICH load MPICH",
			always(func(r *request, _ []string) { r.noDropIn = true })},
	}
}

func otherFlags() []flag {
	return []flag{
		{"--oversubscribe --allow-run-as-root --use-hwthread-cpus", "", "no effect: always allowed", noEffect},
		{"--mca --gmca --prtemca --pmixmca", "KEY VALUE", "no effect, but for plm, plm_rsh_agent, plm_rsh_args and plm_rsh_no_tree_spawn",
			func(r *request, v []string) error { return r.launcher.tune(v[0], v[1]) }},
		{"--version -V -info", "", "print the version",
			func(*request, []string) error { return information("mpiexec (gompi) " + version.Gompi + "\n") }},
		{"--help -h", "", "print this", func(*request, []string) error { return information(help()) }},
	}
}

func help() string {
	var text strings.Builder
	text.WriteString("Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n\n" +
		"Starts an MPI job on one host or several. Every option takes one dash or two.\n\n")
	for _, f := range flags() {
		usage := strings.TrimSpace(strings.ReplaceAll(f.names, " ", ", ") + " " + f.values)
		fmt.Fprintf(&text, "  %s\n      %s\n", usage, f.help)
	}
	return text.String()
}
