package cluster

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gompi/tests/rig"
	"gompi/tests/suite"
)

// explains checks that a command failed, with a line that matches the pattern.
func (g guests) explains(result rig.Result, pattern string) {
	g.t.Helper()
	output := result.Stdout + result.Stderr
	if result.Code == 0 || !regexp.MustCompile(pattern).MatchString(output) ||
		strings.Contains(output, "goroutine ") || strings.Contains(result.Stdout, "passed") {
		g.t.Errorf("want a failure that says %q", pattern)
	}
	g.t.Log(result)
}

// refuses checks that a job which is forced on to ib fails with that message, and does not turn to TCP.
func (g guests) refuses(job rig.Job, pattern string) {
	g.t.Helper()
	job.Env = append(job.Env, forced)
	result, sent := g.measure(job, guestNames...)
	g.explains(result, pattern)
	if sent.segments*segmentBytes >= exchangeBytes {
		g.t.Errorf("TCP sent %d segments", sent.segments)
	}
}

// limited returns a line that runs the program with a `ulimit -l`. That binds only a user without
// privileges, who may be let into no folder of root's but for the one capability.
func limited(kibibytes int, line ...string) []string {
	return slices.Concat([]string{
		"prlimit", "--memlock=" + strconv.Itoa(kibibytes<<10), "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
		"--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search",
	}, line)
}

func limitedJob(kibibytes int, job rig.Job) rig.Job {
	line := limited(kibibytes, append([]string{job.Program}, job.Args...)...)
	job.Program, job.Args = line[0], line[1:]
	return job
}

func lowLimitIsExplained(g guests) {
	const message = "only 64 KiB.*ulimit -l"
	g.refuses(limitedJob(64, g.exchange()), "cannot register.*rxe0.*"+message)
	g.explains(rig.Run(g.t, g.command("guest1", limited(64, gompi(g.t), "ib")...)), "(?s)64 KiB.*ulimit -l")
}

// The limit leaves room for the channel's own buffers, and little more.
func refusedBuffersAreCopied(g guests) {
	stats := g.overVerbs(limitedJob(3<<10, g.exchange()), func(result rig.Result) {
		said := takeLines(&result, "is copied.*only 3072 KiB.*ulimit -l")
		if lines := strings.Count(said, "\n"); lines < 1 || lines > 2 {
			g.t.Errorf("want one warning a rank at most, and one at least:\n%s", said)
		}
		suite.Run{Ranks: 2}.Check(g.t, result)
	})
	if total(stats, "refused") == 0 || total(stats, "copied-bytes") < exchangeBytes {
		g.t.Errorf("want refusals and copies:\n%s", stats)
	}
}

func downPortIsExplained(g guests) {
	const message = "port 1 of rxe0 is (?i:down).*interface is up"
	g.sh("guest2", "ip link set roce0 down")
	defer g.sh("guest2", "ip link set roce0 up")
	g.refuses(g.exchange(), "guest2.*"+message)
	g.explains(rig.Run(g.t, g.command("guest2", gompi(g.t), "ib")), message)
}

func missingPathIsExplained(g guests) {
	g.cut()
	g.refuses(g.exchange(), "rxe0.*on one fabric")
}

// startStream returns a job that is sending large messages, and would go on for ever.
func (g guests) startStream() *rig.Running {
	g.t.Helper()
	for _, name := range guestNames {
		g.sh(name, "ip neighbour flush dev roce0") // an earlier cut may have used up its tries
	}
	job := g.exchange(forced)
	job.Args = append(job.Args, g.path("never"))
	running := rig.Start(g.t, job)
	running.Await("running\n")
	if before := g.sent("guest2"); !eventually(func() bool { return g.sent("guest2").packets > before.packets+100 }) {
		g.t.Fatal("the job has stopped sending")
	}
	return running
}

func cutLinkIsExplained(g guests) {
	job := g.startStream()
	g.cut()
	g.explains(job.Wait(), "rxe0 to host guest[12] has failed.*retries.*link is down")
}

func killedGuestIsNamed(g guests) {
	job := g.startStream()
	g.kill("guest2")
	g.explains(job.Wait(), "(?m)^(mpiexec|gompi).*guest2")
	if !eventually(func() bool { return strings.Count(g.sh("guest1", "rdma resource show qp"), " RC ") == 0 }) {
		g.t.Errorf("queue pairs are left on guest1:\n%s", g.sh("guest1", "rdma resource show qp"))
	}
}
