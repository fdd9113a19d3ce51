package msglog

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/control"
)

// openJournal finds the journal of an earlier life or of a recording, or else starts one.
func (l *Log) openJournal() (err error) {
	l.past.reader = new(reader)
	if r := l.config.Replay; r != nil {
		l.file, l.past.end, l.past.polls = r.file, int(r.head.End), r.head.Polls
		l.replayFrom(r.first)
		return nil
	}
	if l.config.Device.Settings.Recover {
		if err = l.inheritJournal(); err != nil {
			return err
		}
	}
	inherited := l.file != nil
	if !inherited {
		if err = l.createJournal(); err != nil {
			return l.cannotWrite(err)
		}
	}
	if l.config.Device.Settings.Recover {
		// A wrapper's child may outlive the wrapper for a moment.
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = unix.FcntlFlock(l.file.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK})
		}
	}
	if l.journal, err = openJournal(l.file); err != nil {
		return l.cannotWrite(err)
	}
	if inherited {
		l.past.end, l.past.polls = l.journal.end(), l.journal.head.Polls
		if l.replayFrom(headerBytes); l.past.next != nil && l.past.next.kind == described {
			l.advance()
		}
		return nil
	}
	if l.config.Device.Settings.Record != "" {
		l.write(described, 0, describe(l.config.Device.PMI.Job(), l.config.Environ))
	}
	if l.config.Device.Settings.Recover {
		_, err = l.config.Control.Ask(control.Note{Topic: control.Journal, Descriptors: []int{int(l.file.Fd())}})
	}
	return err
}

func (l *Log) inheritJournal() error {
	if l.config.Control == nil {
		return errors.New("GOMPI_RECOVER needs a launcher that restarts ranks: start the job with gompi's `mpiexec --recover`")
	}
	answer, err := l.config.Control.Ask(control.Note{Topic: control.Journal})
	if l.lives = answer.Code; len(answer.Descriptors) > 0 {
		l.file = os.NewFile(uintptr(answer.Descriptors[0]), "the journal")
	}
	return err
}

func (l *Log) createJournal() (err error) {
	if settings := l.config.Device.Settings; settings.Record != "" {
		l.file, err = createRecording(settings.Record, l.config.Device.PMI.Job().Rank)
	} else {
		l.file, err = temporaryFile(settings.LogDir)
	}
	if err != nil {
		return err
	}
	return startJournal(l.file)
}

func (l *Log) cannotWrite(cause error) error {
	if dir := l.config.Device.Settings.Record; dir != "" {
		return fmt.Errorf("cannot write the recording in %q: %w; give --record a folder with room", dir, cause)
	}
	return fmt.Errorf("cannot write the journal for --recover: %w; set GOMPI_LOG_DIR to a folder with room", cause)
}
