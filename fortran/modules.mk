# Builds the Fortran modules into $(BUILD)/include. The Makefile includes this file.

module_sources := $(patsubst fortran/modules/%,share/gompi/fortran/%,$(wildcard $(addprefix fortran/modules/*.,f90 F90 inc)))
module_builder := lib/gompi/build-modules
# The compiler's command and version, a line each. It and the modules exist only if there was a compiler.
module_record := lib/gompi/fortran-compiler
module_files := $(patsubst %,include/%.mod,$(basename $(notdir $(filter-out %.inc,$(module_sources))))) $(module_record)

# make's own default is f77. `sudo make install` must not undo `make FC=...`.
ifeq ($(origin FC),default)
FC := $(or $(shell head -n 1 $(BUILD)/$(module_record) 2>/dev/null),gfortran)
endif

# Its name changes with the compiler, which makes what was built before stale.
modules_stamp := $(BUILD)/obj/modules-$(firstword $(shell { echo $(FC); $(or $(FC),true) --version; } 2>/dev/null | cksum))

$(addprefix $(BUILD)/,$(module_sources)): $(BUILD)/share/gompi/fortran/%: fortran/modules/%
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/$(module_builder): wrappers/build-modules.sh
	install -D -m 755 $< $@

$(modules_stamp): export module_compiler := $(FC)
$(modules_stamp): $(addprefix $(BUILD)/,$(module_sources) $(module_builder) bin/mpifort)
	@mkdir -p $(@D)
	@rm -f $(@D)/modules-* $(addprefix $(BUILD)/,$(module_files)) \
		$(filter-out $^,$(wildcard $(BUILD)/share/gompi/fortran/*))
	@if command -v -- "$$module_compiler" >/dev/null || command -v -- "$${module_compiler%% *}" >/dev/null; then \
		echo "$(BUILD)/bin/mpifort -fc=$$module_compiler -build-modules"; \
		$(BUILD)/bin/mpifort "-fc=$$module_compiler" -build-modules; \
	elif [ -z "$$module_compiler" ]; then \
		echo "Left out the Fortran modules, since FC is empty. 'mpifort -build-modules' builds them."; \
	else \
		echo "Left out the Fortran modules: there is no compiler '$$module_compiler'. Install gfortran or set FC, then run make again."; \
	fi
	@touch $@
