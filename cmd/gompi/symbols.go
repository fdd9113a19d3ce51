package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/callstack"
	"gompi/launch/symbols"
)

// resolveSymbols answers each line of frames on its input. The library runs it: see capi/native/resolver.c.
func resolveSymbols(args []string) error {
	var r symbols.Resolver
	var answer func([]callstack.Frame) []string
	switch mode := strings.Join(args, " "); mode {
	case "", "--crash":
		answer = func(frames []callstack.Frame) []string { return r.Backtrace(frames, mode != "") }
	case "--sites":
		answer = func(frames []callstack.Frame) []string { return []string{r.Site(frames).String()} }
	default:
		return failure(exitUsage, "symbols takes --crash or --sites, not %q; it reads frames such as ./solver+0x1a2b from its input", mode)
	}
	go exitWhenUnheard()
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, 4<<20)
	for input.Scan() {
		for _, line := range answer(callstack.Decode(input.Text())) {
			if _, err := fmt.Println(line); err != nil {
				return err
			}
		}
	}
	return input.Err()
}

// exitWhenUnheard ends this process with the rank's patience, even if a file system hangs.
func exitWhenUnheard() {
	for {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdout)}}, -1); n > 0 {
			os.Exit(1)
		} else if err != unix.EINTR {
			return
		}
	}
}
