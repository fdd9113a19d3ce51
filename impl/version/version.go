// Package version is the single source of gompi's version.
package version

const (
	// Gompi is the version of gompi. The Makefile reads this line.
	Gompi = "0.1.0"

	// MPICH is the release of MPICH whose binary interface gompi has.
	MPICH = "5.0.2"

	// Library is the text of MPI_Get_library_version. Programs such as MPI.jl
	// choose an ABI by its first line, so gompi's own name is on the second.
	Library = "MPICH Version:      " + MPICH + "\n" +
		"gompi " + Gompi + ", an MPI library with the binary interface of MPICH\n"
)
