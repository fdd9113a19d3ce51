package main

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/cores"
)

func TestStreams(t *testing.T) {
	runEverywhere(t, []scenario{
		{name: "stdin reaches only rank 0", command: `head -c 30000000 /dev/zero | $M -n 2 -l wc -c`, stdout: "[0] 30000000\n[1] 0\n"},
		{name: "unread stdin stays", command: `echo kept | { $M true; cat; }`, stdout: "kept\n", oneHost: true},
		{name: "binary output", command: `head -c 5000000 /dev/urandom > f; $M cat f | cmp - f`},
		// The writers' blocks end in the middle of lines.
		{name: "lines stay whole", command: `$M -n 3 sh -c 'yes "rank $PMI_RANK speaks" | head -n 50000' | sort | uniq -c | tr -d ' '`,
			stdout: "50000rank0speaks\n50000rank1speaks\n50000rank2speaks\n"},
		{name: "long lines stay whole", command: `for r in 0 1; do head -c 300000 /dev/zero | tr '\0' $r > $r; echo >> $r; done; ` +
			`$M cat 0 0 0 : cat 1 1 1 | tr -s 01`, stdout: "0\n0\n0\n1\n1\n1\n"},
		{name: "slow reader", command: `$M -n 2 seq 20000 | { sleep 2.5; sort -n | uniq -c | grep -c '^ *2 '; }`, stdout: "20000\n"},
		{name: "order within a rank", command: `$M sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1 | tr -d '\n'`, stdout: "123"},
		{name: "tags", command: `$M --tag-output sh -c 'echo a; echo b >&2'`, stdout: "[1,0]<stdout>: a\n", complaint: "[1,0]<stderr>: b"},
		{name: "tagged partial lines", command: `$M -n 2 -l printf a | sort`, stdout: "[0] a\n[1] a\n"},
		{name: "files", command: `$M -n 2 -outfile-pattern o.%r -errfile-pattern e sh -c 'echo $PMI_RANK; echo x >&2'; grep . o.* e`,
			stdout: "e:x\ne:x\no.0:0\no.1:1\n"},
		{name: "reader leaves", command: `set -o pipefail; $M yes : sleep 100 | head -1`, stdout: "y\n", code: 141},
		{name: "full disk", command: `$M -n 2 yes > /dev/full`, code: 1, complaint: "no space left"},
		{name: "inherited descriptors", command: `$M sh -c 'cat <&3; cat /dev/fd/10; exec 4>&- 5>&-; rank init finalize' 3<<<a 10<<<b`, stdout: "a\nb\n"},
		{name: "child keeps stdout", command: `$M sh -c 'sleep 100 & echo done'`, stdout: "done\n"},
	})
}

func TestPartialLineGoesOutWhileTheRankWaits(t *testing.T) {
	s := script(t, `exec $M sh -c 'printf "name? "; read name; echo "hello $name"'`)
	stdin, err := s.StdinPipe()
	must(err)
	if prompt, _ := s.start().stdout.ReadString(' '); prompt != "name? " {
		t.Fatalf("the prompt is %q", prompt)
	}
	fmt.Fprintln(stdin, "you")
	if stdout, stderr, code := s.finish(); stdout != "hello you\n" || code != 0 {
		t.Errorf("got %q, %q, code %d", stdout, stderr, code)
	}
}

