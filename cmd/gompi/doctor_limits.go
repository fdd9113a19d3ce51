package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/launch"
)

const (
	// leastAddressSpace is the library's own 1400 MiB, and a small program's.
	leastAddressSpace = 1450 << 20
	ampleAddressSpace = 4 << 30
	leastLockedMemory = 3 << 20
	usualStack        = 8 << 20
	// threadsPerRank has room for those of the Go runtime.
	threadsPerRank = 10
	// manyRanks is what a host should allow, since small jobs often have more ranks than cores.
	manyRanks = 64
)

func kibibytes(limit uint64) string {
	return either(limit == unix.RLIM_INFINITY, "unlimited", fmt.Sprint(limit>>10, " KiB"))
}

func (p *patient) addressSpace() finding {
	const remedy = "raise `ulimit -v`, or the batch system's limit on virtual memory"
	switch limit := p.limit(unix.RLIMIT_AS).Cur; {
	case limit < leastAddressSpace:
		return trouble.say("%s, and a rank needs %s (not of memory); %s", kibibytes(limit), kibibytes(leastAddressSpace), remedy)
	case limit < ampleAddressSpace:
		return caution.say("%s, of which gompi takes 1400 MiB; if allocations fail, %s", kibibytes(limit), remedy)
	default:
		return fine.say("%s", kibibytes(limit))
	}
}

// roomForRanks judges a limit by how many ranks it allows.
func (p *patient) roomForRanks(limit string, ranks int, remedy string) finding {
	text := fmt.Sprintf("%s, enough for %d ranks on this host", limit, ranks)
	switch {
	case ranks < 2:
		return trouble.say("%s, too few for two ranks; %s", limit, remedy)
	case ranks < max(p.cpus, manyRanks):
		return caution.say("%s; for more, %s", text, remedy)
	}
	return fine.say("%s", text)
}

// openFiles goes by the hard limit, to which mpiexec and the ranks raise their own.
func (p *patient) openFiles() finding {
	limit := int(min(p.limit(unix.RLIMIT_NOFILE).Max, math.MaxInt32))
	return p.roomForRanks(fmt.Sprint(limit), launch.RanksWithin(limit), "raise `ulimit -Hn`, or nofile in /etc/security/limits.conf")
}

func (p *patient) processes() finding {
	limit, remedy := p.limit(unix.RLIMIT_NPROC).Cur, "raise `ulimit -u`"
	if p.root { // whom that limit does not bind
		limit = unix.RLIM_INFINITY
	}
	// A container sees its own group at the top.
	for _, file := range []string{"/sys/fs/cgroup/pids.max", "/sys/fs/cgroup/pids/pids.max"} {
		if most, err := strconv.ParseUint(p.read(file), 10, 64); err == nil && most < limit {
			limit, remedy = most, "raise the container's limit, as with `docker run --pids-limit`"
		}
	}
	if limit > math.MaxInt32 {
		return fine.say("unlimited")
	}
	return p.roomForRanks(fmt.Sprint(limit, " with their threads"), int(limit)/threadsPerRank-1, remedy)
}

func (p *patient) lockableMemory() finding {
	const remedy = "set `ulimit -l unlimited`, or LimitMEMLOCK=infinity for sshd or slurmd"
	limit, channel := p.limit(unix.RLIMIT_MEMLOCK).Cur, p.settings.Channel
	switch {
	case limit == unix.RLIM_INFINITY:
		return fine.say("unlimited")
	case channel != "ib" && (channel != "auto" || p.adapters == 0):
		return fine.say("%s, which matters only with InfiniBand or RoCE", kibibytes(limit))
	case p.mayLockAll():
		return fine.say("%s, which CAP_IPC_LOCK lifts", kibibytes(limit))
	case limit >= leastLockedMemory:
		return caution.say("%s, so InfiniBand will copy large messages; %s", kibibytes(limit), remedy)
	case channel == "ib":
		return trouble.say("%s, and GOMPI_CHANNEL=ib needs %s; %s", kibibytes(limit), kibibytes(leastLockedMemory), remedy)
	}
	return caution.say("%s, too little for InfiniBand, so jobs will use TCP; %s", kibibytes(limit), remedy)
}

// status returns a field of /proc/self/status.
func (p *patient) status(field string) string {
	_, rest, _ := strings.Cut(p.read("/proc/self/status"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (p *patient) mayLockAll() bool {
	capabilities, _ := strconv.ParseUint(p.status("CapEff"), 16, 64) // none if it does not say
	return capabilities>>unix.CAP_IPC_LOCK&1 != 0
}

func (p *patient) stack() finding {
	limit := p.limit(unix.RLIMIT_STACK).Cur
	if limit < usualStack {
		return caution.say("%s, so large local arrays will crash a program; raise `ulimit -s` to 8192 or more", kibibytes(limit))
	}
	return fine.say("%s", kibibytes(limit))
}

func (p *patient) fileSize() finding {
	if limit := p.limit(unix.RLIMIT_FSIZE).Cur; limit != unix.RLIM_INFINITY {
		return caution.say("%s, which also bounds shared memory and checkpoints; if MPI_Init fails, set `ulimit -f unlimited`", kibibytes(limit))
	}
	return fine.say("unlimited")
}

func (p *patient) coreFiles() finding {
	pattern, limit := p.read("/proc/sys/kernel/core_pattern"), p.limit(unix.RLIMIT_CORE).Cur
	if handler, piped := strings.CutPrefix(pattern, "|"); piped {
		handler, _, _ = strings.Cut(handler, " ")
		return fine.say("they go to %s", handler)
	}
	if limit == 0 {
		return caution.say("a rank that crashes leaves none; to get them, set `ulimit -c unlimited`")
	}
	return fine.say("%s, named %q", kibibytes(limit), pattern)
}

func (p *patient) cpuQuota() finding {
	switch cores, limited := p.quota(); {
	case !limited:
		return fine.say("none")
	case cores < float64(p.cpus):
		return caution.say("%.3g CPUs' worth of time for %d CPUs, so more than %d busy ranks are throttled; start no more, "+
			"or raise the quota (`docker run --cpus`, CPUQuota=)", cores, p.cpus, max(int(cores), 1))
	default:
		return fine.say("%.3g CPUs' worth of time", cores)
	}
}

func (p *patient) cpuAffinity() finding {
	if online := strings.Count(p.read("/proc/stat"), "\ncpu"); p.cpus < online {
		return caution.say("ranks started from here share %d of the host's %d CPUs; for more, leave taskset out "+
			"or ask the batch system or container for them", p.cpus, online)
	}
	return fine.say("all %d CPUs", p.cpus)
}
