package ib

import (
	"testing"

	"gompi/tests/rig"
)

const impatient = "GOMPI_NET_TIMEOUT=2s"

// On two hosts there is TCP to fall back on, which a forced ib must not do.
func TestFaultsEndAForcedJobWithCauseAndRemedy(t *testing.T) {
	job := func(env ...string) rig.Job { return onTwoHosts(checker(t, 2, append(env, forced)...)) }
	for name, c := range map[string]struct {
		job           rig.Job
		cause, remedy string
	}{
		"low locked memory": {underLockLimit(job()), "may lock only 64 KiB", "ulimit -l unlimited"},
		"port down":         {job(faults("port-down")), "port 1 of soft0 is down", "subnet manager"},
		"RoCE port down":    {job(faults("port-down,roce")), "port 1 of soft0 is down", "network interface is up"},
		"no such device":    {job("GOMPI_IB_DEVICE=mlx9"), `"mlx9" names no device`, "which has soft0"},
		"unreachable":       {job(faults("unreachable"), impatient), "no packet has ever got through", "GOMPI_IB_GID_INDEX"},
		"retries exhausted": {job(faults("cut-after=300"), impatient), "retries are exhausted", "raise GOMPI_NET_TIMEOUT"},
		"fatal event":       {job(faults("fatal-after=300"), impatient), "soft0 has failed", "kernel's log"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fails(t, c.job, c.cause, c.remedy)
		})
	}
}

func TestDeadPeer(t *testing.T) {
	program := rig.CompileC(t, "testdata/vanish.c")
	for _, next := range []string{"send", "receive"} {
		t.Run(next, func(t *testing.T) {
			t.Parallel()
			job := rig.Job{Ranks: 2, Program: program, Args: []string{next}, Env: []string{soft, forced, impatient}}
			fails(t, job, "rank 1", "the process there has ended", "GOMPI_NET_TIMEOUT")
		})
	}
}

func TestRefusedRegistrationFallsBackOnCopying(t *testing.T) {
	// The last two refuse a later part of a message whose first has been placed.
	for fault, someDirect := range map[string]bool{"refuse-registration=1": false, "refuse-registration=3": true, "memlock=5M": true} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			result, reports := passes(t, checker(t, 2, forced, "GOMPI_IB_CACHE=off", faults(fault)))
			if linesWith(result.Stderr, "cannot register", "so it is copied") != 2 || len(warnings(result)) != 2 {
				t.Errorf("want each rank to say it once: %v", result)
			}
			for rank := range 2 {
				if c := reports[rank].Counts; c["refused"] < 2 || someDirect && c["direct-bytes"] == 0 {
					t.Errorf("want rank %d to have been refused often: %v", rank, result)
				}
			}
		})
	}
}

func TestAutomaticChoiceTakesHardwareBetweenHosts(t *testing.T) {
	t.Parallel()
	result, _ := passes(t, onTwoHosts(checker(t, 4, faults("hardware"))))
	if users(result, "ib") != 4 || users(result, "shm") != 4 || users(result, "tcp") != 0 || len(warnings(result)) != 0 {
		t.Errorf("want ib between the hosts and shm within each: %v", result)
	}
	result, reports := passes(t, checker(t, 2, faults("hardware")))
	if users(result, "shm") != 2 || len(reports) != 0 {
		t.Errorf("want a job of one host not to open ib: %v", result)
	}
}

func TestSoftIsNeverChosen(t *testing.T) {
	t.Parallel()
	result, reports := passes(t, onTwoHosts(checker(t, 2)))
	if users(result, "tcp") != 2 || len(reports) != 0 {
		t.Error(result)
	}
}

func TestAutomaticChoiceSaysOnceThatItFallsBack(t *testing.T) {
	for fault, cause := range map[string]string{
		"port-down": "port 1 of soft0 is down", "unreachable": "no packet has ever got through", "memlock=65536": "cannot register",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			result, _ := passes(t, onTwoHosts(checker(t, 4, faults("hardware,"+fault), impatient)))
			if users(result, "tcp") != 4 || users(result, "ib") != 0 {
				t.Errorf("want TCP between the hosts: %v", result)
			}
			// Rank 0 speaks for all about what MPI_Init finds. What shows later, each host finds by itself.
			said := linesWith(result.Stderr, "slower channel", cause)
			if said != len(warnings(result)) || said != 1 && (said != 2 || fault != "unreachable") {
				t.Errorf("want %q said once: %v", cause, result)
			}
		})
	}
}
