# Builds $(BUILD)/lib/libgompi.so. The Makefile includes this file; it also works
# alone, from the root of the tree: make -f capi/lib.mk BUILD=dir lib

BUILD ?= build
GO ?= go
CFLAGS ?= -O2
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

LIB_C_SOURCES := $(wildcard capi/native/*.c fortran/*.c)
LIB_OBJECTS := $(LIB_C_SOURCES:%.c=$(BUILD)/obj/%.o)
LIB_GO_SOURCES := go.mod $(shell find capi impl launch/spawn launch/wire -name '*.[sch]' -o -name '*.go' ! -name '*_test.go')

# The verbs provider needs the headers of libibverbs, though not the library. IBVERBS=no leaves it out.
IBVERBS := $(shell $(CC) $(CGO_CPPFLAGS) -E -include infiniband/verbs.h -x c /dev/null >/dev/null 2>&1 && echo yes || echo no)
GO_TAGS := $(if $(filter yes,$(IBVERBS)),-tags ibverbs)
# Its name changes with the answer, which makes what was built before stale.
IBVERBS_STAMP := $(BUILD)/obj/ibverbs-$(IBVERBS)
IBVERBS_NOTE := Left out InfiniBand and RoCE adapters: install libibverbs-dev or rdma-core-devel, then run make again.

# No preemption signal may reach the program's threads, and a stack that has
# grown to hold the program's signal handlers must stay that large.
LIB_GODEBUG := asyncpreemptoff=1,gcshrinkstackoff=1

# Go runs the linker in another folder, and splits its flags at spaces and quotes.
# This names a file of the checkout whatever characters its path has.
for_linker = $(foreach file,$(1),$(if $(filter /%,$(file)),,/proc/$$$$/cwd/)$(file))

# Go links with -Bsymbolic, which would hide the program's common blocks and
# profiling wrappers from the library. Its runtime cannot be unloaded.
# capi/native/runtime*.c stand between the runtime and the wrapped functions.
# The unwinder is linked in, since a bare machine may lack libgcc_s.
LIB_LINK_FLAGS := -static-libgcc -Wl,-Bno-symbolic -Wl,-z,nodelete -Wl,-soname,libgompi.so \
	-Wl,--wrap=pthread_create,--wrap=pthread_attr_init,--wrap=sigaction \
	-Wl,--version-script=$(call for_linker,capi/native/exports.map) $(LDFLAGS)

.PHONY: lib
lib: $(BUILD)/lib/libgompi.so

$(IBVERBS_STAMP):
	@mkdir -p $(@D)
	@rm -f $(@D)/ibverbs-*
	@touch $@

# These are long and only pass arguments on: -O2 would double the time to compile them, for nothing.
$(addprefix $(BUILD)/obj/fortran/f08_,mpi_names.o pmpi_names.o forward.o) $(BUILD)/obj/fortran/fts_forward.o: CFLAGS += -O1

# A backtrace names the MPI function by its frame, which a tail call would remove.
$(BUILD)/obj/capi/native/supported.o: override CFLAGS += -fno-optimize-sibling-calls

# A wide load of values that were stored one by one waits for all earlier stores, those to a ring among them.
$(filter $(BUILD)/obj/capi/native/lane%,$(LIB_OBJECTS)): CFLAGS += -fno-tree-vectorize

$(BUILD)/obj/%.o: %.c $(wildcard include/*.h capi/native/*.h fortran/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fPIC -funwind-tables -Wall -Wextra -Werror -Iinclude -Icapi/native -c $< -o $@

# Go does not know that the link depends on the objects, and would keep a
# library that it takes to be current, so it links under a fresh name.
# capi/guest has the entry point, which names internals of the runtime.
# gdb would warn that it cannot load the script for Go programs which a section names.
$(BUILD)/lib/libgompi.so: $(LIB_OBJECTS) $(LIB_GO_SOURCES) capi/native/exports.map capi/lib.mk $(IBVERBS_STAMP)
	@mkdir -p $(@D)
	@rm -f $(BUILD)/obj/libgompi.so
	CGO_ENABLED=1 $(GO) build $(GO_TAGS) -buildmode=c-shared -trimpath -buildvcs=false -o $(BUILD)/obj/libgompi.so \
		-ldflags "-E gompi_locate_runtime -checklinkname=0 -X runtime.godebugDefault=$(LIB_GODEBUG) \
		-extldflags '$(call for_linker,$(LIB_OBJECTS)) $(LIB_LINK_FLAGS)'" ./capi
	$(OBJCOPY) --remove-section=.debug_gdb_scripts $(BUILD)/obj/libgompi.so
	mv -f $(BUILD)/obj/libgompi.so $@
	$(if $(GO_TAGS),,@echo '$(IBVERBS_NOTE)')
