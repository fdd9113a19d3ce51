package ibverbs

import (
	"os"
	"testing"

	"gompi/impl/ib/verbs"
	"gompi/impl/ib/verbs/verbstest"
)

// testDevice opens the device that TEST_IB_DEVICE names. Without the variable
// it takes the first with an active port, and skips the test if there is none.
func testDevice(t *testing.T) (name string, device verbs.Device) {
	t.Helper()
	wanted, giveUp := os.Getenv("TEST_IB_DEVICE"), t.Fatalf
	if wanted == "" {
		giveUp = t.Skipf
	}
	provider, err := Load()
	if err != nil {
		giveUp("%v", err)
	}
	names, err := provider.List()
	if wanted != "" {
		names = []string{wanted}
	}
	for _, name = range names {
		if device, err = provider.Open(name); err != nil {
			continue
		}
		t.Cleanup(closer(t, device))
		for number := 1; number <= device.Limits().Ports; number++ {
			if port, err := device.Port(number); err == nil && port.Active {
				return name, device
			}
		}
	}
	giveUp("no active port among the devices %q (last error: %v)", names, err)
	return "", nil
}

func closer(t *testing.T, object interface{ Close() error }) func() {
	return func() {
		if err := object.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestConformance(t *testing.T) {
	name, device := testDevice(t)
	subject := verbstest.Subject{Provider: Load, Device: name}
	if device.Limits().Emulated && os.Getenv("TEST_IB_DEPARTURES") != "run" {
		subject.Departures = softRoCEDepartures()
	}
	verbstest.Run(t, subject)
}

// softRoCEDepartures is where rxe, as of Linux 6.1, is not what the specification
// asks for. TEST_IB_DEPARTURES=run tries them all the same.
func softRoCEDepartures() map[string]verbstest.Departure {
	all := map[string]verbstest.Departure{}
	for name, reason := range map[string]string{
		"atomic-misaligned":                "the driver refuses to post it, so the peer never sees it",
		"event-of-a-peers-bad-key":         "the responder raises no event",
		"flush-of-a-late-receive":          "a receive that is posted to a failed pair never completes",
		"unsignalled-work-keeps-its-place": "a place is free once the peer has acknowledged the work",
		"window-before-the-start":          "an access is held to the bounds of the region, not of the window",
		"window-one-byte-past-the-end":     "an access is held to the bounds of the region, not of the window",
	} {
		all[name] = verbstest.Departure{Reason: reason}
	}
	for _, name := range []string{
		"datagram-longer-than-its-buffer",
		"local-receive-before-the-start", "local-receive-one-byte-past-the-end", "local-receive-without-the-access",
		"local-receive-wrong-key", "local-receive-key-of-a-closed-region", "local-receive-key-of-another-domain",
		"local-write-wrong-key", "local-write-key-of-a-closed-region", "local-write-key-of-another-domain",
	} {
		all[name] = verbstest.Departure{
			Reason:   "it reports a bad local buffer as a request that is not valid",
			Statuses: map[verbs.Status]verbs.Status{verbs.LocalProtection: verbs.LocalOperation, verbs.LocalLength: verbs.LocalOperation},
		}
	}
	all["message-longer-than-its-buffer"] = verbstest.Departure{
		Reason:   "it treats a short buffer as one with a bad key",
		Statuses: map[verbs.Status]verbs.Status{verbs.LocalLength: verbs.LocalOperation, verbs.RemoteInvalid: verbs.RemoteOperation},
	}
	return all
}
