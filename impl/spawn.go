package impl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"gompi/impl/errs"
	"gompi/impl/pmi"
	"gompi/impl/protocol"
	"gompi/launch/spawn"
	"gompi/launch/wire"
)

// The root of a spawn has a further mpiexec run the children as a job of their
// own, and accepts them at a port. They connect in MPI_Init.

// disconnectTime lets this side finish an MPI_Comm_disconnect that the children were through with when they failed.
const disconnectTime = 200 * time.Millisecond

// spawnedJob is a job that this process has spawned as the root.
type spawnedJob struct {
	*spawn.Job
	connected atomic.Bool // its failure ends this job too
}

// SpawnCount says how many of a command's MaxProcs have started.
type SpawnCount struct{ Asked, Started int }

// spawnOutcome is what the root tells the other ranks.
type spawnOutcome struct {
	counts []SpawnCount
	class  int
	text   string
}

func (o *spawnOutcome) layout(c *wire.Codec) {
	wire.List(c, &o.counts, func(c *wire.Codec, count *SpawnCount) {
		wire.Number(c, &count.Asked)
		wire.Number(c, &count.Started)
	})
	wire.Number(c, &o.class)
	wire.String(c, &o.text)
}

// Spawn is MPI_Comm_spawn_multiple. Only the root calls commands, which reads
// its arguments. The counts are valid on failure too.
func (c *Comm) Spawn(commands func() ([]Command, error), root int) (*Comm, []SpawnCount, error) {
	if err := c.proc.protocols.Allow(protocol.OtherJobs); err != nil {
		return nil, nil, err
	}
	if err := c.requireIntra("comm"); err != nil {
		return nil, nil, err
	}
	if root < 0 || root >= c.Size() {
		return nil, nil, errs.Invalid(errs.Root, "root", root, "must be at least 0 and below the communicator's size, %d", c.Size())
	}
	var job *spawnedJob
	var port string
	var counts []SpawnCount
	var err error
	if c.Rank() == root {
		if job, port, counts, err = c.proc.startJob(commands); err == nil {
			defer func() { _ = c.proc.ClosePort(port) }() // the program does not know its name, so it is open
		}
	}
	var children *Comm
	if counts, err = c.shareOutcome(counts, err, root); err == nil {
		children, err = c.accept(port, nil, root, job.unjoinable)
		counts, err = c.shareOutcome(counts, spawnError(err), root)
	}
	if err != nil {
		if job != nil {
			c.proc.unlocked(job.Cancel)
		}
		for i := range counts {
			counts[i].Started = 0
		}
		return nil, counts, err
	}
	if job != nil {
		children.spawned = job
		c.proc.adopt(job)
	}
	return children, counts, nil
}

func spawnError(err error) error {
	if err == nil {
		return nil
	}
	return errs.New(errs.Spawn, "%v", err)
}

// startJob returns once the children are on their way.
func (p *Process) startJob(read func() ([]Command, error)) (_ *spawnedJob, port string, counts []SpawnCount, err error) {
	commands, err := read()
	if err != nil {
		return nil, "", nil, err
	}
	for _, command := range commands {
		if command.MaxProcs < 0 || command.MaxProcs > pmi.MaxRanks { // the error codes have no length then
			counts = nil
			break
		}
		counts = append(counts, SpawnCount{Asked: command.MaxProcs})
	}
	request, ranks, err := p.spawnRequest(commands)
	if err != nil {
		return nil, "", counts, err
	}
	job, err := spawn.NewJob(func(control int) error { return p.startMpiexec(control, ranks) })
	if err != nil {
		return nil, "", counts, spawnError(err)
	}
	var remote bool
	if p.unlocked(func() { remote, err = job.Place(request) }); err != nil {
		return nil, "", counts, spawnError(err)
	}
	where := NewInfo()
	if remote {
		where.put(InterfacesKey, AllInterfaces)
	}
	if port, err = p.OpenPort(where); err != nil {
		p.unlocked(job.Cancel)
		return nil, "", counts, spawnError(err)
	}
	job.Start(port)
	for i, program := range request.Programs {
		counts[i].Started = program.Ranks
	}
	return &spawnedJob{Job: job}, port, counts, nil
}

