# What build systems, `man`, shells and `module` look for in an installation. The Makefile includes this file.

version = $(call version_of,Gompi)

pkgconfig_files := $(patsubst %,lib/pkgconfig/%.pc,gompi mpi mpi-c mpi-cxx mpi-fort)
# Meson 1.0 takes these before any wrapper. They are not Open MPI's, so they are on no usual path.
meson_files := $(patsubst %,lib/gompi/meson/ompi-%.pc,c cxx fort)

# Build systems try these names too, and would find another MPI's.
cxx_names := bin/mpic++ bin/mpiCC

pages := share/man/man1
completions := share/bash-completion/completions
# The commands that share mpicc's page and completion.
like_mpicc = $(filter-out mpicc,$(notdir $(wrappers) $(cxx_names)))
manual_files := $(patsubst %,$(pages)/%.1,gompi mpiexec mpicc) $(completions)/gompi
module_file = share/modulefiles/gompi/$(version)

packaging_data = $(pkgconfig_files) $(meson_files) $(manual_files) $(module_file)
page_links = $(patsubst %,$(pages)/%.1,mpirun $(like_mpicc))
completion_links = $(addprefix $(completions)/,mpiexec mpirun mpicc $(like_mpicc))
packaging_links = $(cxx_names) $(page_links) $(completion_links)