func TestFate(t *testing.T) {
	runEverywhere(t, []scenario{
		{name: "exit code", command: `$M rank hang : rank exit=7`, code: 7, complaint: "rank 1 exited with code 7"},
		{name: "signal", command: `ulimit -c 0; $M rank hang : sh -c 'kill -SEGV $$'`, code: 139, complaint: "rank 1 was killed by signal 11 (SIGSEGV"},
		{name: "one line for many failures", command: `$M -n 4 false`, code: 1, complaint: "exited with code 1"},
		{name: "abort", command: `$M rank init hang : rank init say=before abort=42 exit=3`, stdout: "before\n", code: 42, complaint: "rank 1 aborted"},
		{name: "abort with 0", command: `$M rank init abort=0 hang`, complaint: "with code 0"},
		{name: "abort with 256", command: `$M rank init abort=256`, code: 1, complaint: "with code 256"},
		{name: "abort with one write", command: `$M bash -c 'echo cmd=abort exitcode=-1 >&$PMI_FD'`, code: 255, complaint: "rank 0 aborted"},
		{name: "the lost rank is blamed, not the one that misses it",
			command: `mkfifo p; $M sh -c 'rank init abort=76 exit=76; echo >p' : sh -c 'read x <p; exit 9'`, code: 9, complaint: "rank 1 exited with code 9"},
		{name: "no rank is lost after all", command: `$M rank init abort=76 exit=76 : rank hang`, code: 76, complaint: "rank 0 aborted"},
		{name: "no finalize", command: `$M rank init hang : rank init`, code: 1, complaint: "rank 1 exited without calling MPI_Finalize"},
		{name: "no init", command: `$M rank init fence : true`, code: 1, complaint: "rank 1 exited without calling MPI_Init"},
		{name: "socket closed", command: `$M rank init fence : bash -c 'exec {PMI_FD}>&-; sleep 100'`, code: 1, complaint: "rank 1 closed its connection"},
		{name: "garbage", command: `$M bash -c 'echo hello >&$PMI_FD; sleep 100'`, code: 1, complaint: "rank 0 sent a PMI request"},
		{name: "failure after finalize spares the rest", command: `$M rank init finalize exit=4 : sh -c 'sleep 0.5; echo late'`,
			stdout: "late\n", code: 4, complaint: "rank 0 exited with code 4"},
		{name: "no cleanup", command: `$M -disable-auto-cleanup rank init die : sh -c 'sleep 0.5; echo late'`,
			stdout: "late\n", code: 137, complaint: "rank 0 was killed"},
		{name: "two programs in turn", command: `$M -n 2 sh -c 'rank init fence finalize && rank init fence finalize say=ok'`, stdout: "ok\nok\n"},
		{name: "timeout flag", command: `MPIEXEC_TIMEOUT=500 $M --timeout 0.1 -n 2 rank hang`, code: 124, complaint: "timed out after 100ms"},
		{name: "timeout variable", command: `MPIEXEC_TIMEOUT=1 $M sh -c 'trap "" TERM; sleep 100'`, code: 124, complaint: "timed out after 1s"},
		{name: "timeout with a stuck reader", command: `mkfifo p; $M --timeout 0.2 yes 1<>p`, code: 124, complaint: "timed out"},
		{name: "earlier children are spared", command: `exec $M sh -c 'echo a; exit 3' > >(cat >/dev/null; sleep 0.2; echo alive)`,
			stdout: "alive\n", code: 3, complaint: "code 3"},
		{name: "many ranks under a low soft limit", command: `ulimit -Sn 256; $M -n 300 sh -c 'ulimit -n' | uniq -c | tr -d ' '`, stdout: "300256\n"},
		{name: "clean signals", command: `trap '' INT PIPE; $M sh -c 'kill -INT $$'`, code: 130, complaint: "SIGINT"},
		{name: "none blocked", command: `env --block-signal=USR1,ALRM $M grep SigBlk /proc/self/status`, stdout: "SigBlk:\t0000000000000000\n"},
		{name: "nohup", command: `nohup $M sh -c 'kill -HUP $PPID $$; sleep 0.2; echo alive'`, stdout: "alive\n"},
	})
}

// The ranks are wrappers: one with a child that ignores signals, one whose
// program has left for a session of its own.
func TestNoProcessOutlivesTheJob(t *testing.T) {
	for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGKILL} {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			t.Parallel()
			s := script(t, `TMPDIR=$PWD exec env --default-signal=HUP $M sh -c 'trap "" INT TERM HUP; sleep 100 & echo $!; echo $$; wait' : `+
				`sh -c 'echo $$; setsid rank init pid hang; true' : rank pid hang`).start()
			pids := s.pids(5)
			must(s.Process.Signal(signal))
			if _, stderr, code := s.finish(); signal != unix.SIGKILL && code != 128+int(signal) {
				t.Errorf("exit code %d: %s", code, stderr)
			}
			awaitState(t, "XZ", pids...)
			if left, _ := os.ReadDir(s.Dir); len(left) > 0 {
				t.Errorf("files left: %v", left)
			}
		})
	}
}

