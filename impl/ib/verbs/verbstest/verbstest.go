// Package verbstest holds every provider to the rules of package verbs, which are
// those of libibverbs' manual pages and of the InfiniBand specification.
package verbstest

import (
	"maps"
	"slices"
	"testing"

	"gompi/impl/ib/verbs"
)

// Subject is a provider under test.
type Subject struct {
	// Provider is called for each end of each check. The ends must reach each other.
	Provider func() (verbs.Provider, error)
	// Device is the one to open, or empty for the first.
	Device string
	// Departures names the checks that the device is known to fail.
	Departures map[string]Departure
}

// Departure is a known way in which a device breaks the rules.
type Departure struct {
	Reason string
	// Statuses gives what the device may report in place of the right status,
	// and the check then runs. Without it the check is skipped.
	Statuses map[verbs.Status]verbs.Status
}

// checks maps a name to a check of two ends, which are not yet connected.
type checks map[string]func(a, b *end)

// Run runs each check as a subtest.
func Run(t *testing.T, subject Subject) {
	all := checks{}
	for _, group := range []checks{
		objectChecks(), stateChecks(), transferChecks(), protectionChecks(), queueChecks(),
		failureChecks(), windowChecks(), datagramChecks(), eventChecks(),
	} {
		maps.Copy(all, group)
	}
	for name := range subject.Departures {
		if all[name] == nil {
			t.Errorf("the departure %q names no check", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			departure, departs := subject.Departures[name]
			if departs && departure.Statuses == nil {
				t.Skip("a known departure: " + departure.Reason)
			}
			a, b := newEnd(t, subject), newEnd(t, subject)
			a.other, b.other = b, a
			a.tolerated, b.tolerated = departure.Statuses, departure.Statuses
			all[name](a, b)
		})
	}
}
