package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// These reach pretended hosts, through the scripts in testdata.
const (
	bySSH  = `$M -launcher-exec "$FAKE/ssh" -iface lo `
	bySrun = `$M -launcher-exec "$FAKE/srun" -iface lo `
	byFork = `$M -launcher fork `
	// inChain makes each agent the parent of the next.
	inChain = `export LOG=$PWD GOMPI_LAUNCH_FANOUT=1; `
	// hasty is for tests that wait for a loss, or show that there is none.
	hasty   = `export GOMPI_NET_TIMEOUT=4s; `
	silence = 2 * time.Second
)

func TestAcrossHosts(t *testing.T) {
	const traded = "0 4 2 0 0 from 1\n1 4 1 0 0 from 2\n2 4 1 0 0 from 3\n3 4 2 0 0 from 0\n"
	const trade = `-hosts a,b,c -n 4 rank init trade finalize`
	runScenarios(t, []scenario{
		{name: "fork", command: byFork + trade, stdout: traded},
		{name: "ssh", command: inChain + bySSH + trade + `; cut -d' ' -f1 calls`, stdout: traded + "a\nb\nmpiexec\n"},
		{name: "srun", command: inChain + bySrun + trade + `; grep -c ^srun calls`, stdout: strings.Replace(traded, "1 4", "1\n1 4", 1)},
		{name: "this host needs no ssh", command: inChain + bySSH + `-hosts a,localhost,b true; cut -d' ' -f1 calls`, stdout: "a\nmpiexec\n"},
		{name: "ssh never asks", command: inChain + `HYDRA_LAUNCHER_EXTRA_ARGS='-p 2' ` + bySSH + `-H me@a true; sed 's/ exec.*//' calls`,
			stdout: "mpiexec -p 2 -x -T -o BatchMode=yes -o ConnectTimeout=22 -l me a\n"},
		{name: "login noise", command: bySSH + `-H noisy echo a`, stdout: "a\n"},
		{name: "odd installation", command: `d=$'a b\'"$x\\!'; mkdir "$d"; cp "$(command -v mpiexec)" "$d"; PATH=$PWD/$d:$PATH; ` + bySSH + `-H a echo a`, stdout: "a\n"},
		{name: "byte for byte", command: `v=$' \'"$x` + "`" + `*\n\xff\\'; mkdir "$v"; cd "$v"; umask 27; export V=$v; ` +
			`show() { "$@" sh -c 'printf "[%s]" "$V" "$@" "$(pwd)" $(umask)' - "$v" ''; }; cmp <(show) <(show ` + bySSH + `-H a)`},
		{name: "variables of the host", command: `export SSH_CONNECTION=old SSH_TTY=old DISPLAY=old XAUTHORITY=kept; ` + bySSH +
			`-H a,localhost -x XAUTHORITY sh -c 'echo $PMI_RANK $SSH_CONNECTION $SSH_TTY $DISPLAY $XAUTHORITY'`, stdout: "0 to a kept\n1 old old old kept\n"},
		{name: "variables of Slurm", command: `SLURM_JOB_NODELIST='n[1-2]' SLURM_TASKS_PER_NODE=2,1 SLURM_PROCID=0 SLURMD_NODENAME=x ` + bySrun +
			`sh -c 'echo $SLURMD_NODENAME $MPI_LOCALRANKID $MPI_LOCALNRANKS $SLURM_PROCID $SLURM_STEP_NUM_TASKS $PMIX_RANK'`, stdout: "n1 0 2\nn1 1 2\nn2 0 1\n"},
		{name: "pretended hosts use loopback", command: byFork + `-H a -genvnone printenv GOMPI_IFACE`, stdout: "lo\n"},
		{name: "one secret", command: inChain + bySrun + `-H a,b,localhost rank init secret finalize | sort -u | grep -c '[1-9a-f]'`, stdout: "1\n"},
		{name: "the secret is on no command line", command: inChain + bySSH + `-H a,b rank init secret finalize > s; grep -c . s; grep -cFf s calls`,
			stdout: "0\n2\n", code: 1},
		{name: "values put anew", command: inChain + byFork + `-H a,b,c rank init swap=x swap=y finalize`, stdout: "x\nx\nx\ny\ny\ny\n"},
		{name: "labels", command: byFork + `-H a,b -prepend-pattern '%h %r ' echo x`, stdout: "a 0 x\nb 1 x\n"},
		{name: "input at the bottom", command: inChain + `seq 300000 > f; ` + byFork + `-hosts a,b,c -host c cat : -n 2 true < f | cmp - f`},
		{name: "slow reader", command: hasty + inChain + byFork + `-H a,b seq 500000 | { sleep 3; wc -l; }`, stdout: "1000000\n"},
		{name: "back-pressure", command: byFork + `-H a sh -c 'head -c 5000000 /dev/zero; touch through' | { sleep 1; ls; wc -c; }`, stdout: "5000000\n"},
		{name: "the host is named", command: byFork + `-H a rank hang : -H b false`, code: 1, complaint: "rank 1 exited with code 1 (on host b)"},
	})
}

