package impl

import (
	"encoding/binary"
	"strings"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/protocol/msglog"
)

// logging is the state of --recover, --record and `gompi replay`.
type logging struct {
	log    *msglog.Log       // nil unless the open device has one
	replay *msglog.Recording // nil unless it stands in for the job
}

// join connects to the launcher, or to a recording in its place.
func (p *Process) join() (launcher pmi.Client, err error) {
	settings, _, _ := param.Load(p.config.Environ()) // opening the device reports a bad one
	if settings.Replay == "" {
		return p.config.Connect()
	}
	if p.logging.replay, err = msglog.OpenRecording(settings.Replay); err != nil {
		return nil, err
	}
	return p.logging.replay.Launcher(), nil
}

// recordedSize returns the size of the job that is to be replayed, or 0.
func (p *Process) recordedSize() int {
	settings, _, _ := param.Load(p.config.Environ()) // opening the device reports a bad one
	recording, err := msglog.OpenRecording(settings.Replay)
	if err != nil {
		return 0
	}
	defer recording.Close()
	return recording.Size
}

// willLog reports whether the device has a message log, or will have when it opens.
func (p *Process) willLog() bool {
	if p.dev != nil {
		return p.logging.log != nil
	}
	settings, _, _ := param.Load(p.config.Environ()) // opening the device reports a bad one
	return settings.Recover || settings.Record != "" || settings.Replay != ""
}

// chooseLog puts a message log at the bottom of the stack, if the settings ask for one.
func (p *Process) chooseLog(device ch3.Config) (err error) {
	config := msglog.Config{
		Device: device, Environ: p.config.Environ(), Replay: p.logging.replay,
		Routes: func() ([]ch3.Route, error) { return p.config.Routes(p.settings, p.job) },
		Flush: func() {
			if flush := p.checkpoints.Host.Flush; flush != nil {
				flush()
			}
		},
		Fail: func(cause error) { p.endJob(1, cause.Error()) },
	}
	switch p.logging.log = nil; {
	case !msglog.Wanted(&config):
		return nil
	case p.life.openings > 1:
		return errs.New(errs.UnsupportedOperation,
			"a first session after MPI_Finalize cannot be used with --recover or --record: start the session before MPI_Finalize")
	case device.Survival != nil:
		return errs.New(errs.UnsupportedOperation,
			"-disable-auto-cleanup cannot be used with --recover or --record, since a rank's death cannot be replayed: leave one out")
	case p.settings.Recover:
		if config.Control, err = p.controlLink(); err != nil {
			return err
		}
	}
	if device.Lost == nil {
		config.Device.Lost = config.Fail
	}
	p.logging.log = msglog.New(config)
	p.checkpoints.Warn = p.logging.log.Warn
	p.protocols, p.checkpoints.Journal = append(p.protocols, p.logging.log.Protocol()), checkpointJournal{p.logging.log, p}
	return nil
}

// LogsClock reports whether MPI_Wtime must go through Wtime.
func (p *Process) LogsClock() bool { return p.logging.log != nil }

// Wtime returns now, or in a replay the time that the program was told the first time.
func (p *Process) Wtime(now float64) float64 {
	if p.logging.log == nil {
		return now
	}
	return p.logging.log.ReadClock(now)
}

// asFirstTime returns what find does, or in a replay, which may run on other hardware, what it did then.
func (p *Process) asFirstTime(find func() int) int {
	if p.logging.log == nil {
		return find()
	}
	found, _ := binary.Varint(p.logging.log.Decide(func() []byte { return binary.AppendVarint(nil, int64(find())) }))
	return int(found)
}

// printProtocols is their part of GOMPI_STATS.
func (p *Process) printProtocols(prefix string) {
	var state strings.Builder
	p.protocols.Dump(&state)
	for line := range strings.Lines(state.String()) {
		p.warn(prefix + strings.TrimSuffix(line, "\n"))
	}
}
