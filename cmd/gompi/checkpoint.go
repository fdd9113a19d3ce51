package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"gompi/impl/protocol/ckpt"
	"gompi/launch"
)

const checkpointUsage = "use `gompi checkpoint [-wait 10m] JOB`, `gompi checkpoint list DIR` or `gompi checkpoint verify DIR`"

func checkpoint(args []string) error {
	if len(args) > 0 && (args[0] == "list" || args[0] == "verify") {
		if len(args) != 2 {
			return failure(exitUsage, "checkpoint %s takes one folder: %s", args[0], checkpointUsage)
		}
		return showCheckpoints(ckpt.Store(args[1]), args[0] == "verify")
	}
	flags := flag.NewFlagSet("checkpoint", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	wait := flags.Duration("wait", 0, "")
	if err := flags.Parse(args); err != nil {
		return failure(exitUsage, "%v: %s", err, checkpointUsage)
	}
	if flags.NArg() != 1 {
		return failure(exitUsage, "checkpoint takes one job, as mpiexec's pid or as its checkpoint folder: %s", checkpointUsage)
	}
	store, err := storeOfJob(flags.Arg(0))
	if err != nil {
		return err
	}
	return askForCheckpoint(store, *wait)
}

func storeOfJob(job string) (ckpt.Store, error) {
	if pid, err := strconv.Atoi(job); err == nil {
		folder, err := launch.CheckpointDirOf(pid)
		if err == nil {
			err = os.MkdirAll(folder, 0o777) // the job may not have come that far
		}
		return ckpt.Store(folder), err
	}
	if info, err := os.Stat(job); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%q is neither a pid nor a folder: %s", job, checkpointUsage)
	}
	return ckpt.Store(job), nil
}

func askForCheckpoint(store ckpt.Store, wait time.Duration) error {
	before, err := store.List()
	if err == nil {
		err = store.Ask()
	}
	if err != nil {
		return fmt.Errorf("cannot ask for a checkpoint: %w", err)
	}
	if wait <= 0 {
		_, err = fmt.Printf("asked for a checkpoint in %s; the job takes it at its next safe point\n", store)
		return err
	}
	for deadline := time.Now().Add(wait); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		entries, _ := store.List() // the deadline reports a folder that stays unreadable
		for _, e := range entries {
			known := slices.ContainsFunc(before, func(old ckpt.Entry) bool { return old.Identity == e.Identity })
			if !known && !e.Unfinished && e.Damage == nil {
				_, err = fmt.Println(store.Path(e.Number))
				return err
			}
		}
	}
	return fmt.Errorf("%s has no new checkpoint after %v, and the request stands: "+
		"see that the job runs, is yours and calls MPIX_Checkpoint_if_due", store, wait)
}

func showCheckpoints(store ckpt.Store, verify bool) error {
	entries, err := store.List()
	if err != nil {
		return fmt.Errorf("cannot list the checkpoints: %w", err)
	}
	if len(entries) == 0 && !verify {
		_, err = fmt.Printf("%s holds no checkpoint\n", store)
		return err
	}
	var damage []error
	usable := false
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "number\ttaken\tranks\tbytes\trun\tstate")
	for _, e := range slices.Backward(entries) {
		state, faults := judgeCheckpoint(store, e, verify)
		damage, usable = append(damage, faults...), usable || state == "whole"
		if e.Run == 0 {
			fmt.Fprintf(table, "%d\t?\t?\t%d\t?\t%s\n", e.Number, store.Bytes(e.Number), state)
			continue
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%d\t%016x\t%s\n", e.Number, e.Time().Format(time.RFC3339), e.Ranks, store.Bytes(e.Number), e.Run, state)
	}
	if err = table.Flush(); err != nil || !verify {
		return err
	}
	if !usable {
		damage = append(damage, fmt.Errorf("%s holds no whole checkpoint", store))
	}
	return errors.Join(damage...)
}

func judgeCheckpoint(store ckpt.Store, e ckpt.Entry, verify bool) (state string, faults []error) {
	switch {
	case e.Unfinished:
		return "unfinished", nil
	case e.Damage != nil:
		return "damaged", []error{e.Damage}
	case !verify:
		return "committed", nil
	}
	const enough = 20
	for rank := 0; rank < e.Ranks && len(faults) < enough; rank++ {
		if err := store.Verify(e.Identity, rank); err != nil {
			faults = append(faults, err)
		}
	}
	if faults != nil {
		return "damaged", faults
	}
	return "whole", nil
}
