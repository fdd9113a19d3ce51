# Builds $(BUILD)/lib/libgompi.so. The Makefile includes this file; it also works
# alone, from the root of the tree: make -f capi/lib.mk BUILD=dir lib

BUILD ?= build
GO ?= go
CFLAGS ?= -O2

LIB_C_SOURCES := $(wildcard capi/native/*.c fortran/*.c)
LIB_OBJECTS := $(LIB_C_SOURCES:%.c=$(BUILD)/obj/%.o)
LIB_GO_SOURCES := go.mod $(shell find capi impl -name '*.s' -o -name '*.go' ! -name '*_test.go')

# No preemption signal may reach the program's threads, and a stack that has
# grown to hold the program's signal handlers must stay that large.
LIB_GODEBUG := asyncpreemptoff=1,gcshrinkstackoff=1

# Go runs the linker in another folder, and splits its flags at spaces and quotes.
# This names a file of the checkout whatever characters its path has.
for_linker = $(foreach file,$(1),$(if $(filter /%,$(file)),,/proc/$$$$/cwd/)$(file))

# Go links with -Bsymbolic, which would hide the program's common blocks and
# profiling wrappers from the library. Its runtime cannot be unloaded.
# capi/native/runtime*.c stand between the runtime and the wrapped functions.
LIB_LINK_FLAGS := -Wl,-Bno-symbolic -Wl,-z,nodelete -Wl,-soname,libgompi.so \
	-Wl,--wrap=pthread_create,--wrap=pthread_attr_init,--wrap=sigaction \
	-Wl,--version-script=$(call for_linker,capi/native/exports.map) $(LDFLAGS)

.PHONY: lib
lib: $(BUILD)/lib/libgompi.so

$(BUILD)/obj/%.o: %.c $(wildcard include/*.h capi/native/*.h fortran/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fPIC -funwind-tables -Wall -Wextra -Werror -Iinclude -Icapi/native -c $< -o $@

# Go does not know that the link depends on the objects, and would keep a
# library that it takes to be current, so it links under a fresh name.
# capi/guest has the entry point, which names internals of the runtime.
$(BUILD)/lib/libgompi.so: $(LIB_OBJECTS) $(LIB_GO_SOURCES) capi/native/exports.map capi/lib.mk
	@mkdir -p $(@D)
	@rm -f $(BUILD)/obj/libgompi.so
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -trimpath -buildvcs=false -o $(BUILD)/obj/libgompi.so \
		-ldflags "-E gompi_locate_runtime -checklinkname=0 -X runtime.godebugDefault=$(LIB_GODEBUG) \
		-extldflags '$(call for_linker,$(LIB_OBJECTS)) $(LIB_LINK_FLAGS)'" ./capi
	mv -f $(BUILD)/obj/libgompi.so $@
