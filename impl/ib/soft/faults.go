package soft

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gompi/impl/param"
)

// faults is GOMPI_IB_SOFT_FAULTS. A number that is 0 was not given.
type faults struct {
	portDown, noWindows, noOnDemand, noMulticast, noInline bool
	roce, hardware, scramble, unreachable, lostARP         bool

	refuseEvery, notReadyEvery, dropEvery int
	memlock, cutAfter, fatalAfter         int
}

// sparedRegistrations are those of the channel's own buffers.
const sparedRegistrations = 3

// tally counts the occasions for faults.
type tally struct{ registrations, sends, datagrams, work int }

// strikes counts an occasion, and says whether it is one of every so many.
func strikes(count *int, every int) bool {
	if every == 0 {
		return false
	}
	*count++
	return *count%every == 0
}

func parseFaults(list string) (f faults, err error) {
	switches := map[string]*bool{
		"port-down": &f.portDown, "no-windows": &f.noWindows, "no-odp": &f.noOnDemand, "no-multicast": &f.noMulticast,
		"no-inline": &f.noInline, "lost-arp": &f.lostARP,
		"roce": &f.roce, "hardware": &f.hardware, "scramble": &f.scramble, "unreachable": &f.unreachable,
	}
	numbers := map[string]*int{
		"refuse-registration": &f.refuseEvery, "not-ready": &f.notReadyEvery, "drop-datagrams": &f.dropEvery,
		"memlock": &f.memlock, "cut-after": &f.cutAfter, "fatal-after": &f.fatalAfter,
	}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		name, value, hasValue := strings.Cut(item, "=")
		var complaint string
		switch {
		case item == "":
		case switches[name] != nil && hasValue:
			complaint = name + " takes no value"
		case switches[name] != nil:
			*switches[name] = true
		case name == "memlock":
			if f.memlock = parseSize(value); f.memlock == 0 {
				complaint = "it needs a size above 0, as in memlock=64K"
			}
		case numbers[name] != nil:
			if *numbers[name] = parseCount(value); *numbers[name] == 0 {
				complaint = "it needs a whole number above 0, as in " + name + "=10"
			}
		default:
			names := slices.AppendSeq(slices.Collect(maps.Keys(switches)), maps.Keys(numbers))
			slices.Sort(names)
			complaint = fmt.Sprintf("the nearest fault is %s, out of %s", param.Nearest(name, names), strings.Join(names, ", "))
		}
		if complaint != "" {
			return f, fmt.Errorf("GOMPI_IB_SOFT_FAULTS cannot have %q: %s", item, complaint)
		}
	}
	return f, nil
}

// parseCount returns 0 for anything but a positive number.
func parseCount(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

func parseSize(text string) int {
	for i, unit := range []string{"K", "M", "G"} {
		if digits, found := strings.CutSuffix(strings.ToUpper(text), unit); found {
			shift := 10 * (i + 1)
			return min(parseCount(digits), math.MaxInt>>shift) << shift
		}
	}
	return parseCount(text)
}

// isCut says whether the port's packets are lost.
func (d *device) isCut() bool { return d.faults.unreachable || d.faults.portDown }
