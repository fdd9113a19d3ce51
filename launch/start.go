package launch

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"gompi/impl/cores"
	"gompi/launch/wire"
)

const (
	// firstOwnDescriptor keeps a rank's PMI socket and lifeline clear of 3 to 9,
	// which a wrapper script may redirect.
	firstOwnDescriptor = 10
	descriptorsPerRank = 5 // stdout, stderr, PMI socket, lifeline, control link
	// descriptorsPerLives are further ones under --recover: the journal, and three for each echo.
	descriptorsPerLives = 7
	spareDescriptors    = 32
	// closed in a list of a child's descriptors leaves that number unused.
	closed = ^uintptr(0)
)

// origin is what this host's ranks are started from.
type origin struct {
	commands  []command // by program
	allowed   []int     // CPUs
	bindings  [][]int   // by local rank; nil if none is bound
	inherited []uintptr
	hostCores int
}

// start starts the ranks, once every host has found its programs. It stops early
// if the job is interrupted.
func (s *supervisor) start() error {
	here, recovers, each := s.plan.here.Ranks, s.plan.recovers(), descriptorsPerRank
	if recovers {
		each += descriptorsPerLives
	}
	if err := reserveDescriptors(len(here)+len(s.plan.subtrees()), each); err != nil {
		return err
	}
	if err := s.spread(); err != nil {
		return err
	}
	commands := make([]command, len(s.plan.Programs))
	for _, number := range here {
		i := s.plan.programOf(number)
		if commands[i].file != "" {
			continue
		}
		var err error
		if commands[i], err = findCommand(s.plan.Programs[i]); err != nil {
			return err
		}
		if commands[i].Env = s.plan.environHere(commands[i].Program); recovers {
			commands[i].Env = Setenv(commands[i].Env, recoverVariable+"=1")
		}
	}
	if len(here) == 0 {
		s.awaitAllHosts()
		return nil
	}
	allowed := cores.Allowed()
	bindings, err := s.plan.Placement.bind(cores.Host(), allowed, len(here), s.plan.threadsPerRank())
	if err != nil {
		return err
	}
	s.origin = origin{commands, allowed, bindings, inheritedDescriptors(), cores.Usable()}
	s.awaitAllHosts()
	s.asParent(func() {
		for local, number := range here {
			if s.serveWhile(func() bool { return len(s.events)+len(s.signals) > 0 }); s.ending || err != nil {
				return
			}
			r := &rank{number: number, local: local, appNum: s.plan.programOf(number)}
			if recovers {
				r.lives = new(lives)
			}
			err = s.startRank(r)
		}
	})
	return err
}

// asParent prepares this thread for the start of ranks.
func (s *supervisor) asParent(start func()) {
	// A child takes its affinity and signal mask from the thread that forks it,
	// and gets its parent-death signal when that thread ends. Go ends a thread
	// only if a goroutine exits while locked to it, which none here does.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer setSignalMask(setSignalMask(unix.Sigset_t{}))
	if s.origin.bindings != nil {
		defer func() { _ = setAffinity(s.origin.allowed) }() // at worst this thread stays bound
	}
	start()
}

// spread does what a job across hosts needs before any rank starts.
func (s *supervisor) spread() error {
	if s.parent != nil {
		if err := s.plan.takeSurroundings(); err != nil {
			return err
		}
		return s.grow()
	}
	if len(s.plan.below) == 0 {
		return nil
	}
	if err := s.plan.noteSurroundings(); err != nil {
		return err
	}
	for i := range s.plan.below {
		if err := s.outputs.expect(&s.plan.below[i], s.route); err != nil {
			return err
		}
	}
	return s.grow()
}

// awaitAllHosts returns when all can start their ranks, or the job is ending.
func (s *supervisor) awaitAllHosts() {
	s.serveWhile(func() bool { return !s.ending && s.anyBranch(func(b *branch) bool { return !b.ready }) })
	if s.parent != nil && !s.ending {
		s.parent.Send(wire.Message{Kind: wire.Ready})
		s.serveWhile(func() bool { return !s.ending && !s.cleared })
	}
	if s.ending {
		return
	}
	s.broadcast(wire.Message{Kind: wire.Start})
	for _, at := range s.plan.below {
		if s.parent == nil && at.Ranks[0] == 0 {
			go s.sendInput(at.number)
		}
	}
}

func (s *supervisor) bindNext(r *rank) error {
	report, bindings := "is not bound", s.origin.bindings
	if bindings != nil {
		if err := setAffinity(bindings[r.local]); err != nil {
			return fmt.Errorf("cannot bind rank %d to CPUs %v (%w); try -bind-to none", r.number, bindings[r.local], err)
		}
		report = fmt.Sprintf("is bound to CPUs %v", bindings[r.local])
	}
	if s.plan.Placement.Report {
		s.announce(s.placed(fmt.Sprintf("rank %d %s", r.number, report)))
	}
	return nil
}

