// Package tests runs the C and Fortran programs of tests/c and tests/fortran on
// a built gompi, and checks that they call every supported function.
// docs/testing.md says how to add one.
package tests
