package launch

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"gompi/impl/protocol/profile"
)

// traceWriter writes Chrome's trace event format: a process for each rank, a complete
// event ("X") for each call, and a pair of flow events ("s" and "f") for each message.
type traceWriter struct {
	out     *bufio.Writer
	sources map[life]*witness
	line    *timeline
	comma   string

	tracks    map[track]int // to the tid in the file, since hosts' own may clash
	threads   map[life]int
	named     map[int]bool // ranks
	commNames map[commOfLife]string
}

type track struct {
	life
	thread int32
}

type commOfLife struct {
	life
	id uint64
}

func newTraceWriter(out io.Writer, sources map[life]*witness, line *timeline) *traceWriter {
	w := &traceWriter{out: bufio.NewWriterSize(out, 1<<20), sources: sources, line: line,
		tracks: map[track]int{}, threads: map[life]int{}, named: map[int]bool{}, commNames: map[commOfLife]string{}}
	fmt.Fprint(w.out, `{"displayTimeUnit":"ns","traceEvents":[`)
	return w
}

func (w *traceWriter) finish() error {
	fmt.Fprint(w.out, "\n]}\n")
	return w.out.Flush()
}

func (w *traceWriter) put(format string, args ...any) {
	fmt.Fprint(w.out, w.comma, "\n")
	fmt.Fprintf(w.out, format, args...)
	w.comma = ","
}

// quote returns a JSON string. Bytes that are not UTF-8 become U+FFFD.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	out.WriteByte('"')
	return out.String()
}

func microseconds(nanoseconds int64) string {
	nanoseconds = max(nanoseconds, 0)
	return fmt.Sprintf("%d.%03d", nanoseconds/1000, nanoseconds%1000)
}

// place returns the fields that put an event on a thread's track, which it names on first use.
func (w *traceWriter) place(from life, thread int32) string {
	pid := from.rank + 1 // 0 is the kernel's to Perfetto
	if !w.named[from.rank] {
		w.named[from.rank] = true
		name := fmt.Sprint("rank ", from.rank)
		if host := w.sources[from].host; host != "" {
			name += " on " + host
		}
		w.put(`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, pid, quote(name))
		w.put(`{"ph":"M","pid":%d,"name":"process_sort_index","args":{"sort_index":%d}}`, pid, from.rank)
	}
	tid := w.tracks[track{from, thread}]
	if tid == 0 {
		tid = MaxRanks + 1 + len(w.tracks)
		w.tracks[track{from, thread}] = tid
		name := fmt.Sprint("thread ", w.threads[from])
		if w.threads[from]++; from.restarts > 0 {
			name += fmt.Sprint(" after restart ", from.restarts)
		}
		w.put(`{"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%s}}`, pid, tid, quote(name))
	}
	return fmt.Sprintf(`"pid":%d,"tid":%d`, pid, tid)
}

func (w *traceWriter) event(from life, e *profile.Event, name string) {
	switch e.Kind {
	case profile.CommName:
		w.commNames[commOfLife{from, e.Comm}] = name
	case profile.Call, profile.Unfinished:
		start, end := w.line.place(from.rank, e.Start), w.line.place(from.rank, e.End)
		w.put(`{"ph":"X",%s,"ts":%s,"dur":%s,"cat":"mpi","name":%s,"args":{%s}}`, w.place(from, e.Thread),
			microseconds(start), microseconds(end-start), quote(w.sources[from].functions[e.Number]), w.arguments(from, e))
	}
}

func (w *traceWriter) arguments(from life, e *profile.Event) string {
	var args []string
	one := func(key string, value int32) {
		if value == profile.Any {
			args = append(args, fmt.Sprintf(`"%s":"any"`, key))
		} else if value >= 0 {
			args = append(args, fmt.Sprintf(`"%s":%d`, key, value))
		}
	}
	prefix := ""
	for _, side := range []profile.Side{e.Out, e.In} {
		if side.Peer != profile.Absent {
			one(prefix+"peer", side.Peer)
			one(prefix+"tag", side.Tag)
			args, prefix = append(args, fmt.Sprintf(`"%sbytes":%d`, prefix, side.Bytes)), "recv_"
		}
	}
	if e.Comm != 0 {
		args = append(args, `"communicator":`+quote(cmp.Or(w.commNames[commOfLife{from, e.Comm}], fmt.Sprintf("%#x", e.Comm))))
	}
	if e.Kind == profile.Unfinished {
		args = append(args, `"unfinished":true`)
	}
	return strings.Join(args, ",")
}

// arrows returns how many it has left out, since Perfetto takes none that ends before it starts.
func (w *traceWriter) arrows(all *arrows) (backwards int) {
	id := 0
	for a := range all.whole {
		sent, received := w.line.place(int(a.tail.rank), a.tail.time), w.line.place(int(a.head.rank), a.head.time)
		if received <= sent {
			backwards++
			continue
		}
		id++
		w.put(`{"ph":"s",%s,"ts":%s,"cat":"mpi","name":"message","id":%d}`, w.place(a.tail.life(), a.tail.thread), microseconds(sent), id)
		w.put(`{"ph":"f","bp":"e",%s,"ts":%s,"cat":"mpi","name":"message","id":%d}`, w.place(a.head.life(), a.head.thread), microseconds(received), id)
	}
	return backwards
}
