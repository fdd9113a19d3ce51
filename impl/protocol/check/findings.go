package check

import (
	"strings"
	"time"

	"gompi/impl/ch3"
	"gompi/launch/wire"
)

// Rank 0 prints the findings of all, so that each appears once however many ranks make it.

// answerTime is how long rank 0 may take before a rank prints its finding itself.
const answerTime = 10 * time.Second

// finding is an error of the program's. In its text, {a} and {b} stand for the lines of the sites.
type finding struct {
	kind, text, remedy string
	a, b               Site
	fatal              bool // the job cannot go on
	serial             int
}

func (f *finding) layout(c *wire.Codec) {
	wire.String(c, &f.kind)
	wire.String(c, &f.text)
	wire.String(c, &f.remedy)
	f.a.layout(c)
	f.b.layout(c)
	wire.Bool(c, &f.fatal)
	wire.Number(c, &f.serial)
}

// findingKey has two sites, or two lines, in either order.
type findingKey struct {
	kind, low, high string
	fatal           bool
}

func (f *finding) key(a, b string) findingKey {
	return findingKey{f.kind, min(a, b), max(a, b), f.fatal}
}

type findings struct {
	known      map[findingKey]bool // by sites: those made here or heard of
	printed    map[findingKey]bool // by lines
	unanswered map[int]*time.Timer // by serial
	made       int
}

func (k *Checker) isNew(f *finding) bool {
	key := f.key(string(f.a), string(f.b))
	known := k.findings.known[key]
	k.findings.known[key] = true
	return !known
}

// report never waits.
func (k *Checker) report(f finding) {
	if k.config.Rank == 0 {
		k.print(&f)
		return
	}
	if !k.isNew(&f) {
		return
	}
	k.findings.made++
	f.serial = k.findings.made
	k.tell(0, findingTag, f.layout)
	k.findings.unanswered[f.serial] = time.AfterFunc(answerTime, func() {
		k.dev.Post(func() {
			if k.findings.unanswered[f.serial] != nil {
				k.show(&f)
				k.answered(f.serial)
			}
		})
	})
}

func (k *Checker) answered(serial int) {
	if timer := k.findings.unanswered[serial]; timer != nil {
		timer.Stop()
		delete(k.findings.unanswered, serial)
	}
}

func (k *Checker) print(f *finding) {
	if k.isNew(f) {
		k.show(f)
	}
}

func (k *Checker) show(f *finding) {
	a, b := k.config.Lines(f.a, f.b)
	if key := f.key(a, b); !k.findings.printed[key] {
		k.findings.printed[key] = true
		k.config.Print(f.kind + ": " + strings.NewReplacer("{a}", a, "{b}", b).Replace(f.text) + "\n    " + f.remedy)
	}
	if f.fatal {
		k.config.EndJob()
	}
}

// settle keeps the program waiting until its findings are printed, since it may crash of them.
func (k *Checker) settle() {
	k.catchUp()
	for w := (ch3.Waiter{}); len(k.findings.unanswered) > 0; {
		k.dev.Advance(&w)
	}
}

// Printed reports whether this process has printed a finding.
func (k *Checker) Printed() bool { return len(k.findings.printed) > 0 }
