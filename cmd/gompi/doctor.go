package main

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"gompi/dropin"
	"gompi/impl/cores"
	"gompi/impl/gate"
	"gompi/impl/param"
	"gompi/launch"
)

// severity is how a check has ended, as its line shows it.
type severity string

const (
	fine severity = "ok"
	// caution is for what slows jobs, or troubles only some.
	caution severity = "warn"
	// trouble is for what stops jobs. Only this fails the command.
	trouble severity = "FAIL"
)

// finding is what a check has found and, unless that is fine, the remedy.
type finding struct {
	severity
	text string
}

func (s severity) say(format string, args ...any) finding {
	return finding{s, fmt.Sprintf(format, args...)}
}

type check struct {
	name string
	run  func() finding
}

// patient is the host as the checks see it.
type patient struct {
	environ  []string
	settings *param.Settings
	prefix   string
	hostName string
	root     bool

	cpus      int // in the affinity mask
	quota     func() (cores float64, limited bool)
	limit     func(resource int) unix.Rlimit
	read      func(file string) string // "" if it cannot be read
	offered   func(list string) ([]gate.Interface, error)
	hostTable func() map[string]netip.Addr
	adapters  int // that the kernel has for InfiniBand or RoCE
	tryCopy   func() error
}

func thisPatient() (*patient, error) {
	prefix, err := dropin.Prefix()
	settings, _, _ := param.Load(os.Environ())         // a check reports bad ones
	name, _ := os.Hostname()                           // likewise
	adapters, _ := os.ReadDir("/sys/class/infiniband") // missing without their drivers
	return &patient{
		environ: os.Environ(), settings: settings, prefix: prefix, hostName: name, root: os.Geteuid() == 0,
		cpus: len(cores.Allowed()), quota: cores.Quota, offered: gate.Offered, hostTable: gate.HostTable,
		adapters: len(adapters), tryCopy: trySingleCopy,
		limit: func(resource int) (limit unix.Rlimit) {
			_ = unix.Getrlimit(resource, &limit) // fails only for an unknown resource
			return limit
		},
		read: func(file string) string {
			text, _ := os.ReadFile(file)
			return strings.TrimSpace(string(text))
		},
	}, err
}

func (p *patient) getenv(name string) string { return launch.Getenv(p.environ, name) }

func (p *patient) checks() []check {
	return []check{
		{"installation", p.installation}, {"PATH", p.commandsInPath}, {"settings", p.settingsInEnvironment}, {"launcher", p.launcher},
		{"address space", p.addressSpace}, {"open files", p.openFiles}, {"processes", p.processes},
		{"locked memory", p.lockableMemory}, {"stack", p.stack}, {"file size", p.fileSize}, {"core files", p.coreFiles},
		{"CPU quota", p.cpuQuota}, {"CPU affinity", p.cpuAffinity}, {"single copy", p.singleCopy},
		{"interfaces", p.interfaces}, {"host name", p.ownName}, {"verbs", p.verbs},
	}
}

func doctor(args []string) error {
	switch {
	case len(args) == 1 && args[0] == copyTrialFlag:
		return readParent()
	case len(args) > 1 || len(args) == 1 && (args[0] == "" || args[0][0] == '-'):
		return failure(exitUsage, "doctor takes one program or nothing, but was given %q", strings.Join(args, " "))
	}
	p, err := thisPatient()
	if err != nil {
		return err
	}
	checks := p.checks()
	if len(args) == 1 {
		checks = append(checks, p.programChecks(args[0])...)
	}
	var failed []string
	for _, c := range checks {
		f := c.run()
		fmt.Printf("%-4s  %-13s  %s\n", f.severity, c.name, oneLine(f.text))
		if f.severity == trouble {
			failed = append(failed, c.name)
		}
	}
	if failed != nil {
		return fmt.Errorf("jobs will fail until this is mended: %s", strings.Join(failed, ", "))
	}
	return nil
}

// oneLine also keeps names that come from files from steering the terminal.
func oneLine(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return '?'
		}
		return c
	}, strings.ReplaceAll(text, "\n", "; "))
}
