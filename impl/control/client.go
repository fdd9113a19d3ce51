package control

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Client is a rank's end of the link. A goroutine of its own hands each note to the
// handler of its topic, in order. Notes wait until their topic has one.
type Client struct {
	*Link
	failed func(error)
	ended  chan struct{}

	mu       sync.Mutex // held while a handler runs
	handlers map[Topic]func(Note)
	early    []Note
}

// NewClient serves a link until it closes. failed hears of a handler that panics.
func NewClient(link *Link, failed func(error)) *Client {
	c := &Client{Link: link, failed: failed, ended: make(chan struct{}), handlers: map[Topic]func(Note){}}
	go c.serve()
	return c
}

func (c *Client) serve() {
	defer close(c.ended)
	defer func() {
		if cause := recover(); cause != nil {
			c.failed(fmt.Errorf("a note from mpiexec could not be handled: %v", cause))
		}
	}()
	for {
		n, err := c.Receive()
		if err != nil {
			return
		}
		c.dispatch(n)
	}
}

func (c *Client) dispatch(n Note) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if handle := c.handlers[n.Topic]; handle != nil {
		handle(n)
	} else {
		c.early = append(c.early, n)
	}
}

// Handle sets a topic's handler, and runs it at once on the notes that have waited.
// A handler holds up all later notes, so it should pass its note on rather than wait.
func (c *Client) Handle(topic Topic, handle func(Note)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handlers[topic] = handle
	c.early = slices.DeleteFunc(c.early, func(n Note) bool {
		if n.Topic == topic {
			handle(n)
		}
		return n.Topic == topic
	})
}

// Ask sends a note and waits for one of the same topic, which must have no other use meanwhile.
func (c *Client) Ask(question Note) (Note, error) {
	answers := make(chan Note, 1)
	c.Handle(question.Topic, func(n Note) { answers <- n })
	if err := c.Send(question); err != nil {
		return Note{}, fmt.Errorf("cannot ask mpiexec about %s: %w", question.Topic, err)
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-c.ended:
		return Note{}, errors.New("mpiexec has closed its control link")
	}
}
