package cxx

import (
	"testing"

	"gompi/tests/rig"
)

func TestCallbacksGoThroughTheirProxies(t *testing.T) {
	program := rig.CompileC(t, "testdata/proxies.c")
	result := rig.Run(t, rig.Job{Ranks: 1, Program: program})
	want := "copy: ok\nattribute: 42\nop: ok\nsum: 5\nerror: ok\ndelete: ok\ndelete: ok\n"
	if result.Code != 0 || result.Stdout != want {
		t.Errorf("got %v, want:\n%s", result, want)
	}
}
