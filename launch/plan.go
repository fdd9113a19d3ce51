package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/cores"
	"gompi/impl/pmi"
	"gompi/launch/wire"
)

// MaxRanks is the most processes that Linux can have.
const MaxRanks = 1 << 22

// Host is one machine of a job.
type Host struct {
	Name string
	User string // to log in as; "" leaves it to ssh
	// Local marks the host that mpiexec runs on. A job has at most one.
	Local bool
	Ranks []int
}

// Check refuses a name that ssh, srun or a shell could take for anything else.
func (h Host) Check() error {
	plain := func(text, punctuation string) bool {
		return len(text) < 256 && !strings.HasPrefix(text, "-") && !strings.ContainsFunc(text, func(c rune) bool {
			return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(punctuation, c)
		})
	}
	switch {
	case h.Name == "":
		return errors.New("a host's name is missing")
	case !plain(h.Name, "-_.:%"):
		return fmt.Errorf("%.80q is not a host's name or address: it may have letters, digits, dots, underscores and inner hyphens", h.Name)
	case !plain(h.User, "-_.@"):
		return fmt.Errorf("%.80q is not a user's name", h.User)
	}
	return nil
}

// Method is a way to start agents.
type Method uint8

// The ways to start agents.
const (
	// RemoteShell runs ssh, or a command like it, once for each host.
	RemoteShell Method = iota
	// Srun starts all agents as one step of a Slurm job.
	Srun
	// Fork pretends: every agent runs on this machine.
	Fork
)

// Launcher says how to reach the hosts.
type Launcher struct {
	Method  Method
	Command []string // ssh or srun, with the user's own arguments
	// FanOut is the most agents that any process is linked to below it.
	FanOut int
	// Timeout is the time within which a lost host has ended the job.
	Timeout time.Duration
	// Interfaces and PortRange limit where agents listen under Srun.
	Interfaces, PortRange string
}

// silence is how long a host may fail to answer. The rest of the timeout is for ending the job.
func (l Launcher) silence() time.Duration { return max(l.Timeout/2, l.Timeout-5*time.Second) }

// site is a host as the tree knows it.
type site struct {
	Host
	number  int    // the sites of any subtree have consecutive numbers
	merged  []bool // for each rank, whether its stdout and stderr are one pipe
	address string // of its agent, under Srun
}

// plan is what a process must know to run its part of a job.
type plan struct {
	*Job
	name       string   // of the job, for PMI
	executable string   // mpiexec, which every host has at this path
	dir        string   // mpiexec's working folder
	umask      int      // and its mask for new files
	published  []string // keys and values, in turn, that ranks can get from the start
	parentPort string   // of a spawned job, sealed
	here       site
	below      []site
}

// newPlan gives a job on this host alone to mpiexec itself, and any other wholly to agents.
func newPlan(job *Job) *plan {
	p := &plan{Job: job, name: pmi.NewJobName()}
	size := job.Size()
	if len(job.Hosts) == 0 {
		p.here.Local, p.here.Ranks = true, make([]int, size)
		for rank := range size {
			p.here.Ranks[rank] = rank
		}
		p.published = []string{pmi.MappingKey, pmi.OneHostMapping(size)}
		return p
	}
	hosts := slices.Clone(job.Hosts)
	if i := slices.IndexFunc(hosts, func(h Host) bool { return h.Local }); i > 0 {
		hosts = slices.Concat(hosts[i:i+1], hosts[:i], hosts[i+1:])
	}
	hostOfRank := make([]int, size)
	for number, host := range hosts {
		p.below = append(p.below, site{Host: host, number: number})
		for _, rank := range host.Ranks {
			hostOfRank[rank] = number
		}
	}
	for key, value := range pmi.MappingValues(hostOfRank) {
		p.published = append(p.published, key, value)
	}
	return p
}

// noteSurroundings records what ranks on mpiexec's host would simply inherit.
func (p *plan) noteSurroundings() (err error) {
	p.umask = unix.Umask(0)
	unix.Umask(p.umask)
	if p.dir, err = os.Getwd(); err != nil {
		return fmt.Errorf("cannot tell the current folder: %w", err)
	}
	if p.executable, err = os.Executable(); err != nil {
		return fmt.Errorf("cannot tell where gompi is installed: %w", err)
	}
	return nil
}

