package cluster

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gompi/tests/rig"
	"gompi/tests/suite"
)

const forced = "GOMPI_CHANNEL=ib"

// TestSoftRoCE is where the ib channel meets the real libibverbs and kernel. Its parts share two guests.
func TestSoftRoCE(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("guest.sh makes only x86-64 machines")
	}
	t.Parallel()
	g := newGuests(t)
	g.run("shut in", guestsAreShutIn)
	g.run("suites", func(g guests) {
		g.run("verbs", verbsConform)
		g.run("channel", channelConforms)
	})
	g.run("gompi ib", toolFindsTheDevice)
	g.run("counters", bytesGoThroughTheDevice)
	g.run("automatic", emulatedDeviceIsNotChosen)
	g.run("programs", programsPass)
	g.run("multicast", datagramsOvertakeTheTree)
	g.run("no locked memory", lowLimitIsExplained)
	g.run("little locked memory", refusedBuffersAreCopied)
	g.run("port down", downPortIsExplained)
	g.run("no path", missingPathIsExplained)
	g.run("link cut", cutLinkIsExplained)
	g.run("guest killed", killedGuestIsNamed) // the last, since it leaves one guest
}

func gompi(t *testing.T) string { return filepath.Join(rig.Prefix(t), "bin", "gompi") }

func guestsAreShutIn(g guests) {
	if routes := g.sh("guest1", "ip -4 route show default; ip -6 route show default; touch "+quote(g.path("mine"))); routes != "" {
		g.t.Errorf("guest1 has a route out: %s", routes)
	}
	succeed(g.t, rig.Job{Program: "test", Args: []string{"!", "-e", g.path("mine")}})
}

func verbsConform(g guests) {
	g.t.Parallel()
	binary := filepath.Join(g.t.TempDir(), "ibverbs.test")
	succeed(g.t, rig.Job{Program: "go", Args: []string{"test", "-c", "-tags", "ibverbs", "-o", binary, "gompi/impl/ib/ibverbs"}})
	result, sent := g.measure(g.command("guest1", "env", "TEST_IB_DEVICE=rxe0", binary, "-test.v"), "guest1")
	if result.Code != 0 || sent.packets == 0 {
		g.t.Fatalf("rxe0 sent %d packets: %v", sent.packets, result)
	}
	g.t.Log(result.Stdout)
}

func channelConforms(g guests) {
	g.t.Parallel()
	job := g.command("guest2", gompi(g.t), "channel-test", "-timeout", "1m", "ib")
	job.Timeout = 10 * time.Minute
	result, sent := g.measure(job, "guest2")
	if result.Code != 0 || sent.packets == 0 {
		g.t.Fatalf("rxe0 sent %d packets: %v", sent.packets, result)
	}
	g.t.Log(result.Stdout)
}

func toolFindsTheDevice(g guests) {
	result, sent := g.measure(g.command("guest1", gompi(g.t), "ib"), "guest1")
	if result.Code != 0 || sent.packets == 0 || !strings.Contains(result.Stdout, "rxe0") || !strings.Contains(result.Stdout, "10.2.0.1") {
		g.t.Fatalf("want rxe0 listed with its address, and a transfer; it sent %d packets: %v", sent.packets, result)
	}
	g.t.Log(result.Stdout)
}

// exchangeBytes is what each of two ranks sends the other.
const exchangeBytes = 4 << 20

func (g guests) exchange(env ...string) rig.Job {
	return g.spread(rig.Job{Ranks: 2, Program: traffic(g.t), Args: []string{strconv.Itoa(exchangeBytes)}, Env: env})
}

// takeLines removes the lines of stderr that match, and returns them.
func takeLines(result *rig.Result, pattern string) string {
	lines := regexp.MustCompile(`(?m)^.*(` + pattern + `).*\n`)
	taken := strings.Join(lines.FindAllString(result.Stderr, -1), "")
	result.Stderr = lines.ReplaceAllString(result.Stderr, "")
	return taken
}

