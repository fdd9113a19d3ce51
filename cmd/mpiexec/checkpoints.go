package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gompi/impl/gate"
	"gompi/impl/param"
	"gompi/launch"
)

func checkpointFlags() []flag {
	return []flag{
		{"--checkpoint-dir", "DIR", "keep the program's checkpoints in DIR, which all hosts must see",
			func(r *request, v []string) error {
				if strings.TrimSpace(v[0]) == "" {
					return errors.New("the folder's name is missing")
				}
				return r.global.assign([]string{"GOMPI_CHECKPOINT_DIR", v[0]})
			}},
		{"--checkpoint-every", "TIME", "make a checkpoint due so long after the last, such as 10m",
			func(r *request, v []string) error {
				every, err := parseTimeout(v[0])
				if err != nil {
					return errors.New("it must be a number of seconds, a duration such as 10m, or 0 for no timer")
				}
				return r.global.assign([]string{"GOMPI_CHECKPOINT_EVERY", every.String()})
			}},
		{"--restart", "", "resume from the newest whole checkpoint, if there is one",
			func(r *request, _ []string) error { return r.global.assign([]string{"GOMPI_RESTART", "1"}) }},
		{"--max-restarts", "N", "restart the job after a failure, up to N times",
			func(r *request, v []string) error {
				if n, err := strconv.Atoi(v[0]); err != nil || n < 0 {
					return errors.New("it must be a whole number, 0 or more")
				}
				return r.global.assign([]string{"GOMPI_MAX_RESTARTS", v[0]})
			}},
	}
}

// settleCheckpoints gives all ranks one folder, wherever they run. A spawned job gets none.
func (r *request) settleCheckpoints(program *launch.Program) error {
	if r.spawned {
		program.Env = slices.DeleteFunc(program.Env, func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return strings.HasPrefix(name, "GOMPI_CHECKPOINT_") || name == "GOMPI_RESTART" || name == "GOMPI_MAX_RESTARTS"
		})
		return nil
	}
	settings, _, _ := param.Load(program.Env) // the caller reports bad values
	folder := settings.CheckpointDir
	_, err := settings.ChosenRun()
	if err == nil && folder != "" {
		folder, err = filepath.Abs(folder)
		program.Env = launch.Setenv(program.Env, "GOMPI_CHECKPOINT_DIR="+folder)
	}
	if err == nil && len(r.Programs) > 0 && r.Checkpoints().CheckpointDir != folder {
		return errors.New("the programs differ in GOMPI_CHECKPOINT_DIR: name one folder for all with --checkpoint-dir")
	}
	return err
}

// triesFlag, as the first argument, is how mpiexec starts itself anew to restart a job. A
// job takes over the process's signals and children for good, and this way the pid stays.
const triesFlag = "--restarted"

// tries is what mpiexec remembers from one try to the next.
type tries struct {
	restarts int
	runID    uint64        // of a job that began afresh, and must not resume an earlier one
	spent    time.Duration // of the timeout
}

const triesFormat = "%d,%x,%d"

func readTries(args []string) (t tries, rest []string, err error) {
	if len(args) < 2 || args[0] != triesFlag {
		return t, args, nil
	}
	if _, err = fmt.Sscanf(args[1], triesFormat, &t.restarts, &t.runID, &t.spent); err != nil {
		return t, nil, errors.New(triesFlag + " is for mpiexec's own use; did you mean --restart?")
	}
	return t, args[2:], nil
}

// run runs the job, and starts mpiexec anew with the same arguments if it is to be restarted.
func (t tries) run(job *launch.Job, args []string) int {
	settings, began := job.Checkpoints(), time.Now()
	if settings.CheckpointDir != "" {
		if err := launch.ShowCheckpointDir(settings.CheckpointDir); err != nil {
			complain("warning: `gompi checkpoint` will need the job's folder in place of this pid: " + err.Error())
		}
	}
	if t.restarts == 0 && settings.MaxRestarts > 0 && !settings.Restart && settings.CheckpointRun == "" {
		t.runID = gate.Unique()
	}
	t.prepare(job)
	code, broken := launch.Run(job)
	if !broken || settings.MaxRestarts == 0 {
		return code
	}
	if t.restarts >= settings.MaxRestarts {
		complain(fmt.Sprintf("giving up after restart %d, the last that --max-restarts allows", t.restarts))
		return code
	}
	complain(fmt.Sprintf("restarting the job (%d of %d)", t.restarts+1, settings.MaxRestarts))
	state := fmt.Sprintf(triesFormat, t.restarts+1, t.runID, t.spent+time.Since(began))
	executable, err := os.Executable()
	if err == nil {
		err = syscall.Exec(executable, slices.Concat([]string{os.Args[0], triesFlag, state}, args), os.Environ())
	}
	complain("cannot restart the job: " + err.Error())
	return code
}

func (t tries) prepare(job *launch.Job) {
	var entries []string
	if t.runID != 0 {
		entries = append(entries, fmt.Sprintf("GOMPI_CHECKPOINT_RUN=%016x", t.runID))
	}
	if t.restarts > 0 {
		entries, job.Output.Append = append(entries, "GOMPI_RESTART=1"), true
	}
	for i := range job.Programs {
		job.Programs[i].Env = launch.Setenv(job.Programs[i].Env, entries...)
	}
	if job.Timeout > 0 {
		job.Timeout = max(job.Timeout-t.spent, time.Millisecond).Round(time.Millisecond)
	}
}
