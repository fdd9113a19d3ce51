package ckpt_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"gompi/impl/errs"
	"gompi/impl/mpitest"
	"gompi/impl/protocol/ckpt"
)

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	mpitest.Check(t, err)
	mpitest.Check(t, os.WriteFile(path, change(data), 0o600))
}

func flip(at int) func([]byte) []byte {
	return func(data []byte) []byte {
		data[(at+len(data))%len(data)] ^= 0x10
		return data
	}
}

func TestTheNewestTwoAreKept(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "not", "yet")
	saveSteps(t, folder, 1, 4)
	wantNames(t, folder, "ckpt-3", "ckpt-4")
	wantNames(t, filepath.Join(folder, "ckpt-4"), "manifest", "rank-0", "rank-1")
	saveSteps(t, folder, 5, 5, restart)
	wantNames(t, folder, "ckpt-4", "ckpt-5")
	wantStep(t, folder, 5)
}

func TestDamageFallsBack(t *testing.T) {
	for name, c := range map[string]struct {
		file, text string
		change     func([]byte) []byte
	}{
		"data":          {"rank-1", "fails its checksum", flip(-20)},
		"header":        {"rank-1", "header that fails its checksum", flip(20)},
		"table":         {"rank-0", "table of contents", flip(80 + 8)},
		"name":          {"rank-0", "fails its checksum", flip(80 + 24)},
		"cut short":     {"rank-1", "and should have", func(data []byte) []byte { return data[:len(data)-1] }},
		"empty":         {"rank-1", "no whole header", func([]byte) []byte { return nil }},
		"missing":       {"rank-1", "cannot be read", nil},
		"manifest":      {"manifest", "header that fails its checksum", flip(30)},
		"no manifest":   {"manifest", "cannot be read", nil},
		"later version": {"manifest", "format version 17, and this gompi reads version 1", flip(8)},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			saveSteps(t, folder, 1, 2)
			path := filepath.Join(folder, "ckpt-2", c.file)
			if c.change == nil {
				mpitest.Check(t, os.Remove(path))
			} else {
				edit(t, path, c.change)
			}
			wantText(t, wantStep(t, folder, 1), "checkpoint 2 is damaged", path, c.text)
			saveSteps(t, folder, 3, 3, restart)
			wantNames(t, folder, "ckpt-1", "ckpt-3")
		})
	}
}

func TestEveryByteIsGuarded(t *testing.T) {
	store := ckpt.Store(t.TempDir())
	run(t, string(store), 1, func(r rank) {
		r.protect("state", pattern(20, 0))
		r.post(r.world, []byte("message"), 0, 1)
		r.take()
	})
	entries, err := store.List()
	mpitest.Check(t, err)
	mpitest.Check(t, store.Verify(entries[0].Identity, 0))
	path := filepath.Join(store.Path(1), "rank-0")
	for at := range store.Bytes(1) {
		edit(t, path, flip(at))
		if err := store.Verify(entries[0].Identity, 0); ckpt.KindOf(err) != ckpt.Damaged {
			t.Errorf("with byte %d changed: %v", at, err)
		}
		edit(t, path, flip(at))
	}
}

func TestAFileOfAnotherCheckpointIsDamage(t *testing.T) {
	folder := t.TempDir()
	saveSteps(t, folder, 1, 2)
	older, err := os.ReadFile(filepath.Join(folder, "ckpt-1", "rank-1"))
	mpitest.Check(t, err)
	edit(t, filepath.Join(folder, "ckpt-2", "rank-1"), func([]byte) []byte { return older })
	wantText(t, wantStep(t, folder, 1), "belongs to another checkpoint")
}

func TestNoneWholeIsFatalAndFillsNothing(t *testing.T) {
	folder := t.TempDir()
	saveSteps(t, folder, 1, 1) // an earlier run's is no way out
	saveSteps(t, folder, 2, 3)
	edit(t, filepath.Join(folder, "ckpt-2", "rank-0"), flip(-20))
	edit(t, filepath.Join(folder, "ckpt-3", "rank-1"), flip(-20))
	run(t, folder, 2, func(r rank) {
		state := make([]byte, 100)
		r.protect("state", state)
		_, err := r.Checkpoints().Restore()
		if wantFailure(t, err, ckpt.Fatal, errs.IO, "no checkpoint in", "ckpt-3/rank-1"); !bytes.Equal(state, make([]byte, 100)) {
			t.Errorf("rank %d's region was written", r.me)
		}
	}, restart)
}

