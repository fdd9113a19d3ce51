// Package rig builds C and Fortran programs against a built gompi and runs
// them, for the tests that treat gompi as a user does.
package rig

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top of the checkout.
func Root() string {
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	_, file, _, _ := runtime.Caller(0) // the test has left the checkout
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Prefix returns the installation under test: $TEST_PREFIX, or build/ in the
// checkout. It may be another MPI's, to check the tests themselves.
func Prefix(t testing.TB) string {
	t.Helper()
	prefix := os.Getenv("TEST_PREFIX")
	if prefix == "" {
		prefix = "build"
	}
	if !filepath.IsAbs(prefix) {
		prefix = filepath.Join(Root(), prefix)
	}
	if !exists(prefix) {
		t.Fatalf("nothing is built in %s: run make, or set TEST_PREFIX", prefix)
	}
	return prefix
}

// IsPeer reports whether the prefix holds another MPI than gompi.
func IsPeer(t testing.TB) bool {
	t.Helper()
	lib := filepath.Join(Prefix(t), "lib")
	return !exists(filepath.Join(lib, "libgompi.so")) && exists(filepath.Join(lib, "libmpi.so"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
