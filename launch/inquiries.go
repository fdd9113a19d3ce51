package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
	"gompi/impl/posix"
	"gompi/launch/survey"
)

// mpiexec answers `gompi ps` and `gompi status` on an abstract Unix socket, which leaves no file
// behind. A question is one byte, and the answer text. Each side checks the other's user.

const inquiryPrefix = "@gompi-job-"

// Question is what a job can be asked.
type Question byte

// The questions.
const (
	// Summary gives the ranks, the hosts, the time so far and the command, with tabs between them.
	Summary Question = 's'
	Status  Question = 'r'
)

const statusSurveyTime = 3 * time.Second

// takeInquiries does nothing if it cannot: the job matters more.
func (s *supervisor) takeInquiries() {
	listener, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	// Containers may share their sockets but not their pids, and nobody can take an unknown name first.
	name := fmt.Sprintf("%s%d-%d-%x", inquiryPrefix, os.Geteuid(), os.Getpid(), gate.Unique())
	if unix.Bind(listener, &unix.SockaddrUnix{Name: name}) != nil || unix.Listen(listener, 16) != nil {
		posix.CloseQuietly(listener)
		return
	}
	began := time.Now()
	go func() {
		for {
			fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
			switch {
			case err != nil:
				time.Sleep(100 * time.Millisecond) // descriptors may be short
			case !isOwn(fd):
				posix.CloseQuietly(fd)
			default:
				go s.answerInquiry(os.NewFile(uintptr(fd), "inquiry"), began)
			}
		}
	}()
}

func isOwn(socket int) bool {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err == nil && int(peer.Uid) == os.Geteuid()
}

func (s *supervisor) answerInquiry(conn *os.File, began time.Time) {
	defer func() { _ = conn.Close() }()                        // a socket has nothing to flush
	_ = conn.SetDeadline(time.Now().Add(4 * statusSurveyTime)) // a socket always takes one
	var question [1]byte
	if _, err := conn.Read(question[:]); err != nil {
		return
	}
	age, answer := time.Since(began).Round(time.Second), make(chan string, 1)
	s.post(func() {
		size, command := s.plan.Size(), quoteWords(s.plan.Programs[0].Args)
		if Question(question[0]) == Summary {
			answer <- fmt.Sprintf("%d\t%d\t%v\t%s", size, max(len(s.plan.Hosts), 1), age, command)
			return
		}
		s.survey(survey.Describe, statusSurveyTime, func(states []survey.State) {
			answer <- fmt.Sprintf("job %d has run for %v: %s\n%s", os.Getpid(), age, command, survey.Status(states))
		})
	})
	_ = gate.Send(conn, []byte(<-answer)) // the asker has left
}

func quoteWords(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if quoted := strconv.Quote(word); word == "" || quoted[1:len(quoted)-1] != word || strings.Contains(word, " ") {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

// RunningJob is an mpiexec on this host.
type RunningJob struct {
	PID    int
	Own    bool
	socket string
}

// RunningJobs lists those of all users.
func RunningJobs() (jobs []RunningJob, err error) {
	sockets, err := os.ReadFile("/proc/net/unix")
	if err != nil {
		return nil, fmt.Errorf("cannot look for jobs: %w", err)
	}
	for _, word := range strings.Fields(string(sockets)) {
		var user, pid int
		var unique uint64
		if !strings.HasPrefix(word, inquiryPrefix) {
			continue
		}
		if _, err := fmt.Sscanf(word, inquiryPrefix+"%d-%d-%x", &user, &pid, &unique); err == nil {
			jobs = append(jobs, RunningJob{pid, user == os.Geteuid(), word})
		}
	}
	slices.SortFunc(jobs, func(a, b RunningJob) int { return strings.Compare(a.socket, b.socket) })
	jobs = slices.Compact(jobs) // each connection is listed too
	slices.SortStableFunc(jobs, func(a, b RunningJob) int { return a.PID - b.PID })
	return jobs, nil
}

// ErrSilent is for an mpiexec that takes the question and does not answer.
var ErrSilent = errors.New("its mpiexec does not answer, and may be stopped")

// Ask returns the job's answer.
func (j RunningJob) Ask(question Question) (string, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	conn := os.NewFile(uintptr(fd), "inquiry")
	defer func() { _ = conn.Close() }() // a socket has nothing to flush
	switch err = unix.Connect(fd, &unix.SockaddrUnix{Name: j.socket}); {
	case errors.Is(err, unix.EAGAIN):
		return "", ErrSilent
	case err != nil:
		return "", errors.New("it has ended")
	case !isOwn(fd):
		return "", errors.New("it is not yours, and only a job's owner may ask")
	}
	patience := statusSurveyTime
	if question == Status {
		patience *= 3
	}
	_ = conn.SetDeadline(time.Now().Add(patience)) // a socket always takes one
	_ = gate.Send(conn, []byte{byte(question)})    // reading fails too
	answer, err := io.ReadAll(conn)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "", ErrSilent
	case len(answer) == 0:
		return "", errors.New("it has ended")
	}
	return string(answer), nil
}