func (s *supervisor) openStreams(r *rank, theirs *childDescriptors) (stdin, stdout, stderr int) {
	stdin = theirs.add(s.openStdin(r.number))
	if s.parent != nil {
		stdout, stderr = s.outputs.attachToParent(s.parent, r.number, s.plan.here.merged[r.local], theirs)
	} else {
		stdout, stderr = s.outputs.attach(r.number, &s.plan.here, theirs)
	}
	return stdin, stdout, stderr
}

func (s *supervisor) startRank(r *rank) error {
	if err := s.bindNext(r); err != nil {
		return err
	}
	var theirs childDescriptors
	defer theirs.close()
	open := s.openStreams
	if r.lives != nil {
		open = s.streamsOfLife
		defer func() {
			if r.pid == 0 {
				r.lives.end(false)
			}
		}()
	}
	stdin, stdout, stderr := open(r, &theirs)
	socket, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(socket[0], true)
	}
	theirs.add(socket[1], err)
	lifelineRead, lifeline, err := newPipe()
	theirs.add(lifelineRead, err)
	if theirs.err != nil {
		return fmt.Errorf("cannot start rank %d: %w", r.number, theirs.err)
	}

	files := slices.Concat([]uintptr{uintptr(stdin), uintptr(stdout), uintptr(stderr)}, s.origin.inherited)
	files = append(files, uintptr(socket[1]), uintptr(lifelineRead))
	c := s.origin.commands[r.appNum]
	pid, err := c.start(&syscall.ProcAttr{
		Env:   s.plan.rankEnviron(c.Env, r, s.origin.hostCores, len(files)-2, len(files)-1),
		Files: files,
		// Not a session: the scheduler's autogroups would then keep ranks from yielding to each other.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return err
	}
	r.pid, r.link, r.lifeline = pid, &link{fd: socket[0]}, lifeline
	s.ranks, s.byPID[pid] = append(s.ranks, r), r
	s.running++
	go s.listen(r)
	if err := armLifeline(lifelineRead, pid); err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("cannot tie rank %d to mpiexec: %w", r.number, err)
	}
	return nil
}

// childDescriptors gathers what only the child keeps, and the first failure to open any of it.
type childDescriptors struct {
	fds []int
	err error
}

func (d *childDescriptors) add(fd int, err error) int {
	if err == nil {
		d.fds = append(d.fds, fd)
	} else if d.err == nil {
		d.err = err
	}
	return fd
}

func (d *childDescriptors) close() {
	for _, fd := range d.fds {
		_ = unix.Close(fd) // nothing was written through our copy
	}
}

func newPipe() (read, write int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], err
}

// inheritedDescriptors lists a rank's descriptors from 3 up to the first two
// that are free for our use. What the user left open for us stays open for ranks.
func inheritedDescriptors() []uintptr {
	isInherited := func(fd uintptr) bool {
		flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0)
		return err == nil && flags&unix.FD_CLOEXEC == 0
	}
	var files []uintptr
	for fd := uintptr(3); fd < firstOwnDescriptor || isInherited(fd) || isInherited(fd+1); fd++ {
		if isInherited(fd) {
			files = append(files, fd)
		} else {
			files = append(files, closed)
		}
	}
	return files
}

// RanksWithin returns how many ranks a host can start under a limit on open files.
func RanksWithin(openFiles int) int { return max(openFiles-spareDescriptors, 0) / descriptorsPerRank }

// reserveDescriptors checks the limit, which Go has raised as far as it may.
// Ranks get the user's own limit back.
func reserveDescriptors(ranks, each int) error {
	var limit unix.Rlimit
	needed := uint64(ranks*each + spareDescriptors)
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err == nil && limit.Cur < needed {
		return fmt.Errorf("%d ranks need %d open files, and the limit is %d; raise `ulimit -Hn` or start fewer ranks",
			ranks, needed, limit.Max)
	}
	// Each doubling of a threaded process's descriptor table stalls for
	// milliseconds, so a large job grows it in one step.
	if needed > 64 {
		if fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, int(needed)-1); err == nil {
			_ = unix.Close(fd) // only a duplicate
		}
	}
	return nil
}

// setSignalMask sets the calling thread's mask and returns the old one.
func setSignalMask(mask unix.Sigset_t) (old unix.Sigset_t) {
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &mask, &old) // fails only on bad arguments
	return old
}

func setAffinity(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinity(0, &set)
}
