package spawn

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Job is the spawner's view of a spawned job.
type Job struct {
	link   Link
	ending Ending
	ended  chan struct{} // ending is known
	gone   chan struct{} // its mpiexec has exited
}

// NewJob has start run an mpiexec with a copy of the descriptor as its ControlFD.
// Place must follow.
func NewJob(start func(control int) error) (*Job, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make a socket: %w", err)
	}
	defer func() { _ = unix.Close(ends[1]) }()
	j := &Job{link: NewLink(ends[0]), ended: make(chan struct{}), gone: make(chan struct{})}
	if err := start(ends[1]); err != nil {
		j.link.Close()
		return nil, err
	}
	return j, nil
}

// Place settles where the job will run, and reports whether any of it is on
// another machine. Start or Cancel must follow, unless it fails.
func (j *Job) Place(request Request) (remote bool, err error) {
	request.Version = Version
	var placement Placement
	if err = j.link.Send(&request); err == nil {
		err = j.link.Receive(&placement)
	}
	go j.watch()
	switch {
	case err != nil:
		err = fmt.Errorf("mpiexec gave no answer (%w); it must be from the same gompi as the library", err)
	case placement.Refusal != "":
		err = errors.New(placement.Refusal)
	default:
		return placement.Remote, nil
	}
	j.Cancel()
	return false, err
}

func (j *Job) watch() {
	if j.link.Receive(&j.ending) != nil {
		j.ending = Ending{Code: 1, Text: "its mpiexec was killed"}
	}
	close(j.ended)
	j.link.AwaitHangUp()
	j.link.Close()
	close(j.gone)
}

// Start starts the ranks, which will connect to the port. Join or Cancel must follow.
func (j *Job) Start(port string) { _ = j.link.Send(&Port{port}) } // a failure shows in Ended

// Join tells mpiexec that the ranks have connected.
func (j *Job) Join() { _ = j.link.Send(&Joined{}) } // a failure shows in Wait

// Cancel ends a job that has not joined, and waits until it is gone.
func (j *Job) Cancel() {
	j.link.HangUp()
	<-j.gone
}

// Ended returns how the job has ended, or nil while it runs.
func (j *Job) Ended() *Ending {
	select {
	case <-j.ended:
		return &j.ending
	default:
		return nil
	}
}

// Gone reports whether Wait would return at once.
func (j *Job) Gone() bool {
	select {
	case <-j.gone:
		return true
	default:
		return false
	}
}

// Wait returns once the job and its output are through.
func (j *Job) Wait() Ending {
	<-j.gone
	return j.ending
}
