package pmi

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"sync"

	"gompi/impl/gate"
)

const ownJobPrefix = "gompi-"

// NewJobName returns a name that no other job has, on any host.
func NewJobName() string {
	return fmt.Sprintf("%s%d-%016x", ownJobPrefix, os.Getpid(), rand.Uint64())
}

// InProcess returns the clients of a job whose ranks all live in this process.
// As under the strictest launcher, a value stays unseen until the next fence.
func InProcess(size int) []Client { return InProcessOn(make([]int, size)) }

// InProcessOn is InProcess with the ranks on pretended hosts.
func InProcessOn(hostOfRank []int) []Client {
	size, hosts := len(hostOfRank), NewHosts(hostOfRank)
	b := &board{secret: sync.OnceValue(gate.NewSecret), pending: map[string]string{}, visible: map[string]string{}}
	b.changed.L = &b.mu
	name := NewJobName()
	clients := make([]Client, size)
	for rank := range clients {
		job := Job{Name: name, Rank: rank, Size: size}
		job.Place(hosts)
		clients[rank] = &localClient{b, job}
	}
	return clients
}

// board is what the ranks of an in-process job share.
type board struct {
	secret           func() gate.Secret
	mu               sync.Mutex
	changed          sync.Cond
	pending, visible map[string]string
	waiting, fences  int
	broken           error // why no further fence can complete
}

func (b *board) breakFences(why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken == nil {
		b.broken = why
	}
	b.changed.Broadcast()
}

type localClient struct {
	*board
	job Job
}

func (c *localClient) Job() Job { return c.job }

func (c *localClient) Descriptor() int { return -1 }

func (c *localClient) Secret() (gate.Secret, error) { return c.secret(), nil }

func (c *localClient) Put(key, value string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending[key] = value
	return nil
}

func (c *localClient) Fence() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	fence := c.fences
	if c.waiting++; c.waiting == c.job.Size && c.broken == nil {
		maps.Copy(c.visible, c.pending)
		clear(c.pending)
		c.waiting = 0
		c.fences++
		c.changed.Broadcast()
	}
	for c.fences == fence {
		if c.broken != nil {
			return c.broken
		}
		c.changed.Wait()
	}
	return nil
}

func (c *localClient) GetFrom(_ int, key string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.visible[key]
	if !ok {
		return "", errNoKey(key)
	}
	return value, nil
}

func (c *localClient) Abort(code int, reason string) {
	c.breakFences(fmt.Errorf("rank %d aborted the job with code %d: %s", c.job.Rank, code, reason))
}

func (c *localClient) Close() error {
	c.breakFences(fmt.Errorf("rank %d has left the job", c.job.Rank))
	return nil
}

// Rejoin works in a job of one rank. In a larger one, Close has failed the others' fences.
func (c *localClient) Rejoin() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job.Size == 1 {
		c.broken = nil
	}
	return c.broken
}
