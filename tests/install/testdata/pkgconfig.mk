flags = $(shell pkg-config --cflags --libs $(1))

all:
	gcc sum.c -o sum_c $(call flags,mpi-c)
	g++ sum.cc -o sum_cxx $(call flags,mpi-cxx)
	gfortran -fallow-argument-mismatch sum.f -o sum_fortran $(call flags,mpi-fort)
	gfortran sum_module.f90 -o sum_module $(call flags,mpi)
	gfortran sum_f08.f90 -o sum_f08 $(call flags,gompi)
