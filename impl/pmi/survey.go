package pmi

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"strconv"
	"strings"
)

const (
	identityKey = "gompi-host-"
	surveyKey   = "gompi-hosts"
)

// learnHosts believes the mapping of gompi's own launcher, and any that has one
// host. The others' may split a host: Hydra's if it is listed twice or under two
// names, Slurm's for --distribution=arbitrary. All ranks see the same mapping,
// so they all come to the survey, or none.
func (c *wireClient) learnHosts() (Hosts, error) {
	if c.job.Size == 1 {
		return Hosts{}, nil
	}
	mapping, err := c.getRaw(MappingKey)
	if errors.Is(err, errRefused) {
		mapping, err = c.longMapping()
	}
	if err != nil && !errors.Is(err, errRefused) && !errors.Is(err, errLongLine) {
		return Hosts{}, err
	}
	hosts, err := parseMapping(mapping, c.job.Size)
	if err != nil || hosts.Count() > 1 && !strings.HasPrefix(c.job.Name, ownJobPrefix) {
		return Survey(c, HostIdentity())
	}
	return hosts, nil
}

func (c *wireClient) longMapping() (string, error) {
	var mapping strings.Builder
	for i := 0; i < maxPieces && !strings.HasSuffix(mapping.String(), "))"); i++ {
		piece, err := c.getRaw(longMappingKey + strconv.Itoa(i))
		if err != nil {
			return "", err
		}
		mapping.WriteString(piece)
	}
	return mapping.String(), nil
}

// HostIdentity is the same for processes that can reach each other's shared
// memory. The boot id tells kernels apart, the host name clones of one virtual
// machine, and the network namespace hosts that share a kernel.
func HostIdentity() string {
	// What cannot be read is left to the other two.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	network, _ := os.Readlink("/proc/self/ns/net")
	name, _ := os.Hostname()
	hash := fnv.New128a()
	_, _ = fmt.Fprintf(hash, "%q%q%q", boot, network, name) // a hash never fails
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Survey works out the layout of a job whose launcher does not give it. Every
// rank calls it with its host's identity; only rank 0 reads them all.
func Survey(c Client, identity string) (Hosts, error) {
	job := c.Job()
	if err := c.Put(identityKey+strconv.Itoa(job.Rank), identity); err != nil {
		return Hosts{}, err
	}
	if err := c.Fence(); err != nil {
		return Hosts{}, err
	}
	if job.Rank == 0 {
		if err := publishLayout(c); err != nil {
			return Hosts{}, err
		}
	}
	if err := c.Fence(); err != nil {
		return Hosts{}, err
	}
	mapping, err := c.GetFrom(0, surveyKey)
	if err != nil {
		return Hosts{}, err
	}
	return parseMapping(mapping, job.Size)
}

func publishLayout(c Client) error {
	var layout []int
	lowestRank := map[string]int{}
	for rank := range c.Job().Size {
		identity, err := c.GetFrom(rank, identityKey+strconv.Itoa(rank))
		if err != nil {
			return err
		}
		if _, known := lowestRank[identity]; !known {
			lowestRank[identity] = rank
		}
		layout = append(layout, lowestRank[identity])
	}
	return c.Put(surveyKey, Mapping(layout))
}
