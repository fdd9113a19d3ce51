package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// player is a job of two ranks that sleeps until it is given a turn, so that
// libraries can alternate faster than the machine's speed drifts. See src/turns.c.
type player struct {
	*library
	fifos   []*os.File
	replies chan string // closed when the job has ended
	stop    func()      // ends it by force
	err     error       // how it ended
}

// patience is how much longer than planned a job or a turn may take.
const patience = time.Minute

func (l *library) startPlayer() (p *player, err error) {
	const ranks = 2
	folder, err := os.MkdirTemp(filepath.Dir(l.program), "turns")
	if err != nil {
		return nil, err
	}
	p = &player{library: l, replies: make(chan string, 1)}
	for rank := range ranks {
		fifo, err := makeFIFO(filepath.Join(folder, strconv.Itoa(rank)))
		if err != nil {
			return nil, errors.Join(err, p.closeFIFOs())
		}
		p.fifos = append(p.fifos, fifo)
	}
	if err := p.launch(row{ranks: ranks}, "turns", folder); err != nil {
		return nil, errors.Join(err, p.closeFIFOs())
	}
	if _, err := p.await(0); err != nil {
		return nil, errors.Join(err, p.closeFIFOs())
	}
	return p, nil
}

func makeFIFO(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("making the FIFO %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDWR, 0) // with O_WRONLY it would wait for the reader
}

func (p *player) launch(r row, args ...string) error {
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	cmd := p.command(ctx, r, args...)
	var stdout, stderr strings.Builder
	lines, sink := io.Pipe()
	cmd.Stdout, cmd.Stderr = sink, &stderr
	if err := cmd.Start(); err != nil {
		stop()
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- errors.Join(cmd.Wait(), sink.Close()) }()
	go func() {
		defer close(p.replies)
		defer stop()
		for reader := bufio.NewReader(lines); ; {
			line, err := reader.ReadString('\n')
			if reply, ok := strings.CutPrefix(line, "reply"); ok && err == nil {
				p.replies <- reply
			} else if stdout.WriteString(line); err != nil {
				break
			}
		}
		if err := <-ended; err != nil {
			p.err = fmt.Errorf("%v: %w\n%s%s", cmd, err, &stdout, &stderr)
		}
	}()
	return nil
}

var errEnded = errors.New("the job ended before it replied")

// await returns the next reply. After an error the job has ended.
func (p *player) await(planned time.Duration) (string, error) {
	select {
	case reply, ok := <-p.replies:
		if ok {
			return reply, nil
		}
		return "", cmp.Or(p.err, errEnded)
	case <-time.After(planned + patience):
		p.stop()
		for range p.replies {
		}
		return "", errors.Join(fmt.Errorf("no reply after %v", planned+patience), p.err)
	}
}

// ask gives the job a turn of about the planned length, and returns the numbers of its reply.
func (p *player) ask(planned time.Duration, command ...any) ([]float64, error) {
	for _, fifo := range p.fifos {
		if _, err := fmt.Fprintln(fifo, command...); err != nil {
			return nil, err
		}
	}
	reply, err := p.await(planned)
	if err != nil {
		return nil, err
	}
	var numbers []float64
	for field := range strings.FieldsSeq(reply) {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, fmt.Errorf("the reply %q: %w", reply, err)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}

// askFor is ask for a reply of n numbers.
func (p *player) askFor(n int, planned time.Duration, command ...any) ([]float64, error) {
	numbers, err := p.ask(planned, command...)
	if err == nil && len(numbers) != n {
		return nil, fmt.Errorf("the reply %v to %v is not %d numbers", numbers, command, n)
	}
	return numbers, err
}

func (p *player) closeFIFOs() (err error) {
	for _, fifo := range p.fifos {
		err = errors.Join(err, fifo.Close())
	}
	return err
}

// finish lets the job end, and waits for that.
func (p *player) finish() error {
	err := p.closeFIFOs()
	if _, ending := p.await(0); !errors.Is(ending, errEnded) {
		p.stop()
		err = errors.Join(err, ending)
	}
	return err
}

// circle is the jobs that take turns. One that fails drops out.
type circle struct {
	players  []*player
	laps     int
	failed   []*library
	failures error
}

func startCircle(libs []*library) *circle {
	c := new(circle)
	for _, l := range libs {
		if p, err := l.startPlayer(); err != nil {
			c.fail(l, err)
		} else {
			c.players = append(c.players, p)
		}
	}
	return c
}

func (c *circle) fail(l *library, err error) {
	c.failed = append(c.failed, l)
	c.failures = errors.Join(c.failures, fmt.Errorf("%s: %w", l.title, err))
}

// lap gives each job a turn. A different one goes first each time.
func (c *circle) lap(turn func(*player) error) {
	for _, p := range rotated(c.players, c.laps) {
		if err := turn(p); err != nil {
			p.stop()
			_ = p.finish() // err says why it ended
			c.fail(p.library, err)
			c.players = slices.DeleteFunc(c.players, func(q *player) bool { return q == p })
		}
	}
	c.laps++
}

func (c *circle) finish() {
	for _, p := range c.players {
		if err := p.finish(); err != nil {
			c.fail(p.library, err)
		}
	}
}

func (c *circle) survivors(libs []*library) []*library {
	return slices.DeleteFunc(slices.Clone(libs), func(l *library) bool { return slices.Contains(c.failed, l) })
}

// rotated returns a copy of items that starts n further on.
func rotated[T any](items []T, n int) []T {
	first := n % max(1, len(items))
	return slices.Concat(items[first:], items[:first])
}
