package impl

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"gompi/impl/errs"
	"gompi/impl/protocol/ckpt"
)

// checkpoints is the state of coordinated checkpoints.
type checkpoints struct{ *ckpt.Checkpointer }

// chooseCheckpoints adds their protocol, if the settings ask for it, before the device opens.
func (p *Process) chooseCheckpoints() error {
	settings := &p.settings.Checkpoints
	run, err := settings.ChosenRun()
	if err != nil {
		return err
	}
	var folder string
	if settings.CheckpointDir != "" {
		if folder, err = filepath.Abs(settings.CheckpointDir); err != nil {
			return fmt.Errorf("cannot tell where GOMPI_CHECKPOINT_DIR is: %w; give its whole path", err)
		}
	}
	p.checkpoints.Checkpointer = ckpt.New(ckpt.Config{
		Store: ckpt.Store(folder), Every: settings.CheckpointEvery, Restart: settings.Restart, Run: run,
		Rank: p.job.Rank, Ranks: p.job.Size, Context: deriveContext(0, forBuiltin, hashText("checkpoints"), 0),
		Device: p.Device, Obstacle: p.checkpointObstacle, Warn: p.warn,
	})
	if folder != "" {
		p.protocols = append(p.protocols, p.checkpoints.Protocol())
	}
	return nil
}

// Checkpoints returns what serves the MPIX_Checkpoint functions, while the device is open.
func (p *Process) Checkpoints() *ckpt.Checkpointer { return p.checkpoints.Checkpointer }

func (p *Process) checkpointObstacle() error {
	for _, id := range slices.Sorted(maps.Keys(p.contexts.comms)) {
		switch c := p.contexts.comms[id]; {
		case c.p2p.claimed > 0:
			return errs.New(errs.Pending, "a matched probe holds a message: receive it with MPI_Mrecv first")
		case c.bridge != nil && !c.freed:
			return errs.New(errs.UnsupportedOperation, "the job is connected to another: call MPI_Comm_disconnect first")
		case c.window != nil:
			if err := c.window.CheckIdle(); err != nil {
				return err
			}
		}
	}
	return nil
}

// endCheckpoints gives the signals back, and tells of saved messages that the program never came to.
func (p *Process) endCheckpoints() {
	if release := p.checkpoints.Host.Release; release != nil {
		release()
	}
	if err := p.checkpoints.CheckDelivered(); err != nil {
		p.warn(fmt.Sprintf("rank %d: %v", p.job.Rank, err))
	}
}
