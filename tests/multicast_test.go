package tests

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestMulticast(t *testing.T) {
	if rig.IsPeer(t) {
		t.Skip("channels are gompi's")
	}
	binary := rig.CompileC(t, "c/small_broadcasts.c", "-pthread")
	const many = 1 << 30
	for _, c := range []struct {
		name, faults, env string
		hosts, overtake   bool
		sends             bool
		least, most       int // broadcasts that datagrams complete
		warning           string
	}{
		{name: "overtakes", faults: "roce", env: "GOMPI_BCAST=binomial", overtake: true, sends: true, least: 8, most: many},
		{name: "overtakes while ranks sleep", faults: "roce", env: "GOMPI_BCAST=binomial GOMPI_WAIT=sleep", overtake: true, sends: true, least: 8, most: many},
		{name: "overtakes shared memory", faults: "roce,hardware", hosts: true, overtake: true, sends: true, least: 8, most: many},
		{name: "lossless", faults: "roce", sends: true, most: many},
		{name: "beside shared memory", faults: "roce,hardware", hosts: true, sends: true, most: many},
		{name: "rendezvous", faults: "roce", env: "GOMPI_EAGER_LIMIT=0 GOMPI_IB_MTU=1024", sends: true, most: many},
		{name: "some lost", faults: "roce,drop-datagrams=3", sends: true, most: many},
		{name: "all lost", faults: "roce,drop-datagrams=1", sends: true},
		{name: "no multicast", faults: "roce,no-multicast", warning: "has no multicast"},
		{name: "InfiniBand", warning: "only on RoCE"},
		{name: "off", faults: "roce", env: "GOMPI_IB_MULTICAST=0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			job := rig.Job{Ranks: 6, Program: binary, Env: strings.Fields(
				"GOMPI_CHANNEL=ib GOMPI_IB_PROVIDER=soft GOMPI_IB_MULTICAST=1 GOMPI_STATS=1 GOMPI_IB_SOFT_FAULTS=" + c.faults + " " + c.env)}
			if c.overtake {
				job.Ranks, job.Args = 4, []string{"overtake"}
			}
			if each := strconv.Itoa(job.Ranks / 2); c.hosts {
				job.Flags = []string{"-launcher", "fork", "-hosts", "a:" + each + ",b:" + each}
				job.Env = append(job.Env, "GOMPI_CHANNEL=auto", "GOMPI_IFACE=lo")
			}
			result := rig.Run(t, job)
			sent, completed := total(result, "datagrams-sent"), total(result, "broadcasts-by-datagram")
			t.Logf("%d datagrams completed %d broadcasts", sent, completed)
			if result.Code != 0 || strings.Count(result.Stdout, "passed") != job.Ranks || (sent > 0) != c.sends ||
				completed < c.least || completed > c.most || total(result, "datagrams-rejected") != 0 ||
				!strings.Contains(result.Stderr, c.warning) || strings.Contains(result.Stderr, ": shm: ") != c.hosts {
				t.Errorf("want %+v: %v", c, result)
			}
		})
	}
	t.Run("a root and a leaf without it", func(t *testing.T) {
		result := rig.Run(t, rig.Job{
			Ranks: 4, Program: binary, Args: []string{":", "-n", "2", "env", "GOMPI_IB_SOFT_FAULTS=roce,no-multicast", binary},
			Env: strings.Fields("GOMPI_CHANNEL=ib GOMPI_IB_PROVIDER=soft GOMPI_IB_MULTICAST=1 GOMPI_STATS=1 GOMPI_IB_SOFT_FAULTS=roce"),
		})
		if result.Code != 0 || strings.Count(result.Stdout, "passed") != 6 || strings.Count(result.Stderr, "datagrams-sent") != 4 {
			t.Errorf("want six ranks to pass, four of them with multicast: %v", result)
		}
	})
}

// total adds up a counter of GOMPI_STATS over the ranks.
func total(result rig.Result, counter string) (sum int) {
	for _, match := range regexp.MustCompile(" "+counter+`=(\d+)`).FindAllStringSubmatch(result.Stderr, -1) {
		n, _ := strconv.Atoi(match[1])
		sum += n
	}
	return sum
}
