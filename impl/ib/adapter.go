package ib

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ib/ibverbs"
	"gompi/impl/ib/soft"
	"gompi/impl/ib/verbs"
	"gompi/impl/param"
)

// LoadProvider returns the provider that the settings name.
func LoadProvider(settings *param.Settings) (verbs.Provider, error) {
	if settings.IBProvider == "soft" {
		return soft.New(settings)
	}
	return ibverbs.Load()
}

// Adapter is an open device with the port, address and packet size to use.
type Adapter struct {
	verbs.Device
	Name     string
	Number   int // of the port
	State    verbs.Port
	GID      verbs.GIDEntry
	MTU      int
	settings *param.Settings
}

// OpenAdapter picks the fastest active port that the settings allow. Emulated
// devices come last, and not at all if hardwareOnly.
func OpenAdapter(provider verbs.Provider, settings *param.Settings, hardwareOnly bool) (*Adapter, error) {
	names, err := provider.List()
	if err != nil {
		return nil, err
	}
	var best *Adapter
	var obstacles []string
	emulated := 0
	for _, name := range names {
		if settings.IBDevice != "" && name != settings.IBDevice {
			continue
		}
		found, err := openBestPort(provider, name, settings, hardwareOnly)
		if errors.Is(err, channel.ErrAbsent) {
			emulated++
			continue
		}
		if err != nil {
			obstacles = append(obstacles, err.Error())
			continue
		}
		if best == nil || found.beats(best) {
			best, found = found, best
		}
		if found != nil {
			_ = found.Close() // nothing was made on it
		}
	}
	host, _ := os.Hostname() // the message can do without
	switch {
	case best != nil:
		return best, nil
	case hardwareOnly && obstacles == nil && (emulated != 0 || len(names) == 0):
		return nil, channel.ErrAbsent
	case len(names) == 0:
		return nil, fmt.Errorf("host %s has no InfiniBand or RoCE device: load its driver, and in a container pass /dev/infiniband in", host)
	case obstacles == nil:
		return nil, fmt.Errorf("GOMPI_IB_DEVICE=%q names no device of host %s, which has %s", settings.IBDevice, host, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("host %s has no port to use: %s", host, strings.Join(obstacles, "; "))
}

func (a *Adapter) beats(other *Adapter) bool {
	if emulated := a.Limits().Emulated; emulated != other.Limits().Emulated {
		return !emulated
	}
	if a.State.Gigabits != other.State.Gigabits {
		return a.State.Gigabits > other.State.Gigabits
	}
	return !a.State.Ethernet && other.State.Ethernet
}

func openBestPort(provider verbs.Provider, name string, settings *param.Settings, hardwareOnly bool) (best *Adapter, err error) {
	device, err := provider.Open(name)
	if err != nil {
		return nil, Explain("open "+name, err)
	}
	limits := device.Limits()
	var obstacles []string
	switch {
	case hardwareOnly && limits.Emulated:
		return nil, errors.Join(channel.ErrAbsent, device.Close())
	case limits.SharedDepth == 0:
		obstacles, limits.Ports = []string{name + " has no shared receive queues, which gompi needs"}, 0
	case settings.IBPort > limits.Ports:
		obstacles = []string{fmt.Sprintf("GOMPI_IB_PORT is %d, but %s has %d", settings.IBPort, name, limits.Ports)}
	}
	for number := 1; number <= limits.Ports; number++ {
		if settings.IBPort != 0 && number != settings.IBPort {
			continue
		}
		a := &Adapter{Device: device, Name: name, Number: number, settings: settings}
		if err := a.examinePort(); err != nil {
			obstacles = append(obstacles, fmt.Sprintf("%s %v", a, err))
		} else if best == nil || a.beats(best) {
			best = a
		}
	}
	if best == nil {
		_ = device.Close() // nothing was made on it
		return nil, errors.New(strings.Join(obstacles, "; "))
	}
	return best, nil
}

func (a *Adapter) String() string { return fmt.Sprintf("port %d of %s", a.Number, a.Name) }

func (a *Adapter) examinePort() (err error) {
	if a.State, err = a.Port(a.Number); err != nil {
		return fmt.Errorf("cannot be queried: %w", err)
	}
	if !a.State.Active {
		return fmt.Errorf("is %s: %s", a.State.State, portRemedy(a.State))
	}
	a.MTU = cmp.Or(a.settings.IBMTU, a.State.MTU)
	if a.MTU > a.State.MTU || a.MTU < 256 || a.MTU&(a.MTU-1) != 0 {
		return fmt.Errorf("cannot use GOMPI_IB_MTU=%d: set it to a power of two from 256 to %d", a.MTU, a.State.MTU)
	}
	entries := slices.Clone(a.State.GIDs)
	if wanted := a.settings.IBGIDIndex; wanted >= 0 {
		if entries = slices.DeleteFunc(entries, func(e verbs.GIDEntry) bool { return e.Index != wanted }); len(entries) == 0 {
			return fmt.Errorf("has no GID at GOMPI_IB_GID_INDEX=%d: `gompi ib` lists them", wanted)
		}
	}
	if len(entries) == 0 {
		return errors.New("has no GID: give its network interface an IP address")
	}
	if a.GID = entries[0]; a.State.Ethernet {
		a.GID = slices.MinFunc(entries, func(x, y verbs.GIDEntry) int { return cmp.Compare(doubt(x), doubt(y)) })
	}
	return nil
}

func portRemedy(p verbs.Port) string {
	if p.Ethernet {
		return "check its cable, and that its network interface is up"
	}
	return "check its cable, and that a subnet manager such as opensm runs"
}

// doubt ranks RoCE addresses: those that routers carry come first.
func doubt(e verbs.GIDEntry) int {
	address := netip.AddrFrom16(e.GID).Unmap()
	switch {
	case !e.RoCEv2:
		return 3
	case address.IsLinkLocalUnicast():
		return 2
	case address.Is6():
		return 1
	}
	return 0
}

// PathTo returns the way to another port. InfiniBand goes by LID unless a GID index is set.
func (a *Adapter) PathTo(lid uint16, gid verbs.GID) verbs.Path {
	return verbs.Path{
		Port: a.Number, LID: lid, GID: gid, GIDIndex: a.GID.Index, Global: a.State.Ethernet || a.settings.IBGIDIndex >= 0,
		ServiceLevel: uint8(a.settings.IBServiceLevel), TrafficClass: uint8(a.settings.IBTrafficClass),
	}
}

// Explain says that something could not be done, and what may help.
func Explain(what string, err error) error {
	remedy := "`gompi ib` checks the device"
	var limit unix.Rlimit
	limited := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil && limit.Cur != unix.RLIM_INFINITY
	switch {
	case limited && (errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EPERM) && limit.Cur == 0):
		remedy = fmt.Sprintf("this process may lock only %d KiB of memory; set `ulimit -l unlimited` for it, "+
			"or LimitMEMLOCK=infinity in the service that starts it", limit.Cur>>10)
	case errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM):
		remedy = "let this user read and write /dev/infiniband/uverbs*"
	}
	return fmt.Errorf("cannot %s: %w; %s", what, err, remedy)
}