func TestHostsThatCannotStart(t *testing.T) {
	refused := func(name, command, complaint string) scenario {
		return scenario{name: name, command: hasty + inChain + command + " echo started", code: 1, complaint: complaint}
	}
	runScenarios(t, []scenario{
		refused("no login", bySSH+`-H a,refusing`, "host refusing from host a: no agent started (ssh exited with code 255; Permission denied (publickey).); logging in"),
		refused("no gompi", bySSH+`-H bare`, "gompi must be installed on every host"),
		refused("newer gompi", bySSH+`-H newer`, "host newer: it has gompi 99.0"),
		refused("older gompi", bySSH+`-H older`, "every host needs the same version"),
		refused("no ssh", `$M -launcher-exec ./none -H a`, `cannot run "./none"`),
		refused("garbage", bySSH+`-H garbling`, "host garbling: "),
		refused("no folder", `mkdir d; cd d; printf '#!/bin/sh\nrmdir "$LOG/d"; exec "$FAKE/ssh" "$@"' > ../s; chmod +x ../s; $M -launcher-exec $LOG/s -H a`,
			"name one with -wdir (on host a)"),
		refused("srun fails", bySrun+`-H down`, "host down: no agent started (srun exited with code 1; srun: error: Requested node"),
		refused("srun is late", bySrun+`-H a,slow`, "host slow: no answer through srun for 2s"),
		refused("no interface", bySrun+`-iface none0 -H a`, "none0"),
		{name: "no program", command: byFork + `-H a echo started : -H b missing`, code: 127, complaint: "working folder (on host b)"},
	})
}

func readPIDs(path string) (pids []int) {
	text, err := os.ReadFile(path)
	must(err)
	for word := range strings.FieldsSeq(string(text)) {
		pid, err := strconv.Atoi(word)
		must(err)
		pids = append(pids, pid)
	}
	return pids
}

func TestSSHThatHangs(t *testing.T) {
	t.Parallel()
	s := script(t, hasty+inChain+bySSH+`-H a,hanging true`).start()
	if _, stderr, code := s.finish(); code != 1 || !strings.Contains(stderr, "host hanging from host a: no answer through ssh for 2s") {
		t.Errorf("exit code %d: %s", code, stderr)
	}
	awaitState(t, "XZ", readPIDs(s.Dir+"/sleeper")...)
}

// hostProcesses are those of a host with one rank, whose child has left for a session of its own.
type hostProcesses struct{ keeper, agent, rank, daemon int }

func startChain(t *testing.T, launcher, hosts string) (*session, [3]hostProcesses) {
	s := script(t, hasty+inChain+"exec "+launcher+"-H "+hosts+
		` sh -c 'setsid sleep 100 & echo $PMI_RANK $(cut -d" " -f4 /proc/$PPID/stat) $PPID $$ $!; wait'`).start()
	var all [3]hostProcesses
	for range all {
		var rank int
		var p hostProcesses
		_, err := fmt.Sscan(s.line(), &rank, &p.keeper, &p.agent, &p.rank, &p.daemon)
		must(err)
		all[rank] = p
	}
	return s, all
}

