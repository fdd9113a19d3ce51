package launch

import (
	"bytes"
	"hash/maphash"
	"maps"
	"slices"
)

// repeats tells what a restarted rank prints again from what is new. It counts
// lines, so a repeated line may differ, as one with a time in it does.
//
// Only after a jump to a checkpoint, and until the rank next communicates, may it print lines
// that it did not print the first time, or leave some out. There lines are known by their text.
type repeats struct {
	lines, bytes int // passed on so far: whole lines, and bytes of the next
	line, column int // the same for this life

	pauses  map[int]*pause // by checkpoint
	current *pause
	unseen  map[uint64]int // of current's lines, after a jump; else nil
	text    []byte         // the start of the line at hand
	dropped [][]byte       // the last few lines, if none has been passed on since
	out     []byte
}

// pause is the time from a checkpoint until the rank communicates again.
type pause struct {
	lines map[uint64]int // how often each was printed, by its hash
	over  bool
	end   int // how many lines there were by then
}

const (
	maxPauseLines   = 4096
	maxKeptOfLine   = 4 << 10
	maxDroppedLines = 4
	maxPauses       = 1024 // of which the newest two whole ones matter
)

var lineSeed = maphash.MakeSeed()

// filter returns what is new in data. It lasts until the next call.
func (r *repeats) filter(data []byte) []byte {
	r.out = r.out[:0]
	for piece := range bytes.Lines(data) {
		if r.unseen != nil {
			r.compare(piece)
		} else {
			r.count(piece)
		}
	}
	return r.out
}

func (r *repeats) count(piece []byte) {
	whole := piece[len(piece)-1] == '\n'
	r.text = append(r.text, piece[:min(len(piece), max(maxKeptOfLine-len(r.text), 0))]...)
	isNew := r.line >= r.lines
	if isNew {
		known := min(max(r.bytes-r.column, 0), len(piece))
		if whole {
			known = min(known, len(piece)-1)
		}
		r.out, r.bytes, r.dropped = append(r.out, piece[known:]...), max(r.bytes, r.column+len(piece)), nil
	}
	if r.column += len(piece); !whole {
		return
	}
	if r.line, r.column = r.line+1, 0; isNew {
		r.noteNewLine()
	} else {
		r.drop()
	}
	r.text = r.text[:0]
}

func (r *repeats) compare(piece []byte) {
	if r.text = append(r.text, piece...); piece[len(piece)-1] != '\n' && len(r.text) < longLine {
		return
	}
	if hash := r.hash(); r.unseen[hash] > 0 {
		r.unseen[hash]--
		r.drop()
	} else if r.out, r.dropped = append(r.out, r.text...), nil; !r.current.over {
		r.noteNewLine()
	}
	r.text = r.text[:0]
}

func (r *repeats) hash() uint64 {
	return maphash.Bytes(lineSeed, r.text[:min(len(r.text), maxKeptOfLine)])
}

func (r *repeats) noteNewLine() {
	r.lines, r.bytes = r.lines+1, 0
	if p := r.current; p != nil && len(p.lines) < maxPauseLines {
		p.lines[r.hash()]++
	}
}

func (r *repeats) drop() {
	r.dropped = append(r.dropped[max(len(r.dropped)+1-maxDroppedLines, 0):], bytes.Clone(r.text))
}

// rewind is for the start of another life.
func (r *repeats) rewind() {
	r.line, r.column, r.current, r.unseen, r.text, r.dropped = 0, 0, nil, nil, nil, nil
}

// reach says that the rank has come to a checkpoint, or has jumped there. Later ones have higher numbers.
func (r *repeats) reach(checkpoint int, jumped bool) {
	if r.current = r.pauses[checkpoint]; r.current == nil {
		if r.pauses == nil {
			r.pauses = map[int]*pause{}
		} else if len(r.pauses) == maxPauses {
			r.forgetOldest()
		}
		r.current = &pause{lines: map[uint64]int{}}
		r.pauses[checkpoint] = r.current
	}
	if jumped {
		r.unseen, r.text = maps.Clone(r.current.lines), nil
	}
}

func (r *repeats) forgetOldest() { delete(r.pauses, slices.Min(slices.Collect(maps.Keys(r.pauses)))) }

// resume ends the pause, and returns what it had held back.
func (r *repeats) resume() []byte {
	p, jumped := r.current, r.unseen != nil
	if p == nil {
		return nil
	}
	if !p.over {
		p.over, p.end = true, r.line
		if jumped {
			p.end = r.lines
		}
	}
	if r.current, r.unseen = nil, nil; !jumped {
		return nil
	}
	held := r.text
	r.line, r.column, r.text = p.end, 0, nil
	return r.filter(held)
}

// flush returns what is held back at the end of the stream.
func (r *repeats) flush() []byte {
	if r.unseen == nil {
		return nil
	}
	return r.text
}

func (r *repeats) lastDropped() []byte { return bytes.Join(r.dropped, nil) }
