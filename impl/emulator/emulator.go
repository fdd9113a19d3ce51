// Package emulator serves tests that tests/arm64.sh runs under qemu-user, where
// the kernel cannot start a program of the test's own architecture.
package emulator

import (
	"os"
	"os/exec"
	"testing"
)

// name is the emulator's command, or empty on real hardware.
func name() string { return os.Getenv("TEST_EMULATOR") }

// Skip ends a test that cannot work under emulation.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if name() != "" {
		t.Skipf("under %s, %s", name(), reason)
	}
}

// Compiler returns the C compiler for the test's own architecture.
func Compiler() string {
	if name() != "" {
		return os.Getenv("CC")
	}
	return "gcc"
}

// Line returns the command line that runs a program of the test's own architecture.
func Line(program string, args ...string) []string {
	line := append([]string{program}, args...)
	if name() != "" {
		return append([]string{name()}, line...)
	}
	return line
}

// Command is Line as a command that ends with the test.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	line := Line(program, args...)
	return exec.CommandContext(t.Context(), line[0], line[1:]...)
}