func TestMismatchesGiveBothValues(t *testing.T) {
	folder := t.TempDir()
	saveSteps(t, folder, 1, 1)
	refused := func(r rank, texts ...string) {
		_, err := r.Checkpoints().Restore()
		wantFailure(t, err, ckpt.Refused, errs.Size, texts...)
	}
	run(t, folder, 3, func(r rank) { refused(r, "taken by 2 ranks, and this job has 3") }, restart)
	run(t, folder, 2, func(r rank) {
		refused(r, `region "state" of 100 bytes, which is not protected`)
		r.protect("state", make([]byte, 100+r.me))
		refused(r, "on rank 1", `"state" has 100 bytes there, and 101`)
		r.protect("state", make([]byte, 100))
		r.protect("more", make([]byte, 8))
		refused(r, `no region "more"`)
		r.protect("more", nil)
		r.restore(true)
		_, err := r.Checkpoints().Restore()
		wantFailure(t, err, ckpt.Refused, errs.Other, "call this once")
	}, restart)
}

func TestRunsKeepApart(t *testing.T) {
	folder := t.TempDir()
	saveSteps(t, folder, 1, 2, "GOMPI_CHECKPOINT_RUN=a")
	wantText(t, saveSteps(t, folder, 3, 6), "starting afresh", "earlier run")
	wantNames(t, folder, "ckpt-1", "ckpt-2", "ckpt-5", "ckpt-6")
	wantStep(t, folder, 6)
	wantStep(t, folder, 2, "GOMPI_CHECKPOINT_RUN=a")
	run(t, folder, 2, func(r rank) { r.restore(false) }, restart, "GOMPI_CHECKPOINT_RUN=b")
}

func TestForeignFilesStay(t *testing.T) {
	folder, elsewhere := t.TempDir(), t.TempDir()
	saveSteps(t, folder, 1, 2)
	foreign := []string{"notes", "checkpoint-request", "ckpt-1/notes", "ckpt-1/rank-7", "ckpt-01/rank-0", "ckpt-4/results"}
	for _, name := range foreign {
		path := filepath.Join(folder, name)
		mpitest.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		mpitest.Check(t, os.WriteFile(path, []byte("the user's own"), 0o600))
	}
	moved := filepath.Join(elsewhere, "saved")
	mpitest.Check(t, os.Rename(filepath.Join(folder, "ckpt-2"), moved))
	mpitest.Check(t, os.Symlink(moved, filepath.Join(folder, "ckpt-2")))
	saveSteps(t, folder, 5, 7, restart)
	wantNames(t, folder, "checkpoint-request", "ckpt-01", "ckpt-1", "ckpt-2", "ckpt-4", "ckpt-6", "ckpt-7", "notes")
	wantNames(t, filepath.Join(folder, "ckpt-1"), "notes", "rank-7")
	wantNames(t, moved, "manifest", "rank-0", "rank-1")
	if err := ckpt.Store(folder).Ask(); err == nil {
		t.Error("a request took the place of a foreign file")
	}
}

func TestAnUnfinishedCheckpointDoesNotCount(t *testing.T) {
	folder := t.TempDir()
	saveSteps(t, folder, 1, 2)
	manifest := filepath.Join(folder, "ckpt-2", "manifest")
	mpitest.Check(t, os.Rename(manifest, manifest+".partial"))
	if warnings := wantStep(t, folder, 1); warnings != "" {
		t.Error(warnings)
	}
	saveSteps(t, folder, 3, 3, restart)
	wantNames(t, folder, "ckpt-1", "ckpt-3")
}

func TestOneRanksFailureLeavesTheOneBefore(t *testing.T) {
	folder := t.TempDir()
	saveSteps(t, folder, 1, 1)
	warnings := run(t, folder, 2, func(r rank) {
		r.protect("state", make([]byte, 100))
		r.restore(true)
		if r.me == 1 {
			r.Checkpoints().Store += "/unseen"
		}
		wantFailure(t, r.Checkpoints().Take(), ckpt.Unsaved, errs.IO, "on rank 1", "all hosts see")
	}, restart)
	wantText(t, warnings, "no checkpoint was taken")
	wantNames(t, folder, "ckpt-1")
	wantStep(t, folder, 1)
}

