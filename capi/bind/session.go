package bind

import (
	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
)

type sessionValue = *impl.Session

var (
	sessions = table[impl.Session]{null: abi.MPI_SESSION_NULL, nullName: "MPI_SESSION_NULL", noun: "session", class: errs.Session}
	// groupSessions has the session that each group handle derives from, if any.
	groupSessions = map[int32]*impl.Session{}

	watchingExit bool
	exiting      bool // the process is ending with success
)

// session also makes the call's first valid session the one that it works in.
func (c *call) session(handle int32, name string) *impl.Session {
	s := sessions.check(c, handle, name)
	if c.within == nil {
		c.within = s
	}
	return s
}

func sessionHandle(s *impl.Session) int32 {
	if s == nil {
		return abi.MPI_SESSION_NULL
	}
	return sessions.share(s, &s.Handle)
}

// group makes the call work in the group's session.
func (c *call) group(handle int32, name string) *group.Group {
	g := groups.check(c, handle, name)
	if g != nil && c.within == nil {
		c.within = groupSessions[handle]
	}
	return g
}

// groupHandle passes the session of the call's arguments on to a new group.
func (c *call) groupHandle(g *group.Group) int32 {
	handle, s := groupHandle(g), c.within
	if c.blamed != nil {
		s = c.blamed.Session()
	}
	if s != nil && g != nil && g.Size() > 0 {
		groupSessions[handle] = s
	} else {
		delete(groupSessions, handle)
	}
	return handle
}

func sessionInit(info *impl.Info, h *errhandler) (*impl.Session, error) {
	s, err := proc.SessionInit(info, h.orInitial())
	if err != nil {
		return nil, err
	}
	if mainThread == 0 {
		started()
	}
	openLane()
	return s, nil
}

func sessionFinalize(a mem.Addr, s *impl.Session) error {
	err := s.Finalize()
	if !s.Finalized() {
		return err
	}
	*mem.At[int32](a) = s.Handle
	sessions.free(a)
	if idleErr := closeIfIdle(); err == nil {
		err = idleErr
	}
	return err
}

// processExits runs among the exit hooks. Later ones may yet finalize something.
func processExits() error {
	exiting = true
	return closeIfIdle()
}

func closeIfIdle() error {
	if proc.Active() {
		return nil
	}
	fastLane.Close()
	if exiting {
		err := proc.Exit()
		if code := proc.AwaitSpawned(); code != 0 && err == nil {
			return spawnedFailure(code)
		}
		if proc.HasFindings() && err == nil {
			return findings{}
		}
		return err
	}
	// A hook that is added while the process exits still runs.
	if proc.Device() != nil || proc.MustAwaitSpawned() || proc.HasFindings() {
		watchExit()
	}
	return nil
}

func watchExit() {
	if !watchingExit && host.WatchExit != nil {
		watchingExit = true
		host.WatchExit()
	}
}

// nthPset stores as much of the name as fits, and returns the room that all of it needs.
func nthPset(s *impl.Session, n, room int, to mem.Addr) (needed int, err error) {
	name, err := s.GetNthPset(n)
	switch {
	case err != nil:
		return 0, err
	case room < 0:
		return 0, errs.Invalid(errs.Arg, "pset_len", room, "must not be negative")
	case room > 0 && to == 0:
		return 0, badPointer("pset_name", 0)
	}
	storeString(to, room, name)
	return len(name) + 1, nil
}

func (c *call) origin(stringtag string, info *impl.Info, h *errhandler) impl.Origin {
	return impl.Origin{Session: c.within, Stringtag: stringtag, MaxTag: maxStringtag(), Info: info, Errhandler: h.orInitial()}
}
