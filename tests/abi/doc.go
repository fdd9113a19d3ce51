// Package abi holds gompi's headers and library to MPICH's binary interface.
//
// The tests compare with Debian's MPICH 4.0.2 (libmpich-dev). If TEST_MPICH_PREFIX
// names an installation of MPICH 5.0.2, they compare with that too. The tests of the
// standard ABI compare with conda-forge's MPICH 5.0.2, which they install if they can.
package abi