func (p *Process) startMpiexec(control, ranks int) error {
	if host := p.host(); host != nil {
		return host.Spawn(control, ranks)
	}
	if !pmi.Unlaunched(*p.launcher.Load()) || p.config.StartMpiexec == nil {
		return errors.New("the launcher of this job cannot spawn processes for gompi: start the job with gompi's mpiexec")
	}
	return p.config.StartMpiexec(control)
}

// unjoinable fails once there is no more point in waiting for the children.
func (j *spawnedJob) unjoinable() error {
	if j == nil {
		return nil
	}
	switch ending := j.Ended(); {
	case ending == nil:
		return nil
	case ending.Text != "":
		return errs.New(errs.Spawn, "the spawned job has ended before its MPI_Init was through: %s", ending.Text)
	default:
		return errs.New(errs.Spawn, "the spawned job has ended with code %d, without calling MPI_Init", ending.Code)
	}
}

// shareOutcome gives every rank the root's counts and failure.
func (c *Comm) shareOutcome(counts []SpawnCount, failure error, root int) ([]SpawnCount, error) {
	outcome := spawnOutcome{counts: counts}
	if failure != nil {
		outcome.class, outcome.text = int(errs.ClassOf(failure)), failure.Error()
	}
	data := wire.Encode(outcome.layout)
	length := []int{len(data)}
	if err := c.team.Bcast(rawBuffer(length), root); err != nil {
		return counts, err
	}
	if c.Rank() != root {
		data = make([]byte, length[0])
	}
	outcome = spawnOutcome{}
	if err := cmp.Or(c.team.Bcast(rawBuffer(data), root), wire.Decode(data, outcome.layout)); err != nil {
		return counts, err
	}
	if outcome.text != "" {
		return outcome.counts, errs.New(errs.Class(outcome.class), "%s", outcome.text)
	}
	return outcome.counts, failure
}

// adopt ties this job's fate to that of the children.
func (p *Process) adopt(job *spawnedJob) {
	job.connected.Store(true)
	job.Join()
	p.spawned = slices.DeleteFunc(p.spawned, func(old *spawnedJob) bool {
		return old.Gone() && !old.Wait().Failed()
	})
	p.spawned = append(p.spawned, job)
	go func() {
		if ending := job.Wait(); ending.Failed() {
			if time.Sleep(disconnectTime); job.connected.Load() && p.config.EndJob != nil {
				p.config.EndJob(ending.Code, fmt.Sprintf("a job that this rank spawned, and is connected to, has ended with code %d", ending.Code))
			}
		}
	}()
}

// release notes that the children, if there are any, no longer share this job's fate.
func (j *spawnedJob) release() {
	if j != nil {
		j.connected.Store(false)
	}
}

// MustAwaitSpawned reports whether the process is through with MPI, and has spawned jobs that no mpiexec waits for.
func (p *Process) MustAwaitSpawned() bool {
	return len(p.spawned) > 0 && p.dev == nil && !p.life.aborted.Load() && pmi.Unlaunched(p.life.left)
}

// AwaitSpawned is for a process that exits with success. It waits for those
// jobs, and returns the exit code of the first that has failed.
func (p *Process) AwaitSpawned() (code int) {
	if !p.MustAwaitSpawned() {
		return 0
	}
	jobs := p.spawned
	p.spawned = nil
	for _, job := range jobs {
		code = cmp.Or(code, job.Wait().Code)
	}
	return code
}

// joinParent connects a spawned job to the one that has spawned it.
func (p *Process) joinParent() (err error) {
	host, port := p.host(), ""
	if host != nil {
		port, err = host.ParentPort()
	}
	if port != "" {
		p.parent, err = p.world.Connect(port, nil, 0)
	}
	if err != nil {
		return errs.New(errs.Other, "cannot connect to the job that has spawned this one: %v", err)
	}
	if p.parent != nil {
		p.parent.name = "MPI_COMM_PARENT"
	}
	return nil
}

// GetParent is MPI_Comm_get_parent.
func (p *Process) GetParent() *Comm {
	if p.parent != nil && (p.parent.freed || !p.WorldActive()) {
		p.parent = nil
	}
	return p.parent
}
