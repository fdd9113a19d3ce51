// Package guest checks that a program cannot tell that the Go runtime lives in
// its process. The programs are in tests/c/guest and tests/fortran/guest.
package guest
