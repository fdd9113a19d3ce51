package impl

import (
	"strconv"
	"strings"

	"gompi/impl/protocol/check"
	"gompi/impl/request"
)

// hints has a bit for each of hintKeys. They are promises of the program's,
// which gompi keeps and reports but has no need of.
type hints uint8

func hintKeys() [5]string {
	return [...]string{
		"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
		"mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering",
	}
}

// SetInfo is MPI_Comm_set_info. Unknown keys and values are ignored, and hints
// that info does not name stay as they are.
func (c *Comm) SetInfo(info *Info) {
	for bit, key := range hintKeys() {
		switch strings.ToLower(strings.TrimSpace(info.value(key))) {
		case "true", "1":
			c.hints |= 1 << bit
		case "false", "0":
			c.hints &^= 1 << bit
		}
	}
}

// GetInfo is MPI_Comm_get_info.
func (c *Comm) GetInfo() *Info {
	info := NewInfo()
	for bit, key := range hintKeys() {
		info.put(key, strconv.FormatBool(c.hints&(1<<bit) != 0))
	}
	kinds := defaultMemoryKinds
	if c.session != nil {
		kinds = c.session.memoryKinds
	}
	info.put(memoryKindsKey, kinds)
	return info
}

// DupWithInfo is MPI_Comm_dup_with_info. No duplicate inherits hints.
func (c *Comm) DupWithInfo(info *Info) (*Comm, error) {
	dup, err := c.Dup()
	if err == nil {
		dup.SetInfo(info)
	}
	return dup, err
}

// Idup is MPI_Comm_idup_with_info. Duplicating needs no messages, so the
// request is complete from the start.
func (c *Comm) Idup(info *Info) (*Comm, request.ID, error) {
	checks, call := c.checks(), check.Collective{Name: "MPI_Comm_idup", Form: check.Nonblocking, Root: check.NoRoot}
	if checks != nil {
		checks.Collective(&call)
	}
	dup, err := c.dup()
	if err != nil {
		return nil, request.Null, err
	}
	dup.SetInfo(info)
	id := c.proc.dev.BeginCollective(c.ctx.ID)
	c.proc.dev.Finish(id, request.Status{Source: request.AnySource, Tag: request.AnyTag})
	if checks != nil {
		checks.Started(id, &call)
	}
	return dup, id, nil
}
