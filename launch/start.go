package launch

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"gompi/impl/cores"
)

const (
	// firstOwnDescriptor keeps a rank's PMI socket and lifeline clear of 3 to 9,
	// which a wrapper script may redirect.
	firstOwnDescriptor = 10
	descriptorsPerRank = 4 // stdout, stderr, PMI socket, lifeline
	spareDescriptors   = 32
	// closed in a list of a child's descriptors leaves that number unused.
	closed = ^uintptr(0)
)

// start starts the ranks, once every program has been found. It stops early if
// the job is interrupted.
func (s *supervisor) start() error {
	if err := reserveDescriptors(s.store.size); err != nil {
		return err
	}
	commands := make([]command, len(s.job.Programs))
	for i, program := range s.job.Programs {
		var err error
		if commands[i], err = findCommand(program); err != nil {
			return err
		}
	}
	allowed := cores.Allowed()
	bindings, err := s.job.Placement.bind(cores.Host(), allowed, s.store.size, s.job.threadsPerRank())
	if err != nil {
		return err
	}
	inherited, hostCores := inheritedDescriptors(), cores.Usable()

	// A child takes its affinity and signal mask from the thread that forks it,
	// and gets its parent-death signal when that thread ends. Go ends a thread
	// only if a goroutine exits while locked to it, which none here does.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer setSignalMask(setSignalMask(unix.Sigset_t{}))
	if bindings != nil {
		defer func() { _ = setAffinity(allowed) }() // at worst this thread stays bound
	}
	for appNum, program := range s.job.Programs {
		for range program.Ranks {
			s.serveWhile(func() bool { return len(s.events)+len(s.signals) > 0 })
			if s.ending {
				return nil
			}
			r := &rank{number: len(s.ranks), appNum: appNum}
			if err := s.bindNext(r, bindings); err != nil {
				return err
			}
			env := func(pmiFD, lifelineFD int) []string {
				return rankEnviron(program.Env, r.number, s.store.size, hostCores, pmiFD, lifelineFD)
			}
			if err := s.startRank(r, commands[appNum], env, inherited); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *supervisor) bindNext(r *rank, bindings [][]int) error {
	report := "is not bound"
	if bindings != nil {
		if err := setAffinity(bindings[r.number]); err != nil {
			return fmt.Errorf("cannot bind rank %d to CPUs %v (%w); try -bind-to none", r.number, bindings[r.number], err)
		}
		report = fmt.Sprintf("is bound to CPUs %v", bindings[r.number])
	}
	if s.job.Placement.Report {
		s.announce(fmt.Sprintf("rank %d %s", r.number, report))
	}
	return nil
}

func (s *supervisor) startRank(r *rank, c command, env func(pmiFD, lifelineFD int) []string, inherited []uintptr) error {
	var theirs childDescriptors
	defer theirs.close()
	stdin := theirs.add(openStdin(r.number))
	stdout, stderr := s.outputs.attach(r.number, &theirs)
	socket, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(socket[0], true)
	}
	theirs.add(socket[1], err)
	lifelineRead, _, err := newPipe() // the write end stays open until this process ends
	theirs.add(lifelineRead, err)
	if theirs.err != nil {
		return fmt.Errorf("cannot start rank %d: %w", r.number, theirs.err)
	}

	files := slices.Concat([]uintptr{uintptr(stdin), uintptr(stdout), uintptr(stderr)}, inherited)
	files = append(files, uintptr(socket[1]), uintptr(lifelineRead))
	pid, err := c.start(&syscall.ProcAttr{
		Env:   env(len(files)-2, len(files)-1),
		Files: files,
		// Not a session: the scheduler's autogroups would then keep ranks from yielding to each other.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return err
	}
	r.pid, r.link = pid, &link{fd: socket[0]}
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

// reserveDescriptors checks the limit, which Go has raised as far as it may.
// Ranks get the user's own limit back.
func reserveDescriptors(ranks int) error {
	var limit unix.Rlimit
	needed := uint64(ranks)*descriptorsPerRank + spareDescriptors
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
