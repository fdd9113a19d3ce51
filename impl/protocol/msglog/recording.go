package msglog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gompi/impl/param"
	"gompi/impl/pmi"
)

// Recording is the journal of one rank of a job that ran with --record.
type Recording struct {
	Rank, Size int
	// Executable, Args and Dir say how the rank was started.
	Executable string
	Args       []string
	Dir        string
	Host       string

	appNum, universeSize int
	hosts                []int
	settings             []string // as NAME=value

	file  *os.File
	head  header
	first int // where the record after the description starts
}

// RecordingOf returns the name of a rank's file.
func RecordingOf(dir string, rank int) string {
	return filepath.Join(dir, "rank-"+strconv.Itoa(rank)+".recording")
}

// createRecording returns a file that is new or holds an earlier recording.
func createRecording(dir string, rank int) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(RecordingOf(dir, rank), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return file, nil
	}
	if _, err = readHeader(file); err != nil {
		_ = file.Close() // it was only read
		return nil, fmt.Errorf("%s is in the way: %w", file.Name(), err)
	}
	return file, nil
}

func isSetting(entry string) bool { return strings.HasPrefix(entry, param.Prefix) }

func describe(job pmi.Job, environ []string) []byte {
	out := appendNumbers(nil, job.Rank, job.Size, job.AppNum, job.UniverseSize)
	for rank := range job.Size {
		out = appendNumbers(out, job.Hosts.Of(rank))
	}
	// What cannot be told is left empty, and the user must then name the command.
	executable, _ := os.Executable()
	dir, _ := os.Getwd()
	host, _ := os.Hostname()
	args, _ := os.ReadFile("/proc/self/cmdline")
	out = appendText(appendText(appendText(out, host), executable), dir)
	out = appendTexts(out, strings.Split(strings.TrimSuffix(string(args), "\x00"), "\x00"))
	return appendTexts(out, slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return !isSetting(entry) }))
}

// OpenRecording reads what a recording says of its job.
func OpenRecording(name string) (*Recording, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	r := &Recording{file: file}
	if err = r.readDescription(); err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot replay %s: %w", name, err)
	}
	return r, nil
}

func (r *Recording) readDescription() (err error) {
	if r.head, err = readHeader(r.file); err != nil {
		return err
	}
	if info, err := r.file.Stat(); err != nil || r.head.End > uint64(info.Size()) || r.head.End <= headerBytes {
		return errors.Join(err, errors.New("it is cut short"))
	}
	in := newReader(r.file, headerBytes, int(r.head.End), 0)
	if err = in.next(); err != nil {
		return err
	}
	f := fields{rest: in.data}
	r.Rank, r.Size, r.appNum, r.universeSize = f.number(), f.number(), f.number(), f.number()
	for len(r.hosts) < r.Size && !f.bad {
		r.hosts = append(r.hosts, f.number())
	}
	r.Host, r.Executable, r.Dir, r.Args, r.settings, r.first = f.text(), f.text(), f.text(), f.texts(), f.texts(), in.at
	if in.kind != described || f.bad || r.Rank >= r.Size {
		return errForeign
	}
	return nil
}

// Close is for a recording that no Log has taken over.
func (r *Recording) Close() { _ = r.file.Close() } // it was only read

// Launcher stands in for the job's.
func (r *Recording) Launcher() pmi.Client { return standIn{pmi.InProcessOn(r.hosts)[r.Rank], r} }

type standIn struct {
	pmi.Client
	recording *Recording
}

func (s standIn) Job() pmi.Job {
	job := s.Client.Job()
	job.AppNum, job.UniverseSize = s.recording.appNum, s.recording.universeSize
	return job
}

// Settings returns the job's, since they choose its algorithms, with those about replays from the present ones.
func (r *Recording) Settings(present *param.Settings) *param.Settings {
	s, _, _ := param.Load(r.settings) // one that is no longer valid keeps its default
	s.Logging = param.Logging{Replay: present.Replay, ReplayCheck: present.ReplayCheck}
	return s
}
