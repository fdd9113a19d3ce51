package dl

// gompi_channel.h is a link to the public header, so that Go's build cache sees it change.

/*
#cgo CFLAGS: -Wall -Werror
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "host.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"gompi/impl/ch3/channel"
	"gompi/impl/gate"
	"gompi/impl/mem"
	"gompi/impl/param"
)

type table = C.struct_gompi_channel_table

// Load returns a new channel, not yet open, from libgompi-ch3-NAME.so in
// GOMPI_CHANNEL_PATH or else the install.
func Load(name string, settings *param.Settings) (channel.Channel, error) {
	path, err := find(name, searchPath(settings.ChannelPath, installFolder(uintptr(C.dl_own_code()))))
	if err != nil {
		return nil, err
	}
	entries, err := readTable(path)
	if err != nil {
		return nil, fmt.Errorf("cannot load the channel in %s: %w", path, err)
	}
	return &plugin{name: name, table: entries, timeout: settings.NetTimeout}, nil
}

func readTable(path string) (ours table, err error) {
	const abi = C.GOMPI_CHANNEL_ABI
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	var cause [C.GOMPI_CHANNEL_TEXT]C.char
	theirs := C.dl_load(cPath, &cause[0])
	switch {
	case theirs == nil && cause[0] != 0:
		return ours, errors.New(strings.TrimPrefix(takeText(&cause), path+": "))
	case theirs == nil:
		return ours, fmt.Errorf("it does not export gompi_channel_table, so it has no ABI version; this gompi has ABI version %d "+
			"(see gompi_channel.h)", abi)
	case theirs.abi != abi:
		return ours, fmt.Errorf("it has ABI version %d, and this gompi has ABI version %d; rebuild it with this gompi's gompi_channel.h",
			theirs.abi, abi)
	}
	// A shorter table lacks the later entries, and a longer one has some that are not known here.
	size := int(min(uintptr(theirs.size), unsafe.Sizeof(ours)) &^ (unsafe.Sizeof(ours.open) - 1))
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&ours)), size), mem.Of(theirs).Bytes(size))
	var missing []string
	for _, entry := range []struct {
		name     string
		function *[0]byte
	}{{"open", ours.open}, {"connect", ours.connect}, {"reserve", ours.reserve}, {"commit", ours.commit}, {"poll", ours.poll}} {
		if entry.function == nil {
			missing = append(missing, entry.name)
		}
	}
	if missing != nil {
		return ours, fmt.Errorf("its table (ABI version %d, size %d) lacks %s, which this gompi (ABI version %d) requires",
			theirs.abi, theirs.size, strings.Join(missing, ", "), abi)
	}
	return ours, nil
}

func textBytes(buffer *[C.GOMPI_CHANNEL_TEXT]C.char) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(buffer)), len(buffer))
}

// takeText returns the error that a plug-in wrote, and clears it for the next.
func takeText(buffer *[C.GOMPI_CHANNEL_TEXT]C.char) string {
	defer clear(textBytes(buffer))
	return oneLine(textBytes(buffer))
}

func oneLine(text []byte) string {
	line, _, _ := strings.Cut(string(text), "\x00")
	line = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(line, "?"), func(r rune) bool { return r <= ' ' }), " ")
	if line == "" {
		return "it failed and gave no reason"
	}
	return line
}

// prove is the helper that plug-ins get, for tests, which cannot call C themselves.
func prove(secret gate.Secret, message []byte) (proof [C.GOMPI_CHANNEL_SECRET]byte) {
	C.dl_prove((*C.uint8_t)(&secret[0]), unsafe.Pointer(unsafe.SliceData(message)), C.size_t(len(message)), (*C.uint8_t)(&proof[0]))
	return proof
}
