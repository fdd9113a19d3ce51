package impl

import (
	"slices"
	"strconv"
	"strings"
	"syscall"

	"gompi/impl/cores"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// SplitKind is a split_type of MPI_Comm_split_type, or request.Undefined.
type SplitKind int

// The ways to split.
const (
	SplitShared SplitKind = iota + 1
	SplitHardwareGuided
	SplitHardwareUnguided
	SplitResourceGuided
	SplitNeighborhood // MPICH's extension
)

const (
	resourceTypeKey = "mpi_hw_resource_type"
	// resourceScheme starts the name of a resource type. The names are hwloc's, which programs know.
	resourceScheme = "hwloc://"
	numResources   = 8
)

// resource is a type of hardware, with its name and the others that MPICH accepts.
type resource struct {
	level   cores.Level
	name    string
	aliases string
}

// resources lists the types from largest to smallest.
func resources() [numResources]resource {
	return [...]resource{
		{cores.Machine, "Machine", "mpi_shared_memory node"},
		{cores.Socket, "Package", "socket"},
		{cores.NUMA, "NUMANode", "numa"},
		{cores.L3Cache, "L3Cache", "l3ucache l3dcache"},
		{cores.L2Cache, "L2Cache", "l2ucache l2dcache"},
		{cores.L1Cache, "L1Cache", "l1ucache l1dcache"},
		{cores.Core, "Core", "cpu"},
		{cores.Thread, "PU", "hwthread"},
	}
}

// GetHwResourceInfo is MPI_Get_hw_resource_info: for each type of hardware, it
// says whether the calling thread is bound within a single instance.
func (p *Process) GetHwResourceInfo() *Info {
	info := NewInfo()
	for _, r := range resources() {
		info.put(resourceScheme+r.name, strconv.FormatBool(p.colorAt(r.level) != request.Undefined))
	}
	return info
}

// colorAt names the instance of a level that the calling thread is bound within.
func (p *Process) colorAt(level cores.Level) int {
	return p.asFirstTime(func() int { return p.presentColorAt(level) })
}

func (p *Process) presentColorAt(level cores.Level) int {
	instance, within := cores.Host().Enclosing(cores.Allowed(), level)
	if !within {
		return request.Undefined
	}
	// Hosts may share a name, so only the launcher can tell them apart.
	return hashColor(mix(p.jobNumber(), uint64(p.job.Hosts.Of(p.job.Rank))), uint64(level), uint64(instance))
}

func hashColor(a, b, c uint64) int { return int(mix(mix(mix(0, a), b), c) >> 1) }

// placement is what one process brings to MPI_Comm_split_type: its color for
// each type of hardware if the split is unguided, and else one color throughout.
type placement struct {
	key    int
	colors [numResources]int
}

func (pl placement) absent() bool { return pl.colors[0] == request.Undefined }

// SplitType is MPI_Comm_split_type. An unguided split names the type of
// hardware that it chose in info.
func (c *Comm) SplitType(kind SplitKind, key int, info *Info) (*Comm, error) {
	c.checkKind("MPI_Comm_split_type")
	// A process with a bad argument still does its part, to stay in step with the others.
	color, invalid := c.guidedColor(kind, info)
	own := placement{key: key}
	for i, r := range resources() {
		if own.colors[i] = color; kind == SplitHardwareUnguided {
			own.colors[i] = c.proc.colorAt(r.level)
		}
	}
	local, remote, err := gatherFromBoth(c, own)
	if err != nil {
		c.nextChild(color) // it may have succeeded on other ranks
		return nil, err
	}
	depth := 0
	if kind == SplitHardwareUnguided {
		if depth = firstDivision(slices.Concat(local, remote), own); depth >= 0 {
			color = own.colors[depth]
		}
	}
	part, err := c.splitBy(color, choicesAt(local, max(depth, 0)), choicesAt(remote, max(depth, 0)))
	if part == nil {
		if invalid != nil {
			err = invalid
		}
		return nil, err
	}
	part.SetInfo(info)
	if kind == SplitHardwareUnguided && info != nil {
		info.put(resourceTypeKey, resourceScheme+resources()[depth].name)
	}
	return part, nil
}

// firstDivision returns the largest type of hardware on which the processes
// differ, or -1. All get the same answer.
func firstDivision(all []placement, own placement) int {
	for depth, color := range own.colors {
		if slices.ContainsFunc(all, func(other placement) bool { return !other.absent() && other.colors[depth] != color }) {
			return depth
		}
	}
	return -1
}

func choicesAt(all []placement, depth int) []choice {
	choices := make([]choice, len(all))
	for i, pl := range all {
		choices[i] = choice{pl.colors[depth], pl.key}
	}
	return choices
}

func (c *Comm) guidedColor(kind SplitKind, info *Info) (int, error) {
	switch kind {
	case request.Undefined, SplitHardwareUnguided:
		return request.Undefined, nil
	case SplitShared:
		return c.proc.colorAt(cores.Machine), nil
	case SplitResourceGuided:
		if info.value(resourceTypeKey) == "" {
			return c.psetColor(info.value("mpi_pset_name")), nil
		}
		fallthrough
	case SplitHardwareGuided:
		return c.proc.resourceColor(info.value(resourceTypeKey)), nil
	case SplitNeighborhood:
		return c.proc.asFirstTime(func() int { return c.proc.directoryColor(info.value("nbhd_common_dirname")) }), nil
	}
	return request.Undefined, errs.Invalid(errs.Arg, "split_type", int(kind), "must be an MPI_COMM_TYPE_ constant or MPI_UNDEFINED")
}

func (p *Process) resourceColor(name string) int {
	name = strings.TrimPrefix(strings.ToLower(name), resourceScheme)
	for _, r := range resources() {
		if strings.EqualFold(name, r.name) || slices.Contains(strings.Fields(r.aliases), name) {
			return p.colorAt(r.level)
		}
	}
	return request.Undefined
}

// psetColor is undefined in the World Model, which has no process sets.
func (c *Comm) psetColor(name string) int {
	if c.session == nil {
		return request.Undefined
	}
	g, err := c.session.GroupFromPset(name)
	if err != nil {
		return request.Undefined
	}
	return hashColor(c.proc.jobNumber(), uint64(g.Proc(0)), uint64(g.Size()))
}

// directoryColor joins the processes of a host that see the same directory.
func (p *Process) directoryColor(path string) int {
	var file syscall.Stat_t
	if syscall.Stat(path, &file) != nil {
		return request.Undefined
	}
	return hashColor(uint64(p.presentColorAt(cores.Machine)), file.Dev, file.Ino)
}