func TestCrashEndsDaemons(t *testing.T) {
	s := script(t, `exec $M sh -c 'setsid sh -c "sleep 100 >/dev/null 2>&1 & echo \$!"; exit 1'`).start()
	pids := s.pids(1)
	s.finish()
	awaitState(t, "XZ", pids...)
}

func TestUserSignalsAreForwarded(t *testing.T) {
	s := script(t, `exec $M sh -c 'trap "echo got; exit" USR1; echo $$; while :; do sleep 0.05; done'`).start()
	s.pids(1)
	must(s.Process.Signal(unix.SIGUSR1))
	if stdout, stderr, _ := s.finish(); stdout != "got\n" {
		t.Errorf("got %q, %q", stdout, stderr)
	}
}

// onTerminal starts a session in the foreground of a new terminal, and returns its keyboard.
func onTerminal(s *session) io.Writer {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	s.t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	s.Stdin, s.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.start()
	return keyboard
}

func TestTerminal(t *testing.T) {
	s := script(t, `exec $M sh -c 'echo $$; cat; echo end; exec sleep 100'`)
	keyboard := onTerminal(s)
	pids := append(s.pids(1), s.Process.Pid)
	fmt.Fprint(keyboard, "typed\n\x04")
	if got := s.line() + " " + s.line(); got != "typed end" {
		t.Errorf("got %q", got)
	}
	fmt.Fprint(keyboard, "\x1a")
	awaitState(t, "T", pids...)
	must(s.Process.Signal(unix.SIGCONT))
	awaitState(t, "SR", pids...)
	fmt.Fprint(keyboard, "\x03")
	if _, stderr, code := s.finish(); code != 130 {
		t.Errorf("exit code %d: %s", code, stderr)
	}
}

func TestBackgroundJobIsNotStoppedByTyping(t *testing.T) {
	s := script(t, `set -m; $M sh -c 'sleep 0.5; echo done' & wait $!`)
	fmt.Fprintln(onTerminal(s), "for the shell")
	if stdout, stderr, code := s.finish(); stdout != "done\n" || code != 0 {
		t.Errorf("got %q, %q, code %d", stdout, stderr, code)
	}
}

func TestRankThatReadsTheTerminalDoesNotHang(t *testing.T) {
	s := script(t, `exec $M cat /dev/tty`)
	onTerminal(s)
	if _, stderr, code := s.finish(); code != 1 {
		t.Errorf("exit code %d: %s", code, stderr)
	}
}

func TestBindingReachesRanks(t *testing.T) {
	allowed := cores.Host().Group(cores.Allowed(), cores.Thread)
	if len(allowed) < 2 {
		t.Skip("needs two CPUs")
	}
	run := fmt.Sprintf("taskset -c %d,%d $M ", allowed[0][0], allowed[1][0])
	const masks = ` grep Cpus_allowed: /proc/self/status | sort -u | wc -l`
	runScenarios(t, []scenario{
		{name: "disjoint", command: run + "-n 2" + masks, stdout: "2\n"},
		{name: "equal", command: run + "-n 2 nproc", stdout: "1\n1\n"},
		{name: "alone", command: run + "nproc", stdout: "2\n"},
		{name: "too many ranks", command: run + "-n 3 nproc", stdout: "2\n2\n2\n"},
		{name: "too many threads", command: run + "-n 2 -x OMP_NUM_THREADS=2" + masks, stdout: "1\n"},
		{name: "none", command: run + "-n 2 -bind-to none nproc", stdout: "2\n2\n"},
		{name: "explicit", command: run + "-n 3 -bind-to hwthread nproc", stdout: "1\n1\n1\n"},
	})
}
