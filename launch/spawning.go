package launch

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gompi/impl/pmi"
	"gompi/launch/spawn"
	"gompi/launch/wire"
)

// A job that a rank spawns is run by a further mpiexec. The rank's own supervisor
// starts that and treats it much as a rank: it waits for it, signals it, serves its
// PMI socket, and fails if it does. The rest is between it and the spawner.

// Beside spawn.ControlFD, a further mpiexec gets a PMI socket, and as standard input its Job.Heritage.
const outerFD = spawn.ControlFD + 1

// The heritage lists all hosts, so agents get it only on demand, in pieces that fit a message.
func heritageKey(piece int) string { return "gompi heritage " + strconv.Itoa(piece) }

func (s *supervisor) storeHeritage() {
	for piece, rest := 0, s.plan.Heritage; rest != ""; piece++ {
		n := min(len(rest), wire.MaxChunk)
		s.store.values[heritageKey(piece)], rest = rest[:n], rest[n:]
	}
}

func (s *supervisor) fetchHeritage(pieces []string, use func(heritage string)) {
	s.get(heritageKey(len(pieces)), func(piece string, found bool) {
		if found {
			s.fetchHeritage(append(pieces, piece), use)
		} else {
			use(strings.Join(pieces, ""))
		}
	})
}

// serveSpawn needs the descriptors that came with the request: the link to the
// spawner, and the spawner's standard output and error.
func (s *supervisor) serveSpawn(r *rank, request pmi.Message) error {
	ranks, err := request.Number("ranks")
	if err != nil {
		return err
	}
	given := childDescriptors{fds: r.link.descriptors}
	r.link.descriptors = nil
	s.fetchHeritage(nil, func(heritage string) {
		defer given.close()
		var err error
		switch {
		case s.ending || r.exited:
			err = errors.New("the job is ending")
		case len(given.fds) != 3:
			err = errors.New("mpiexec has too many open files; raise `ulimit -Hn`")
		default:
			err = s.startMpiexec(r, heritage, given.fds[0], given.fds[1], given.fds[2])
		}
		if err != nil {
			s.refuse(r, r.link.reply(pmi.SpawnReply, "rc", "1", "msg", pmi.Escape(err.Error())))
			return
		}
		s.spawnedRanks = (s.spawnedRanks + max(ranks, 0)%MaxRanks) % MaxRanks
		s.refuse(r, r.link.reply(pmi.SpawnReply, "rc", "0"))
	})
	return nil
}

func (s *supervisor) startMpiexec(spawner *rank, heritage string, control, stdout, stderr int) error {
	executable, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot tell where gompi is installed: %w", err)
	}
	var theirs childDescriptors
	defer theirs.close()
	stdin := theirs.add(unix.MemfdCreate("heritage", unix.MFD_CLOEXEC))
	if theirs.err == nil {
		_, theirs.err = unix.Pwrite(stdin, []byte(heritage), 0)
	}
	if theirs.err != nil {
		return fmt.Errorf("cannot start mpiexec: %w", theirs.err)
	}
	socket, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("cannot start mpiexec: %w", err)
	}
	theirs.add(socket[1], nil)
	args := []string{executable, spawn.Flag, strconv.Itoa(s.plan.Size() + s.spawnedRanks)}
	pid, err := syscall.ForkExec(executable, args, &syscall.ProcAttr{
		Env:   s.plan.environHere(s.plan.Programs[spawner.appNum]),
		Files: []uintptr{uintptr(stdin), uintptr(stdout), uintptr(stderr), uintptr(control), uintptr(socket[1])},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGTERM},
	})
	if err != nil {
		theirs.add(socket[0], nil)
		return fmt.Errorf("cannot start %s: %w", executable, err)
	}
	r := &rank{number: spawner.number, pid: pid, link: &link{fd: socket[0]}, isJob: true}
	s.spawned[r], s.byPID[pid] = true, r
	s.running++
	go s.listen(r)
	s.watchChildren()
	return nil
}

// spawnedJobExited leaves it to the spawner to end this job, if the two are still connected.
func (s *supervisor) spawnedJobExited(r *rank, status unix.WaitStatus) {
	delete(s.spawned, r)
	if code, how := describeExit(status); code != 0 {
		text := fmt.Sprintf("a job that rank %d spawned %s", r.number, how)
		if code != pmi.LostPeerCode {
			s.fail(blamed, code, text)
		}
		s.fail(tolerated, code, text)
	}
}

func (s *supervisor) signalSpawned(signal unix.Signal) {
	for r := range s.spawned {
		r.signal(signal)
	}
}

// Spawner is the process that has asked for a job.
type Spawner struct {
	Link spawn.Link
	Port string
	// Supervised says that the spawner's mpiexec or agent has started this process.
	// If not, the job lasts no longer than the spawner.
	Supervised bool
}

// RunSpawned is Run for a spawned job. If that ends before it has joined its
// spawner, only the spawner is told, and the exit code is 0.
func RunSpawned(job *Job, by Spawner) int {
	s := newRoot(job)
	s.plan.parentPort = s.seal(by.Port)
	if by.Supervised {
		s.names.outer = pmi.NewHost(outerFD)
	}
	var answered, joined bool
	abandon := func() { s.post(func() { s.endNow(ExitFailure, "") }) }
	go func() {
		err := by.Link.Receive(new(spawn.Joined))
		s.post(func() { answered, joined = true, err == nil })
		if err != nil {
			abandon()
		} else if !by.Supervised {
			by.Link.AwaitHangUp()
			abandon()
		}
	}()
	s.runToEnd()
	_ = by.Link.Send(&spawn.Ending{Code: s.code, Text: s.lastWords, Cut: s.ending}) // the spawner may have exited
	s.serveWhile(func() bool { return !answered && !s.impatient })
	if !joined {
		s.code, s.lastWords = 0, ""
	}
	return s.conclude()
}

// CloseInherited keeps the descriptors of a spawner from the job that it spawns.
func CloseInherited() {
	entries, _ := os.ReadDir("/proc/self/fd") // without it, they stay open
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > spawn.ControlFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd) // nothing was written through our copy
		}
	}
}

// ProtectOuter keeps the socket to the spawner's supervisor from CloseInherited and from the ranks.
func ProtectOuter() { unix.CloseOnExec(outerFD) }
