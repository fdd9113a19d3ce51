# Builds the library of the standard ABI. It loads libgompi.so when it runs, so it links only libc.

standard_library := lib/libmpi_abi.so.1
standard_link := lib/libmpi_abi.so

# gcc cannot tell that the engine reads nothing of an empty array.
$(BUILD)/$(standard_library): $(wildcard capi/stdabi/*) include/mpi_abi.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fPIC -shared -funwind-tables -Wall -Wextra -Werror -Wno-maybe-uninitialized -Iinclude \
		-Wl,-soname,$(@F) -Wl,-z,nodelete -Wl,-z,defs -Wl,--version-script=capi/stdabi/exports.map $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -ldl

$(BUILD)/$(standard_link): | $(BUILD)/$(standard_library)
	ln -sf $(notdir $(standard_library)) $@
