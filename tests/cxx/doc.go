// Package cxx tests the hooks that MPICH's C++ library, libmpicxx, imports.
package cxx
