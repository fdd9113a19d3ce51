package ib

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/bench/ibcounts"
	"gompi/tests/rig"
)

const (
	soft   = "GOMPI_IB_PROVIDER=soft"
	forced = "GOMPI_CHANNEL=ib"
	stats  = "GOMPI_STATS=1"
)

func faults(list string) string { return "GOMPI_IB_SOFT_FAULTS=" + list }

// checker is the program behind `gompi ib test`, which checks every byte over every protocol.
func checker(t *testing.T, ranks int, env ...string) rig.Job {
	return rig.Job{Ranks: ranks, Program: rig.Prefix(t) + "/lib/gompi/ib-test", Args: []string{"check"}, Env: append([]string{soft, stats}, env...)}
}

// onTwoHosts puts half of the ranks on each of two pretended hosts.
func onTwoHosts(job rig.Job) rig.Job {
	job.Flags = []string{"-launcher", "fork", "-hosts", "a,b", "-ppn", strconv.Itoa(job.Ranks / 2), "-iface", "lo"}
	return job
}

// underLockLimit runs the job with `ulimit -l 64`. The soft device pins nothing, so it is told too.
func underLockLimit(job rig.Job) rig.Job {
	job.Program, job.Args = "sh", slices.Concat([]string{"-c", `ulimit -l 64 && exec "$@"`, "sh", job.Program}, job.Args)
	job.Env = append(job.Env, faults("memlock=65536"))
	return job
}

// passes runs a checker, and returns also its reports on ib.
func passes(t *testing.T, job rig.Job) (rig.Result, map[int]ibcounts.Report) {
	t.Helper()
	result := rig.Run(t, job)
	if result.Code != 0 || !strings.Contains(result.Stdout, "Every byte was right.") {
		t.Fatal(result)
	}
	return result, ibcounts.Parse(result.Stderr)
}

// linesWith counts the lines that have all the texts.
func linesWith(output string, texts ...string) (n int) {
	for line := range strings.Lines(output) {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			n++
		}
	}
	return n
}

// fails wants the job to end with a line that has all the texts.
func fails(t *testing.T, job rig.Job, texts ...string) {
	t.Helper()
	result := rig.Run(t, job)
	if result.Code == 0 || linesWith(result.Stderr, texts...) == 0 || strings.Contains(result.Stderr, "goroutine ") {
		t.Errorf("want a failure with %q: %v", texts, result)
	}
}

// users counts the ranks that have sent something over a channel.
func users(result rig.Result, channel string) int {
	return linesWith(result.Stderr, ": "+channel+": sent ") - linesWith(result.Stderr, ": "+channel+": sent 0 ")
}

// warnings returns what was said beside the statistics.
func warnings(result rig.Result) []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(result.Stderr)), func(line string) bool {
		return strings.Contains(line, " messages, ") || strings.Contains(line, "work-requests=")
	})
}

// needCache skips a test of userfaultfd where the kernel or a container withholds it.
func needCache(t *testing.T, method string) {
	if method != "userfaultfd" {
		return
	}
	if result := rig.Run(t, gompi(t, "ib", "GOMPI_IB_CACHE="+method)); strings.Contains(result.Stderr, "=userfaultfd, but") {
		t.Skip(result.Stderr)
	}
}

func TestEveryKindOfDevice(t *testing.T) {
	for name, c := range map[string]struct {
		env   []string
		cache string
	}{
		"RoCE":              {[]string{faults("roce,lost-arp"), "GOMPI_IB_MTU=256"}, ""},
		"no windows":        {[]string{faults("no-windows"), "GOMPI_IB_GID_INDEX=0"}, ""},
		"no inline":         {[]string{faults("no-inline,scramble")}, ""},
		"no rings":          {[]string{"GOMPI_IB_RINGS=0", faults("not-ready=50")}, ""},
		"always asleep":     {[]string{"GOMPI_WAIT=sleep"}, ""},
		"on-demand paging":  {[]string{"GOMPI_IB_CACHE=odp"}, "odp"},
		"userfaultfd":       {[]string{"GOMPI_IB_CACHE=userfaultfd"}, "userfaultfd"},
		"no cache":          {[]string{"GOMPI_IB_CACHE=off"}, "off"},
		"nothing but basic": {[]string{"GOMPI_IB_CACHE=off", faults("no-windows,no-odp,no-multicast,no-inline")}, "off"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needCache(t, c.cache)
			result, reports := passes(t, checker(t, 2, append(c.env, forced)...))
			for rank := range 2 {
				if r := reports[rank]; r.Counts["direct-bytes"] == 0 || r.Counts["refused"] != 0 || c.cache != "" && r.Cache != c.cache {
					t.Errorf("want rank %d to have written directly, with the cache %q: %v", rank, c.cache, result)
				}
			}
			if len(warnings(result)) != 0 {
				t.Error(result)
			}
		})
	}
}
