package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"text/tabwriter"

	"gompi/launch"
)

func listJobs([]string) error {
	jobs, err := launch.RunningJobs()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tRANKS\tHOSTS\tTIME\tCOMMAND")
	for _, job := range jobs {
		if !job.Own {
			continue
		}
		if summary, err := job.Ask(launch.Summary); err == nil {
			fmt.Fprintf(table, "%d\t%s\n", job.PID, summary)
		} else if errors.Is(err, launch.ErrSilent) {
			fmt.Fprintf(table, "%d\t?\t?\t?\t(%v)\n", job.PID, err)
		}
	}
	return table.Flush()
}

func jobStatus(args []string) error {
	jobs, err := launch.RunningJobs()
	if err != nil {
		return err
	}
	var pid int
	if len(args) > 0 {
		if pid, err = strconv.Atoi(args[0]); err != nil || pid <= 0 || len(args) > 1 {
			return failure(exitUsage, "status takes one job, as `gompi ps` names it: the pid of its mpiexec")
		}
	}
	jobs = slices.DeleteFunc(jobs, func(job launch.RunningJob) bool { return pid != 0 && job.PID != pid || pid == 0 && !job.Own })
	switch {
	case pid == 0 && len(jobs) != 1:
		return failure(exitUsage, "you have %d jobs on this host: name one that `gompi ps` lists", len(jobs))
	case len(jobs) == 0:
		return fmt.Errorf("there is no job %d: `gompi ps` lists those whose mpiexec runs on this host", pid)
	}
	job := jobs[max(slices.IndexFunc(jobs, func(job launch.RunningJob) bool { return job.Own }), 0)]
	status, err := job.Ask(launch.Status)
	if err != nil {
		return fmt.Errorf("cannot ask job %d: %w", job.PID, err)
	}
	_, err = fmt.Println(status)
	return err
}