func TestWhatMakesACheckpointDue(t *testing.T) {
	folder := t.TempDir()
	due := func(r rank) bool {
		taken, err := r.Checkpoints().IfDue()
		r.check(err)
		return taken
	}
	run(t, folder, 5, func(r rank) {
		asked, stopping, stopped := false, false, false
		r.Checkpoints().Host = ckpt.Host{
			Asked:    func() (was bool) { was, asked = asked, false; return was },
			Stopping: func() bool { return stopping },
			Stop:     func() { stopped = true },
		}
		got := []bool{due(r)}
		asked = r.me == 0
		if got = append(got, due(r), due(r)); r.me == 0 {
			r.check(ckpt.Store(folder).Ask())
		}
		for !due(r) {
			r.check(r.world.Barrier())
		}
		got, stopping = append(got, due(r), stopped), r.me == 0
		if got = append(got, due(r), stopped); !slices.Equal(got, []bool{false, true, false, false, false, true, true}) {
			t.Errorf("rank %d: %v", r.me, got)
		}
	}, "GOMPI_CHECKPOINT_EVERY=1h")
	wantNames(t, folder, "ckpt-2", "ckpt-3")
	run(t, folder, 2, func(r rank) {
		if !due(r) {
			t.Error("the timer has not asked")
		}
	}, "GOMPI_CHECKPOINT_EVERY=1ns")
}

func TestCallbacksNest(t *testing.T) {
	folder := t.TempDir()
	for _, want := range []string{"[save b save a go a go b]", "[back a back b]"} {
		run(t, folder, 2, func(r rank) {
			var calls []string
			note := func(text string) func() error {
				return func() error {
					calls = append(calls, text)
					wantFailure(t, r.Checkpoints().Take(), ckpt.Refused, errs.Other, "under way")
					return r.world.Barrier()
				}
			}
			for _, name := range []string{"a", "b"} {
				r.Checkpoints().AddCallbacks(ckpt.Callbacks{Checkpoint: note("save " + name), Continue: note("go " + name), Restart: note("back " + name)})
			}
			restored, err := r.Checkpoints().Restore()
			if r.check(err); !restored {
				r.take()
			}
			if got := fmt.Sprint(calls); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}, restart)
	}
}

func TestRecordedDecisionsReplayWithoutTheDisk(t *testing.T) {
	var mu sync.Mutex
	log := map[int][][]byte{}
	play := func(folder string, decide func(rank int, outcome func() []byte) []byte, env ...string) {
		run(t, folder, 3, func(r rank) {
			r.Checkpoints().Journal = outcomes(func(outcome func() []byte) []byte { return decide(r.me, outcome) })
			r.restore(false)
			taken, err := r.Checkpoints().IfDue()
			if r.check(err); !taken {
				t.Errorf("rank %d took none", r.me)
			}
		}, env...)
	}
	play(t.TempDir(), func(rank int, outcome func() []byte) []byte {
		result := outcome()
		mu.Lock()
		defer mu.Unlock()
		log[rank] = append(log[rank], result)
		return result
	}, "GOMPI_CHECKPOINT_EVERY=1ns")
	untouched := t.TempDir()
	play(filepath.Join(untouched, "folder"), func(rank int, _ func() []byte) (result []byte) {
		mu.Lock()
		defer mu.Unlock()
		result, log[rank] = log[rank][0], log[rank][1:]
		return result
	})
	wantNames(t, untouched)
}

// outcomes is a journal of nothing else.
type outcomes func(outcome func() []byte) []byte

func (o outcomes) Decide(outcome func() []byte) []byte { return o(outcome) }
func (outcomes) EndSetUp(func(int, uint64) bool) bool  { return false }
func (outcomes) Checkpoint(int, uint64)                {}
func (outcomes) Returning()                            {}
func (outcomes) Concluded(bool)                        {}
func (outcomes) Resuming() bool                        { return false }
