package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/param"
)

const exitOnSIGTERM = exitSignalBase + int(unix.SIGTERM)

// Checkpoints returns the settings that rank 0 gets.
func (j *Job) Checkpoints() param.Checkpoints {
	settings, _, _ := param.Load(j.Programs[0].Env) // mpiexec has checked them
	return settings.Checkpoints
}

// lastCheckpointTime is how long the job may run on after SIGTERM.
func (j *Job) lastCheckpointTime() time.Duration {
	if c := j.Checkpoints(); c.CheckpointDir != "" {
		return c.CheckpointGrace
	}
	return 0
}

// askToStop passes SIGTERM on without ending the job, and reports false if that has no
// checkpoints or is ending anyway. The ranks die of the signal when they are ready.
func (s *supervisor) askToStop() bool {
	grace := s.plan.lastCheckpointTime()
	if grace == 0 || s.ending && !s.stopping {
		return false
	}
	if !s.stopping {
		s.stopping = true
		s.forward(unix.SIGTERM)
		s.forward(unix.SIGCONT)
		s.after(grace, func() {
			if !s.ending {
				s.announce(fmt.Sprintf("the job is still running %v after SIGTERM, and may lack its last checkpoint "+
					"(the limit comes from GOMPI_CHECKPOINT_GRACE)", grace))
			}
			s.interrupt(unix.SIGTERM)
		})
	}
	return true
}

// broken leaves out what the user has asked for, and what would fail in the same way again.
func (s *supervisor) broken() bool {
	for len(s.signals) > 0 {
		s.signalled((<-s.signals).(unix.Signal))
	}
	switch s.code {
	case 0, ExitNotExecutable, ExitNotFound, exitSignalBase + int(unix.SIGPIPE):
		return false
	}
	return s.ending && !s.impatient && !s.stopping
}

// mpiexec keeps the name of its job's folder in an open file, which /proc shows only to its owner.
const folderLabel = "gompi-checkpoint-dir"

// ShowCheckpointDir lets CheckpointDirOf find this process's folder.
func ShowCheckpointDir(folder string) error {
	fd, err := unix.MemfdCreate(folderLabel, unix.MFD_CLOEXEC)
	if err == nil {
		_, err = unix.Write(fd, []byte(folder))
	}
	return err
}

// CheckpointDirOf returns the folder of the job that an mpiexec on this host runs.
func CheckpointDirOf(pid int) (string, error) {
	descriptors := filepath.Join("/proc", strconv.Itoa(pid), "fd")
	var info unix.Stat_t
	if err := unix.Stat(descriptors, &info); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("this host has no process %d: give the pid of the job's mpiexec, or its checkpoint folder", pid)
	} else if err != nil || int(info.Uid) != os.Geteuid() {
		return "", fmt.Errorf("process %d is not yours, and only a job's owner may ask for a checkpoint", pid)
	}
	entries, _ := os.ReadDir(descriptors) // it may have just gone
	for _, entry := range entries {
		path := filepath.Join(descriptors, entry.Name())
		if target, _ := os.Readlink(path); target == "/memfd:"+folderLabel+" (deleted)" {
			folder, err := os.ReadFile(path)
			return string(folder), err
		}
	}
	return "", fmt.Errorf("process %d is no mpiexec that was started with --checkpoint-dir: give the pid of one, or the checkpoint folder", pid)
}
