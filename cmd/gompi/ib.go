package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gompi/dropin"
	"gompi/impl/ib"
	"gompi/impl/ib/verbs"
	"gompi/impl/param"
)

func infiniBand(args []string) error {
	if len(args) > 1 || len(args) == 1 && args[0] != "test" {
		return failure(exitUsage, "ib takes `test` or nothing, but was given %q; settings such as GOMPI_IB_DEVICE pick the port", strings.Join(args, " "))
	}
	settings, warnings, err := param.Load(os.Environ())
	if err != nil {
		return err
	}
	if len(args) == 1 {
		return testFabric(settings)
	}
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "gompi:", warning)
	}
	return examineHost(os.Stdout, settings)
}

// testFabric checks this host, so that its own faults are not taken for the fabric's, and becomes a rank of the test.
func testFabric(settings *param.Settings) error {
	if err := examineHost(io.Discard, settings); err != nil {
		return err
	}
	prefix, err := dropin.Prefix()
	if err != nil {
		return err
	}
	if err = errors.Join(os.Setenv("GOMPI_CHANNEL", "ib"), os.Setenv("GOMPI_STATS", "1")); err != nil {
		return err
	}
	program := filepath.Join(prefix, "lib", "gompi", "ib-test")
	err = syscall.Exec(program, []string{program}, os.Environ())
	return failure(exitCannotRun, "cannot run %s: %w; `make install` puts it there", program, err)
}

func examineHost(out io.Writer, settings *param.Settings) error {
	fmt.Fprintf(out, "provider: %s\nlocked memory: %s\n", settings.IBProvider, lockedMemory())
	provider, err := ib.LoadProvider(settings)
	if err != nil {
		return err
	}
	names, err := provider.List()
	if err != nil {
		return err
	}
	for _, name := range names {
		listDevice(out, provider, name)
	}
	adapter, err := ib.OpenAdapter(provider, settings, false)
	if err != nil {
		return err
	}
	describeChoice(out, adapter, settings)
	err = errors.Join(runLoopback(out, adapter, settings), adapter.Close())
	if err == nil {
		fmt.Fprintln(out, "\nThis host is ready. To check the way to another: mpiexec -hosts A,B gompi ib test")
	}
	return err
}

func lockedMemory() string {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit); err != nil {
		return "unknown: " + err.Error()
	}
	if limit.Cur == unix.RLIM_INFINITY {
		return "unlimited"
	}
	return fmt.Sprintf("%d KiB (ulimit -l)", limit.Cur>>10)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// listDevice only shows a failure, since another device may serve.
func listDevice(out io.Writer, provider verbs.Provider, name string) {
	device, err := provider.Open(name)
	if err != nil {
		fmt.Fprintf(out, "\n%s: %v\n", name, ib.Explain("open it", err))
		return
	}
	defer func() { _ = device.Close() }() // nothing was made on it
	l := device.Limits()
	fmt.Fprintf(out, "\n%s: %s\n", name, either(l.Emulated, "emulated", "hardware"))
	fmt.Fprintf(out, "  queue pairs: %d, each with %d work requests and %d reads under way\n", l.Pairs, l.QueueDepth, l.Reads)
	fmt.Fprintf(out, "  shared receive queue: %d buffers; completion queue: %d entries\n", l.SharedDepth, l.Completions)
	fmt.Fprintf(out, "  largest region: %s\n", either(l.RegionBytes >= 1<<62, "unlimited", fmt.Sprintf("%d MiB", l.RegionBytes>>20)))
	has := func(feature bool) string { return either(feature, "yes", "no") }
	fmt.Fprintf(out, "  memory windows: %s; on-demand paging: %s; atomics: %s; multicast: %s\n",
		has(l.Windows), has(l.OnDemand), has(l.Atomics), has(l.MulticastPairs > 0))
	if l.ForkUnsafe {
		fmt.Fprintln(out, "  fork: not known to be safe while a message is under way; before Linux 5.12, set RDMAV_FORK_SAFE=1")
	}
	for number := 1; number <= l.Ports; number++ {
		p, err := device.Port(number)
		if err != nil {
			fmt.Fprintf(out, "  port %d: cannot be queried: %v\n", number, err)
			continue
		}
		fmt.Fprintf(out, "  port %d: %s, %s, MTU %d, %g Gb/s\n",
			number, p.State, either(p.Ethernet, "Ethernet", fmt.Sprintf("InfiniBand, LID %d", p.LID)), p.MTU, p.Gigabits)
		for _, entry := range p.GIDs {
			fmt.Fprintf(out, "    GID %d: %v%s\n", entry.Index, entry.GID, either(p.Ethernet, either(entry.RoCEv2, " (RoCE v2)", " (RoCE v1)"), ""))
		}
	}
}

func describeChoice(out io.Writer, a *ib.Adapter, settings *param.Settings) {
	address := fmt.Sprintf("LID %d", a.State.LID)
	if ownPath(a).Global {
		address = fmt.Sprintf("GID %d (%v)", a.GID.Index, a.GID.GID)
	}
	fmt.Fprintf(out, "\nchoice: %v, by %s, MTU %d\n", a, address, a.MTU)
	switch {
	case settings.Channel == "ib":
		fmt.Fprintln(out, "used: for all peers, since GOMPI_CHANNEL=ib")
	case settings.Channel != "auto":
		fmt.Fprintf(out, "used: not while GOMPI_CHANNEL=%s\n", settings.Channel)
	case a.Limits().Emulated:
		fmt.Fprintln(out, "used: only with GOMPI_CHANNEL=ib, since it is emulated")
	default:
		fmt.Fprintln(out, "used: between hosts")
	}
	if a.Limits().ForkUnsafe {
		fmt.Fprintln(out, "fork: on this kernel it may corrupt messages; set RDMAV_FORK_SAFE=1 for programs that fork")
	}
}

func ownPath(a *ib.Adapter) verbs.Path { return a.PathTo(a.State.LID, a.GID.GID) }

// findAdapter says why there is no port to use, if there is none.
func findAdapter(settings *param.Settings) error {
	provider, err := ib.LoadProvider(settings)
	if err != nil {
		return err
	}
	adapter, err := ib.OpenAdapter(provider, settings, false)
	if err != nil {
		return err
	}
	return adapter.Close()
}