func TestLossLeavesNoProcess(t *testing.T) {
	for name, launcher := range map[string]string{"ssh": bySSH, "srun": bySrun} {
		for _, victim := range []string{"mpiexec", "agent", "keeper", "stopped agent"} {
			t.Run(name+" "+victim, func(t *testing.T) {
				t.Parallel()
				s, all := startChain(t, launcher, "a,b,c")
				if victim == "stopped agent" {
					must(unix.Kill(all[1].agent, unix.SIGSTOP))
				} else {
					must(unix.Kill(map[string]int{"mpiexec": s.Process.Pid, "agent": all[1].agent, "keeper": all[1].keeper}[victim], unix.SIGKILL))
				}
				if _, stderr, code := s.finish(); victim != "mpiexec" && (code != 1 || !strings.Contains(stderr, "lost host b")) {
					t.Errorf("exit code %d: %s", code, stderr)
				}
				if name == "srun" && victim == "stopped agent" && !strings.Contains(s.stderr.String(), "lost host b (127.0.0.1:") {
					t.Errorf("the address is not named: %s", s.stderr.String())
				}
				_ = unix.Kill(all[1].agent, unix.SIGCONT) // it may be gone
				for _, p := range all {
					awaitState(t, "XZ", p.keeper, p.agent, p.rank, p.daemon)
				}
			})
		}
	}
}

// With its parent stopped too, nobody else can clean up for an agent.
func TestAgentsCleanUpBeyondACutLink(t *testing.T) {
	t.Parallel()
	s, all := startChain(t, bySSH, "cut,b,c")
	for _, pid := range append(readPIDs(s.Dir+"/relays"), s.Process.Pid) {
		must(unix.Kill(pid, unix.SIGSTOP))
	}
	for _, p := range all {
		awaitState(t, "XZ", p.keeper, p.agent, p.rank, p.daemon)
	}
	must(s.Process.Signal(unix.SIGCONT))
	if _, stderr, code := s.finish(); code != 1 || !strings.Contains(stderr, "lost host cut: no answer for 2s") {
		t.Errorf("exit code %d: %s", code, stderr)
	}
}

func TestSuspendedJobIsNotLost(t *testing.T) {
	t.Parallel()
	s, all := startChain(t, bySSH, "a,b,c")
	must(s.Process.Signal(unix.SIGTSTP))
	awaitState(t, "T", s.Process.Pid, all[0].rank, all[2].rank)
	time.Sleep(silence * 3 / 2)
	must(s.Process.Signal(unix.SIGCONT))
	awaitState(t, "SR", all[0].rank, all[2].rank)
	must(s.Process.Signal(unix.SIGINT))
	if _, stderr, code := s.finish(); code != 130 {
		t.Errorf("exit code %d: %s", code, stderr)
	}
	for _, p := range all {
		awaitState(t, "XZ", p.keeper, p.agent, p.rank, p.daemon)
	}
}

func TestPromptFromAnotherHost(t *testing.T) {
	s := script(t, `exec `+bySSH+`-H a sh -c 'printf "name? "; read name; echo "hello $name"'`)
	keyboard := onTerminal(s)
	if prompt, _ := s.stdout.ReadString(' '); prompt != "name? " {
		t.Fatalf("the prompt is %q", prompt)
	}
	_, err := io.WriteString(keyboard, "you\n")
	must(err)
	if stdout, stderr, code := s.finish(); stdout != "hello you\n" || code != 0 {
		t.Errorf("got %q, %q, code %d", stdout, stderr, code)
	}
}

// Each rank puts a card and gets its neighbour's. Were all cards sent to all
// hosts, the larger job's links would each carry thousands of bytes more.
func TestStartUpTrafficPerRankIsFlat(t *testing.T) {
	perRank := func(hosts int) int {
		const ranksPerHost = 4
		s := script(t, fmt.Sprintf(`env -i PATH="$PATH" GORACE="$GORACE" FAKE="$FAKE" LOG=$PWD GOMPI_NET_TIMEOUT=1h %s -ppn %d -H $(seq -s, -f counted%%02g %d) rank init swap=%s finalize > /dev/null`,
			bySSH, ranksPerHost, hosts, strings.Repeat("c", 100))).start()
		if _, stderr, code := s.finish(); code != 0 {
			t.Fatalf("exit code %d: %s", code, stderr)
		}
		logs, _ := filepath.Glob(s.Dir + "/*.counted*")
		if len(logs) != 2*hosts {
			t.Fatalf("%d hosts left the logs %q", hosts, logs)
		}
		total := 0
		for _, log := range logs {
			info, err := os.Stat(log)
			must(err)
			total += int(info.Size())
		}
		return total / (hosts * ranksPerHost)
	}
	small, large := perRank(2), perRank(24)
	t.Logf("bytes per rank: %d on 2 hosts, %d on 24", small, large)
	if small < 100 || large > small+small/20 {
		t.Error("the traffic per rank grows with the job")
	}
}
