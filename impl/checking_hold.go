package impl

// holdsBack reports whether a call of this rank's waits only because it is being checked.
func (k *checking) holdsBack() bool { return k.Checker != nil && k.HoldsBack() }

// letGo lets such calls go on, since the job is stuck. others says which call and line a rank is blocked in.
func (k *checking) letGo(others func(rank int) string) {
	if k.Checker != nil {
		k.LetGo(others)
	}
}

// stallsAreWatched reports whether mpiexec would call letGo if the job were stuck.
func (p *Process) stallsAreWatched() bool {
	return p.control != nil && !p.dev.Threads() && !p.life.hadSessions && len(p.bridges) == 0
}