// statsLine matches what GOMPI_STATS prints.
const statsLine = `^gompi: rank \d+: ib(: sent| on port) `

// total adds up a figure of GOMPI_STATS over the ranks.
func total(stats, name string) (sum int) {
	for _, match := range regexp.MustCompile(`rxe0:.* `+name+`=(\d+)`).FindAllStringSubmatch(stats, -1) {
		n, _ := strconv.Atoi(match[1]) // it is all digits
		sum += n
	}
	return sum
}

// overVerbs runs a job on both guests and checks, by the kernels' counters, that the device sent
// all that the channel claims, and TCP no more than introduces the queue pairs. It returns the claims.
func (g guests) overVerbs(job rig.Job, check func(rig.Result)) (stats string) {
	g.t.Helper()
	const segmentsPerPair = 100 // both ends may dial, on both networks; that takes about 40
	job.Env = append(job.Env, forced, "GOMPI_STATS=1")
	result, sent := g.measure(job, guestNames...)
	stats = takeLines(&result, statsLine)
	check(result)
	bytes, pairs := total(stats, "copied-bytes")+total(stats, "direct-bytes"), total(stats, "pairs")
	g.t.Logf("%d bytes over %d queue pairs: %+v", bytes, pairs, sent)
	if bytes == 0 || sent.packets*packetBytes < bytes || sent.packets < total(stats, "frames") || sent.segments > pairs*segmentsPerPair {
		g.t.Errorf("the kernels counted %+v, which does not fit\n%s", sent, stats)
	}
	return stats
}

func bytesGoThroughTheDevice(g guests) {
	stats := g.overVerbs(g.exchange(), func(result rig.Result) { suite.Run{Ranks: 2}.Check(g.t, result) })
	if total(stats, "direct-bytes") < 2*exchangeBytes {
		g.t.Errorf("want %d bytes to go from buffer to buffer:\n%s", 2*exchangeBytes, stats)
	}
	g.t.Log(stats)
}

// This also shows that the counters would tell if the other jobs went over TCP.
func emulatedDeviceIsNotChosen(g guests) {
	result, sent := g.measure(g.exchange(), guestNames...)
	if said := takeLines(&result, "rxe0 is emulated"); strings.Count(said, "\n") > 1 {
		g.t.Errorf("want it said once at most:\n%s", said)
	}
	suite.Run{Ranks: 2}.Check(g.t, result)
	if sent.packets != 0 || sent.segments*segmentBytes < 2*exchangeBytes {
		g.t.Errorf("want all of it to go over TCP: %+v", sent)
	}
}

// guestPrograms are the point-to-point and collective programs that emulation has time for, with their ranks.
var guestPrograms = map[string]int{
	"cancelled_sends.c": 2, "collective_interleaving.c": 2, "collective_requests.c": 2, "collectives.c": 3,
	"completion.c": 2, "datatypes.c": 2, "fast_lane.c": 2, "flood.c": 2, "intercommunicators.c": 2,
	"matched_probes.c": 2, "remapped_buffers.c": 2, "collective_lifetimes.c": 3, "message_sizes.c": 2,
	"neighbors.c": 2, "operations.c": 2, "ordering.c": 2, "partitioned.c": 2, "reductions.c": 2, "reproducible.c": 3,
	"send_buffers.c": 2, "send_modes.c": 2, "threads.c": 2, "truncation.c": 2,
}

func programsPass(g guests) {
	programs := slices.DeleteFunc(suite.C(g.t), func(p suite.Program) bool { return guestPrograms[p.Name()] == 0 })
	if len(programs) != len(guestPrograms) {
		g.t.Errorf("tests/c has only %d of the %d programs listed", len(programs), len(guestPrograms))
	}
	for _, p := range programs {
		g.run(p.Name(), func(g guests) {
			run := p.Repeats()[0]
			run.Ranks = guestPrograms[p.Name()]
			g.overVerbs(g.spread(run.Job(p.Compile(g.t))), func(result rig.Result) { run.Check(g.t, result) })
		})
	}
}
