package param

import (
	"fmt"
	"strconv"
	"time"
)

// Checkpoints holds the settings of checkpoint and restart.
type Checkpoints struct {
	CheckpointDir   string        `env:"GOMPI_CHECKPOINT_DIR" help:"The folder for checkpoints, which all hosts must see. Without it none are taken. mpiexec --checkpoint-dir sets it."`
	CheckpointEvery time.Duration `env:"GOMPI_CHECKPOINT_EVERY" default:"0s" help:"How long after the last checkpoint MPIX_Checkpoint_if_due takes the next, or 0s for no timer. mpiexec --checkpoint-every sets it."`
	CheckpointGrace time.Duration `env:"GOMPI_CHECKPOINT_GRACE" default:"25s" help:"How long a job may run on after SIGTERM to take a last checkpoint. With 0s, SIGTERM ends it at once."`
	CheckpointRun   string        `env:"GOMPI_CHECKPOINT_RUN" help:"The run, as gompi checkpoint list shows it, whose checkpoints the job may use and replace. By default a restart continues the run of the newest checkpoint, and any other job starts a new one."`
	Restart         bool          `env:"GOMPI_RESTART" default:"false" help:"Resume from the newest whole checkpoint, if there is one. mpiexec --restart sets it."`
	MaxRestarts     int           `env:"GOMPI_MAX_RESTARTS" default:"0" min:"0" help:"How often mpiexec restarts a job that has failed. Other launchers ignore it. mpiexec --max-restarts sets it."`
}

// ChosenRun returns CheckpointRun as a number, or 0 without one. It also checks that the settings fit together.
func (c *Checkpoints) ChosenRun() (run uint64, err error) {
	for _, needy := range []struct {
		set  bool
		name string
	}{
		{c.Restart, "--restart (GOMPI_RESTART)"},
		{c.CheckpointEvery > 0, "--checkpoint-every (GOMPI_CHECKPOINT_EVERY)"},
		{c.MaxRestarts > 0, "--max-restarts (GOMPI_MAX_RESTARTS)"},
	} {
		if needy.set && c.CheckpointDir == "" {
			return 0, fmt.Errorf("%s needs a folder: name one with --checkpoint-dir (GOMPI_CHECKPOINT_DIR)", needy.name)
		}
	}
	if c.CheckpointRun == "" {
		return 0, nil
	}
	if run, err = strconv.ParseUint(c.CheckpointRun, 16, 64); err != nil || run == 0 {
		return 0, fmt.Errorf("GOMPI_CHECKPOINT_RUN=%q is not valid: it must be up to 16 hexadecimal digits, not all 0, "+
			"as `gompi checkpoint list` shows them", c.CheckpointRun)
	}
	return run, nil
}
