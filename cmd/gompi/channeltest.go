package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/channel/channeltest"
	"gompi/impl/ch3/dl"
	"gompi/impl/ch3/shm"
	"gompi/impl/ch3/tcp"
	"gompi/impl/ib"
	"gompi/impl/param"
)

// The words that start a check's line.
const passed, skipped, failed = "ok", "skip", "FAIL"

// channelTest gives each check a process of its own, so that a crash or a hang costs only that check.
// Given one check, it is that process.
func channelTest(args []string) error {
	flags := flag.NewFlagSet("channel-test", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	patience := flags.Duration("timeout", 10*time.Second, "")
	if err := flags.Parse(args); err != nil {
		return failure(exitUsage, "channel-test: %w; it takes -timeout, as in `gompi channel-test -timeout 30s unix`", err)
	}
	if *patience < 100*time.Millisecond || *patience > 24*time.Hour {
		return failure(exitUsage, "channel-test: -timeout is %v, but must be from 100ms to 24h", *patience)
	}
	switch flags.NArg() {
	case 1:
		return runChecks(flags.Arg(0), *patience)
	case 2:
		return runCheck(flags.Arg(0), flags.Arg(1), *patience)
	}
	return failure(exitUsage, "channel-test needs a channel's name after any option, as in `gompi channel-test unix`")
}

func channelMaker(name string) (channeltest.Maker, error) {
	settings, _, err := param.Load(os.Environ())
	if err != nil {
		return nil, err
	}
	var newChannel func() (channel.Channel, error)
	switch name {
	case "auto":
		return nil, errors.New("auto is a choice among channels: name one, such as shm or tcp")
	case "shm":
		newChannel = func() (channel.Channel, error) { return shm.New(settings), nil }
	case "tcp":
		newChannel = func() (channel.Channel, error) { return tcp.New(settings), nil }
	case "ib":
		newChannel = func() (channel.Channel, error) { return ib.New(settings, false), nil }
		if err := findAdapter(settings); err != nil {
			return nil, err
		}
	default:
		newChannel = func() (channel.Channel, error) { return dl.Load(name, settings) }
	}
	if _, err := newChannel(); err != nil {
		return nil, err
	}
	return func(n int) []channel.Channel {
		channels := make([]channel.Channel, n)
		for i := range channels {
			c, err := newChannel()
			if err != nil {
				panic(err) // which the check reports
			}
			channels[i] = c
		}
		return channels
	}, nil
}

func resultLine(verdict string, check channeltest.Check, detail string) string {
	return strings.TrimSuffix(fmt.Sprintf("%-4s %-11s %s: %s", verdict, check.Name, check.Rule, detail), ": ")
}

// exitNoChannel tells runChecks that no check can run.
const exitNoChannel = 3

func runCheck(name, checkName string, patience time.Duration) error {
	checks := channeltest.Checks()
	var names []string
	for _, c := range checks {
		names = append(names, c.Name)
	}
	i := slices.Index(names, checkName)
	if i < 0 {
		return failure(exitUsage, "there is no check %q; the checks are %s", checkName, strings.Join(names, ", "))
	}
	maker, err := channelMaker(name)
	if err != nil {
		return exitError{err, exitNoChannel}
	}
	// Go would swallow the signal that ends a C program.
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	err = checks[i].Run(maker, patience)
	if signal.Stop(pipes); len(pipes) > 0 {
		err = errors.New("the channel raised SIGPIPE, which would end the program")
	}
	switch {
	case err == nil:
		fmt.Println(resultLine(passed, checks[i], ""))
	case errors.As(err, new(channeltest.Skip)):
		fmt.Println(resultLine(skipped, checks[i], err.Error()))
	default:
		fmt.Println(resultLine(failed, checks[i], err.Error()))
		return fmt.Errorf("the channel %s failed the check", name)
	}
	return nil
}

func runChecks(name string, patience time.Duration) error {
	counts, firstFailure := map[string]int{}, ""
	for _, check := range channeltest.Checks() {
		line, err := runApart(name, check, patience)
		if err != nil {
			return err
		}
		fmt.Println(line)
		verdict, _, _ := strings.Cut(line, " ")
		if counts[verdict]++; verdict == failed && firstFailure == "" {
			firstFailure = check.Name
		}
	}
	fmt.Printf("%d passed, %d skipped, %d failed\n", counts[passed], counts[skipped], counts[failed])
	if firstFailure != "" {
		return fmt.Errorf("the channel %s does not conform; `gompi channel-test %s %s` runs that check in one process, with all its output",
			name, name, firstFailure)
	}
	return nil
}

// runApart returns the line of a check that ran in a child.
func runApart(name string, check channeltest.Check, patience time.Duration) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The child notices most hangs itself, but not one while the file loads.
	limit := 30 * patience
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	child := exec.CommandContext(ctx, self, "channel-test", "-timeout", patience.String(), "--", name, check.Name)
	var stdout, stderr bytes.Buffer
	child.Stdout, child.Stderr, child.WaitDelay = &stdout, &stderr, time.Second
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err = child.Run(); child.ProcessState == nil {
		return "", fmt.Errorf("cannot start a check: %w", err)
	}
	code := child.ProcessState.ExitCode()
	for verdict, wanted := range map[string]int{passed: 0, skipped: 0, failed: 1} {
		// The channel may have printed too.
		if at := strings.LastIndex(stdout.String(), resultLine(verdict, check, "")); at >= 0 && code == wanted {
			line, _, _ := strings.Cut(stdout.String()[at:], "\n")
			return line, nil
		}
	}
	if _, refusal, found := strings.Cut(stderr.String(), "gompi: "); found && code == exitNoChannel {
		return "", errors.New(strings.TrimSpace(refusal))
	}
	if ctx.Err() != nil {
		return resultLine(failed, check, fmt.Sprintf("hang: no result within %v", limit)), nil
	}
	return resultLine(failed, check, "crash: "+causeOfCrash(stderr.String(), child.ProcessState)), nil
}

// causeOfCrash prefers the line in which Go's runtime names a signal that it caught.
func causeOfCrash(stderr string, state *os.ProcessState) string {
	for line := range strings.Lines(stderr) {
		if line = strings.TrimPrefix(line, "[signal "); strings.HasPrefix(line, "SIG") {
			return strings.TrimRight(line, "]\n")
		}
	}
	return "the process ended with " + state.String()
}