// takeSurroundings needs mpiexec's folder only if a program here has no absolute one of its own.
func (p *plan) takeSurroundings() error {
	unix.Umask(p.umask)
	err := unix.Chdir(p.dir)
	if err != nil && slices.ContainsFunc(p.here.Ranks, func(rank int) bool {
		return !strings.HasPrefix(p.Programs[p.programOf(rank)].Dir, "/")
	}) {
		return fmt.Errorf("cannot use %q as the working folder: %w; start from a folder that all hosts have, or name one with -wdir", p.dir, err)
	}
	return nil
}

// subtrees splits the sites below into at most FanOut runs of even length. The
// first site of each leads the rest. mpiexec's own host is a run by itself, and extra.
func (p *plan) subtrees() (runs [][]site) {
	rest := p.below
	if len(rest) > 0 && rest[0].Local {
		runs, rest = append(runs, rest[:1]), rest[1:]
	}
	for left := min(p.Launcher.FanOut, len(rest)); left > 0; left-- {
		n := (len(rest) + left - 1) / left
		runs, rest = append(runs, rest[:n]), rest[n:]
	}
	return runs
}

// encodeFor returns the plan for the leader of a subtree.
func (p *plan) encodeFor(subtree []site) string {
	part := *p
	part.here, part.below = subtree[0], subtree[1:]
	return string(wire.Encode(part.layout))
}

func decodePlan(data string) (*plan, error) {
	p := &plan{Job: new(Job)}
	if err := wire.Decode([]byte(data), p.layout); err != nil {
		return nil, err
	}
	if !p.sound() {
		return nil, wire.ErrDamaged
	}
	return p, nil
}

// sound reports whether an agent can follow the plan without further checks.
func (p *plan) sound() bool {
	for _, program := range p.Programs {
		if len(program.Args) == 0 || program.Ranks > MaxRanks {
			return false
		}
	}
	size := p.Size()
	for i, s := range append([]site{p.here}, p.below...) {
		if s.Check() != nil || s.number != p.here.number+i || len(s.Ranks) == 0 || len(s.merged) != len(s.Ranks) || slices.Max(s.Ranks) >= size {
			return false
		}
	}
	l, place := p.Launcher, p.Placement
	return len(p.published)%2 == 0 && l.FanOut > 0 && l.Timeout >= time.Second && l.Method <= Fork &&
		(l.Method == Fork || len(l.Command) > 0) && place.Binding <= BindLists && (place.Binding != BindLists || len(place.Lists) > 0) &&
		max(place.Level, place.MapBy) <= cores.Socket
}

func (p *plan) layout(c *wire.Codec) {
	wire.List(c, &p.Programs, programLayout)
	p.Placement.layout(c)
	wire.Number(c, &p.UniverseSize)
	wire.Bool(c, &p.KeepSurvivors)
	wire.String(c, &p.parentPort)
	wire.Number(c, &p.Launcher.Method)
	wire.List(c, &p.Launcher.Command, wire.String)
	wire.Number(c, &p.Launcher.FanOut)
	wire.Number(c, &p.Launcher.Timeout)
	wire.String(c, &p.Launcher.Interfaces)
	wire.String(c, &p.name)
	wire.String(c, &p.executable)
	wire.String(c, &p.dir)
	wire.Number(c, &p.umask)
	wire.List(c, &p.published, wire.String)
	siteLayout(c, &p.here)
	wire.List(c, &p.below, siteLayout)
}

func programLayout(c *wire.Codec, p *Program) {
	wire.List(c, &p.Args, wire.String)
	wire.Number(c, &p.Ranks)
	wire.List(c, &p.Env, wire.String)
	wire.List(c, &p.Pinned, wire.String)
	wire.Bool(c, &p.Filtered)
	wire.String(c, &p.Dir)
	wire.String(c, &p.Path)
}

func (p *Placement) layout(c *wire.Codec) {
	wire.Number(c, &p.Binding)
	wire.Number(c, &p.Level)
	wire.Number(c, &p.Width)
	wire.List(c, &p.Lists, func(c *wire.Codec, cpus *[]int) { wire.List(c, cpus, wire.Number) })
	wire.Number(c, &p.MapBy)
	wire.Number(c, &p.MapBlock)
	wire.Bool(c, &p.Report)
}

func siteLayout(c *wire.Codec, s *site) {
	wire.String(c, &s.Name)
	wire.String(c, &s.User)
	wire.Bool(c, &s.Local)
	wire.List(c, &s.Ranks, wire.Number)
	wire.Number(c, &s.number)
	wire.List(c, &s.merged, wire.Bool)
	wire.String(c, &s.address)
}
