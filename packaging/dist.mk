# Builds the files of packaging/files.mk, and the packages. The Makefile includes this file after its lists.

DIST ?= $(BUILD)/dist

.PHONY: dist

$(call built,$(pkgconfig_files) $(meson_files)): pkgconfig/gompi.pc.in impl/version/version.go
	@mkdir -p $(@D)
	@$(fill_in) -e 's/@NAME@/$(basename $(@F))/' $(if $(filter meson,$(notdir $(@D))),-e 's|^prefix=.*|&/..|') $< >$@

$(call built,$(module_file)): packaging/modulefile.in impl/version/version.go
	@mkdir -p $(@D)
	$(fill_in) $< >$@

# It runs on this machine, whatever the rest is built for.
manual := $(BUILD)/obj/manual
$(manual): $(wildcard packaging/manual/* impl/param/*.go) impl/version/version.go
	GOOS= GOARCH= CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=false -o $@ ./packaging/manual
	@touch $@

$(call built,$(manual_files)): $(manual) $(wildcard cmd/mpiexec/*.go) cmd/gompi/main.go $(call built,$(wrappers))
	@mkdir -p $(@D)
	$(manual) $(@F) $(call built,$(wrappers)) >$@

$(call built,$(cxx_names)): | $(BUILD)/bin/mpicxx
	@ln -sf mpicxx $@

$(call built,$(page_links)): | $(call built,$(manual_files))
	@ln -sf $(if $(filter mpirun.1,$(@F)),mpiexec.1,mpicc.1) $@

$(call built,$(completion_links)): | $(call built,$(manual_files))
	@ln -sf gompi $@

ifeq ($(IBVERBS),yes)
dist: export dist_folder := $(DIST)
dist: all
	@sh packaging/dist.sh $(BUILD) $(version) '$(executables)' $(installed) $$(cd $(BUILD) && ls -d $(module_files) 2>/dev/null)
else
dist:
	@echo 'A package must include InfiniBand and RoCE: install libibverbs-dev or rdma-core-devel, and leave IBVERBS unset.' >&2
	@exit 1
endif
