// Package differential plays seeded random MPI programs with the C fast lane on,
// off and on for some ranks, and compares all that they observe.
package differential
