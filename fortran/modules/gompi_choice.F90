! The routines of the mpi module that take an argument of any type, under their specific names.

! fortran/f08_forward.h says why some interfaces are BIND(C). Older versions get its descriptors wrong.
! Unlike TYPE(*), CLASS(*) takes a type with type-bound procedures. What it passes starts with the same descriptor.
#if __GNUC__ >= 12
#define LINKED(label) bind(c, name=label)
#define ANY_OBJECT class(*)
#else
#define LINKED(label)
#define ANY_OBJECT type(*)
#endif

module gompi_choice
  implicit none
#ifdef __GFORTRAN__
  include 'mpi_values.inc'
#include "mpi_choice_routines.inc"
#endif
end module
