package impl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gompi/impl/errs"
	"gompi/impl/group"
)

// Session is an MPI session. All sessions of a process, and the World Model,
// share one device.
type Session struct {
	Handle int32 // for the binding's use

	proc        *Process
	level       ThreadLevel
	memoryKinds string
	errhandler  *Errhandler
	buffer      bufferSlot
	hasComms    bool
	finalizing  bool
	finalized   bool
}

const (
	threadLevelKey = "thread_level"
	memoryKindsKey = "mpi_memory_alloc_kinds"
	// defaultMemoryKinds are supported whether or not the program asks for them.
	defaultMemoryKinds = "mpi,system"
)

// SessionInit is MPI_Session_init. Without a thread_level in info, it grants
// MPI_THREAD_MULTIPLE.
func (p *Process) SessionInit(info *Info, handler *Errhandler) (*Session, error) {
	if err := handler.checkObject(SessionObject); err != nil {
		return nil, err
	}
	level, err := requestedLevel(info)
	if err != nil {
		return nil, err
	}
	if info.value(threadLevelKey) == "" && p.willLog() { // the default would be refused
		level = ThreadSerialized
	}
	s := &Session{proc: p, level: level, memoryKinds: grantMemoryKinds(info.value(memoryKindsKey)), errhandler: handler}
	if err := p.useDevice(level); err != nil {
		return nil, err
	}
	handler.Retain()
	p.sessions.Add(1)
	p.life.hadSessions = true
	if !p.Initialized() {
		p.threadLevel = max(p.threadLevel, level)
	}
	return s, nil
}

func requestedLevel(info *Info) (ThreadLevel, error) {
	name := info.value(threadLevelKey)
	if name == "" {
		return ThreadMultiple, nil
	}
	for level := ThreadSingle; level <= ThreadMultiple; level++ {
		if strings.EqualFold(name, level.String()) {
			return level, nil
		}
	}
	return 0, errs.New(errs.Arg, "the info key thread_level is %q: it must be MPI_THREAD_SINGLE, "+
		"MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE", name)
}

// grantMemoryKinds adds the restricted kinds that are asked for and supported.
func grantMemoryKinds(requested string) string {
	granted := defaultMemoryKinds
	for kind := range strings.SplitSeq(requested, ",") {
		switch strings.ToLower(kind) {
		case "mpi:alloc_mem", "mpi:win_allocate", "mpi:win_allocate_shared":
			if !slices.Contains(strings.Split(granted, ","), kind) {
				granted += "," + kind
			}
		}
	}
	return granted
}

// Finalize is MPI_Session_finalize. It waits for the transfers of the session's
// communicators, but never for the job: ranks may have different numbers of sessions.
func (s *Session) Finalize() error {
	if s.finalizing {
		return errs.New(errs.Session, "argument session is being finalized already")
	}
	p := s.proc
	s.finalizing = true
	s.Buffering().giveUp()
	if s.hasComms {
		p.settle("MPI_Session_finalize", func(c *Comm) bool { return c.session == s })
	}
	if p.sessions.Load() == 1 && !p.WorldActive() {
		p.Buffering().giveUp()
	}
	// The handler's destructor is the program's code, and may still call MPI.
	handler := s.errhandler
	s.finalized, s.errhandler = true, p.PredefinedErrhandler(ErrorsAreFatal)
	handler.Release()
	p.sessions.Add(-1)
	return nil
}

// settle waits until no transfer is under way on the chosen communicators.
// It cannot tell a late peer from one that will never match, so it only warns.
func (p *Process) settle(caller string, chosen func(*Comm) bool) {
	const patience = 10 * time.Second
	p.dev.Settle(func(context uint64) bool {
		c := p.commOf(context)
		return c != nil && chosen(c)
	}, patience, func() {
		p.warn(fmt.Sprintf("rank %d has waited %v in %s for a send or receive that was freed or buffered: "+
			"if no rank will match it, cancel its request before freeing it", p.job.Rank, patience, caller))
	})
}

// Finalized reports whether Finalize has succeeded, so that Handle is out of date.
func (s *Session) Finalized() bool { return s.finalized }

// GetInfo is MPI_Session_get_info.
func (s *Session) GetInfo() *Info {
	return &Info{entries: []infoEntry{{threadLevelKey, s.level.String()}, {memoryKindsKey, s.memoryKinds}}}
}

// The process sets.
const (
	worldPset = "mpi://WORLD"
	selfPset  = "mpi://SELF"
)

func psetNames() []string { return []string{worldPset, selfPset} }

// GetNumPsets is MPI_Session_get_num_psets.
func (s *Session) GetNumPsets() int { return len(psetNames()) }

// GetNthPset is MPI_Session_get_nth_pset, with the whole name.
func (s *Session) GetNthPset(n int) (string, error) {
	names := psetNames()
	if n < 0 || n >= len(names) {
		return "", errs.Invalid(errs.Arg, "n", n, "must be at least 0 and below the number of process sets, %d", len(names))
	}
	return names[n], nil
}

// GroupFromPset is MPI_Group_from_session_pset. As in MPICH, the name's case does not matter.
func (s *Session) GroupFromPset(name string) (*group.Group, error) {
	switch {
	case strings.EqualFold(name, worldPset):
		return group.Range(0, s.proc.job.Size), nil
	case strings.EqualFold(name, selfPset):
		return group.Range(s.proc.me(), 1), nil
	}
	return nil, errs.New(errs.Arg, "argument pset_name is %.80q: the process sets are %s and %s", name, worldPset, selfPset)
}

// GetPsetInfo is MPI_Session_get_pset_info.
func (s *Session) GetPsetInfo(name string) (*Info, error) {
	g, err := s.GroupFromPset(name)
	if err != nil {
		return nil, err
	}
	return &Info{entries: []infoEntry{{"mpi_size", strconv.Itoa(g.Size())}}}, nil
}

// SetErrhandler is MPI_Session_set_errhandler.
func (s *Session) SetErrhandler(h *Errhandler) error { return h.replace(&s.errhandler, SessionObject) }

// Errhandler returns the handler to run for a failure, without a new reference.
func (s *Session) Errhandler() *Errhandler { return s.errhandler }
