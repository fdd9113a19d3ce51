package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// checkpointRow is gompi's alone, and is set against a plain write and sync of the same bytes.
var checkpointRow = row{name: "checkpoint", ranks: 2, goal: 1.2}

const checkpointBytes, plainWrite = 1 << 30, "plain"

// measureCheckpoint returns seconds. It works in a folder of its own within the disk's.
func measureCheckpoint(o *options, work string, bytes int) (samples, error) {
	const source = "src/checkpoint/checkpoint.c"
	text, err := sources.ReadFile(source)
	program, lib := filepath.Join(work, "checkpoint"), filepath.Join(o.prefix, "lib")
	if err == nil {
		err = os.WriteFile(program+".c", text, 0o600)
	}
	if err == nil {
		err = compile(program, program+".c", "-I", filepath.Join(o.prefix, "include"), "-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib, "-lgompi")
	}
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(o.disk, "gompi-bench")
	if err != nil {
		return nil, fmt.Errorf("-disk: %w", err)
	}
	defer func() { _ = os.RemoveAll(folder) }() // the figures stand either way
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(o.rounds+1)*5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(o.prefix, "bin", "mpiexec"), "--checkpoint-dir", folder,
		"-n", strconv.Itoa(checkpointRow.ranks), program, strconv.Itoa(bytes), strconv.Itoa(o.rounds))
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	results := samples{}
	for line := range strings.Lines(string(output)) {
		var saved, written float64
		if _, err := fmt.Sscanf(line, "round %g %g", &saved, &written); err == nil {
			results[gompi], results[plainWrite] = append(results[gompi], saved), append(results[plainWrite], written)
		}
	}
	if len(results[gompi]) != o.rounds {
		return nil, fmt.Errorf("%v gave %d of %d rounds:\n%s", cmd, len(results[gompi]), o.rounds, output)
	}
	return results, nil
}

func writeCheckpoint(w io.Writer, results samples, bytes int) {
	ratios := results.ratios(gompi, plainWrite)
	fmt.Fprintln(w)
	writeHead(w, "seconds", "checkpoint", "write and sync", "checkpoint / write", "spread", "goal")
	writeLine(w, fmt.Sprintf("%d MiB from %d ranks", bytes>>20, checkpointRow.ranks),
		threeDigits(median(results[gompi])), threeDigits(median(results[plainWrite])), fmt.Sprintf("%.2f", median(ratios)),
		fmt.Sprintf("%.2f–%.2f", slices.Min(ratios), slices.Max(ratios)), judge(median(ratios), checkpointRow.goal))
	fmt.Fprint(w, "\nA checkpoint's time includes its checksum, its commit and the removal of an old one.\n")
}
