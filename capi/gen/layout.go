package main

import (
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"gompi/capi/lane"
	"gompi/impl/ch3"
	"gompi/impl/ch3/match"
	"gompi/impl/ch3/ring"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
	"gompi/impl/rma"
)

// emitLayout gives the C fast lane the structures and constants that Go defines.
func emitLayout() files {
	l := layout{done: map[reflect.Type]bool{}}
	fmt.Fprintf(&l, "/* %s */\n#ifndef GOMPI_LANE_LAYOUT_H\n#define GOMPI_LANE_LAYOUT_H\n\n", generatedNotice)
	l.WriteString("#include <stddef.h>\n#include <stdint.h>\n\n")
	for _, c := range []struct {
		name  string
		value uint64
	}{
		{"LANE_SLOTS", lane.Slots},
		{"WINDOW_SLOTS", lane.WindowSlots},
		{"GUARD_STRIDE", uint64(rma.GuardStride)},
		{"SYNCS_PER_YIELD", rma.SyncsPerYield},
		{"RECORD_BYTES", mem.RecordBytes},
		{"CHUNK_SHIFT", mem.ChunkShift},
		{"LINE_BYTES", ring.LineBytes},
		{"PREFIX_BYTES", ring.PrefixBytes},
		{"CONTROL_BYTES", ring.ControlBytes},
		{"FLUSH_AHEAD", ring.FlushAhead},
		{"POLL_BUDGET", ring.PollBudget},
		{"HASH_FACTOR", match.HashFactor},
		{"PATTERN_ANY_SOURCE", uint64(match.AnySource)},
		{"PATTERN_ANY_TAG", uint64(match.AnyTag)},
		{"PATTERNS", match.Patterns},
		{"PACKET_WHOLE", uint64(ch3.Whole)},
		{"PACKET_FIRST", uint64(ch3.First)},
		{"PACKET_MORE", uint64(ch3.More)},
		{"STATE_MOVING", uint64(request.Moving)},
		{"WHOLE_LIMIT", ch3.WholeLimit},
		{"LONG_UNCACHED", ch3.LongUncached},
		{"SLOW_YIELD", uint64(ch3.SlowYield)},
		{"SLEEPS_AFTER_SLOW_YIELD", ch3.SleepsAfterSlowYield},
		{"UNLOCKED", ch3.Unlocked},
		{"LOCKED", ch3.Locked},
		{"WANTED", ch3.Wanted},
		{"KIND_UNUSED", uint64(request.Unused)},
		{"KIND_SEND", uint64(request.Send)},
		{"KIND_RECEIVE", uint64(request.Receive)},
		{"STATE_DONE", uint64(request.Done)},
		{"STATE_POSTED", uint64(request.Posted)},
		{"KIND_MESSAGE", uint64(request.Message)},
		{"INLINE_BYTES", request.InlineBytes},
		{"MAX_TAG", request.MaxTag},
		{"SEND_VALUE", uint64(coll.SendValue)},
		{"RECEIVE_VALUE", uint64(coll.ReceiveValue)},
		{"SEND_BLOCK", uint64(coll.SendBlock)},
		{"RECEIVE_BLOCK", uint64(coll.ReceiveBlock)},
		{"MAX_SHORTCUT_BLOCK", coll.MaxShortcutBlock},
		{"DIRECT_ALLTOALL", uint64(coll.DirectAlltoall)},
		{"DIRECT_ALLGATHER", uint64(coll.DirectAllgather)},
		{"DIRECT_REDUCE", uint64(coll.DirectReduce)},
		{"DIRECT_BCAST", uint64(coll.DirectBcast)},
		{"COMBINE_BELOW", uint64(coll.CombineBelow)},
		{"FORMAT_INT8", uint64(datatype.FormatInt8)},
		{"FORMAT_INT16", uint64(datatype.FormatInt16)},
		{"FORMAT_INT32", uint64(datatype.FormatInt32)},
		{"FORMAT_INT64", uint64(datatype.FormatInt64)},
		{"FORMAT_UINT8", uint64(datatype.FormatUint8)},
		{"FORMAT_UINT16", uint64(datatype.FormatUint16)},
		{"FORMAT_UINT32", uint64(datatype.FormatUint32)},
		{"FORMAT_UINT64", uint64(datatype.FormatUint64)},
		{"FORMAT_FLOAT32", uint64(datatype.FormatFloat32)},
		{"FORMAT_FLOAT64", uint64(datatype.FormatFloat64)},
		{"FLAG_DETACHED", uint64(request.Detached)},
		{"FLAG_CANCELLED", uint64(request.Cancelled)},
	} {
		fmt.Fprintf(&l, "#define %s %#x\n", c.name, c.value)
	}
	for _, value := range []any{
		lane.State{}, ch3.Engine{}, ch3.Account{}, ch3.Packet{}, ch3.OwnerWord{},
		request.Request{}, match.Bucket{}, ring.Inbox{}, ring.Outlet{}, ring.Control{}, rma.WindowShortcut{}, rma.Part{},
	} {
		l.define(reflect.TypeOf(value))
	}
	l.WriteString("\n#endif\n")
	return files{"capi/native/lane_layout.h": l.String()}
}

type layout struct {
	strings.Builder
	done map[reflect.Type]bool
}

// define writes a struct after those it contains, and has the C compiler confirm each offset.
func (l *layout) define(t reflect.Type) {
	if l.done[t] {
		return
	}
	l.done[t] = true
	var members, checks strings.Builder
	for field := range t.Fields() {
		name := snakeCase(field.Name)
		fmt.Fprintf(&members, "    %s;\n", l.declare(field.Type, name))
		fmt.Fprintf(&checks, " && offsetof(%s, %s) == %d", structName(t), name, field.Offset)
	}
	fmt.Fprintf(l, "\n/* %s */\n%s {\n%s};\n_Static_assert(sizeof(%[2]s) == %[4]d%s, \"as in Go\");\n",
		t, structName(t), members.String(), t.Size(), checks.String())
}

func (l *layout) declare(t reflect.Type, name string) string {
	switch {
	case t.Kind() == reflect.Array:
		return l.declare(t.Elem(), fmt.Sprintf("%s[%d]", name, t.Len()))
	case t.Kind() == reflect.Struct:
		l.define(t)
		return structName(t) + " " + name
	case t.Kind() == reflect.Uintptr:
		return "void *" + name
	case t.Kind() == reflect.Bool:
		return "_Bool " + name
	case reflect.Zero(t).CanInt():
		return fmt.Sprintf("int%d_t %s", t.Bits(), name)
	case reflect.Zero(t).CanUint():
		return fmt.Sprintf("uint%d_t %s", t.Bits(), name)
	}
	panic(fmt.Sprintf("field %s is a %v, which C cannot share", name, t))
}

func structName(t reflect.Type) string { return "struct " + snakeCase(t.Name()) }

func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
