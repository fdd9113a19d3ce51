# `make` lays out a complete installation in $(BUILD); `make help` lists the other targets.

BUILD ?= build
PREFIX ?= /usr/local
GO ?= go
GOLANGCI_LINT ?= golangci-lint

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all lib install uninstall demo generate lint test run-tests test-cluster test-arm64 bench clean help

ifneq ($(words $(BUILD)),1)
$(error BUILD must be one path without spaces)
endif

ifeq ($(abspath $(BUILD)),$(CURDIR))
$(error BUILD must not be the checkout itself: `make clean` would remove its headers)
endif

include capi/lib.mk
include capi/stdabi/lib.mk
include fortran/modules.mk
include packaging/files.mk

version_of = $(shell sed -n 's/^[[:space:]]*$(1) = "\(.*\)"$$/\1/p' impl/version/version.go)
fill_in := sed -e 's/@VERSION@/$(call version_of,Gompi)/' -e 's/@MPICH_VERSION@/$(call version_of,MPICH)/'

# What an installation holds, by path under its prefix.
commands := bin/mpiexec bin/gompi
wrappers := bin/mpicc bin/mpicxx bin/mpif77 bin/mpif90 bin/mpifort bin/mpicc_abi bin/mpicxx_abi
audit := lib/gompi/libgompi-audit.so
channel := lib/libgompi-ch3-unix.so
fabric_test := lib/gompi/ib-test
headers := $(wildcard include/*.h)
debug_aids := share/gompi/gdb.py share/gompi/valgrind.supp
sonames := $(addprefix lib/gompi/mpich/,libmpi.so.12 libmpifort.so.12 libmpich.so.12 libmpichfort.so.12)
executables := $(commands) $(wrappers) lib/libgompi.so $(standard_library) $(audit) $(channel) $(fabric_test) $(module_builder)
data := $(headers) $(module_sources) $(debug_aids) $(packaging_data)
links := bin/mpirun $(standard_link) $(packaging_links) $(sonames)
installed := $(executables) $(data) $(links)

built = $(addprefix $(BUILD)/,$(1))

all: $(call built,$(installed)) $(modules_stamp)

# Go would see for itself what is stale, but `sudo make install` often has no Go in its PATH.
command_sources := go.mod $(shell find cmd dropin impl launch \( -name '*.go' -o -name '*.[sch]' \) ! -name '*_test.go')

# mpiexec is static, so that it runs on any host; gompi needs cgo to load a channel.
$(call built,$(commands)): $(BUILD)/bin/%: $(command_sources) $(IBVERBS_STAMP)
	CGO_ENABLED=$(if $(filter gompi,$*),1,0) $(GO) build $(GO_TAGS) -trimpath -buildvcs=false -o $@ ./cmd/$*
	@touch $@

$(BUILD)/bin/mpirun: | $(BUILD)/bin/mpiexec
	ln -sf mpiexec $@

$(call built,$(wrappers)): $(BUILD)/bin/%: wrappers/wrapper.sh.in impl/version/version.go
	@mkdir -p $(@D)
	$(fill_in) -e 's/@NAME@/$*/' $< >$@
	@chmod +x $@

# It links nothing, so the compiler must not add calls to libc.
$(BUILD)/$(audit): $(wildcard dropin/audit/*.[ch])
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Werror -fPIC -shared -fvisibility=hidden \
		-nostdlib -ffreestanding -fno-stack-protector -Wl,-z,defs -o $@ $(filter %.c,$^)

$(BUILD)/$(channel): $(wildcard examples/channel/*.[ch]) include/gompi_channel.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -Wall -Wextra -Werror -fPIC -shared -fvisibility=hidden -Iinclude -Wl,-z,defs $(LDFLAGS) -o $@ $(filter %.c,$^)

$(BUILD)/$(fabric_test): cmd/ib-test/ib-test.c $(headers) | $(BUILD)/lib/libgompi.so
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Werror -Iinclude $(LDFLAGS) -o $@ $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/..' -lgompi

$(call built,$(sonames)): | $(BUILD)/lib/libgompi.so
	@mkdir -p $(@D)
	ln -sf ../../libgompi.so $@

$(call built,$(headers)): $(BUILD)/%: %
	@mkdir -p $(@D)
	cp $< $@

$(call built,$(debug_aids)): $(BUILD)/share/gompi/%: debug/%
	@mkdir -p $(@D)
	cp $< $@

include packaging/dist.mk

# The destination reaches the shell in the environment, so any character may be in it.
# Only some shells expand the ~ of PREFIX=~/gompi.
absolute_prefix := $(if $(filter ~ ~/%,$(firstword $(value PREFIX))),$(HOME)$(subst :~,,:$(value PREFIX)),$(value PREFIX))
install uninstall: export destination := $(value DESTDIR)$(absolute_prefix)

# install(1) replaces a file instead of writing into it, which spares running jobs.
install: all
	@for file in $(executables); do install -D -m 755 -- $(BUILD)/$$file "$$destination/$$file" || exit; done
	@for file in $(data); do install -D -m 644 -- $(BUILD)/$$file "$$destination/$$file" || exit; done
	@for file in $(module_files); do rm -f -- "$$destination/$$file" && \
		{ [ ! -e $(BUILD)/$$file ] || install -m 644 -- $(BUILD)/$$file "$$destination/$$file"; } || exit; done
	@for folder in $(sort $(dir $(links))); do install -d -- "$$destination/$$folder" || exit; done
	@for file in $(links); do ln -sfn -- "$$(readlink $(BUILD)/$$file)" "$$destination/$$file" || exit; done
	@printf 'gompi is installed in %s\n' "$$destination"

uninstall:
	@[ -e "$$destination/lib/libgompi.so" ] || \
		{ printf 'gompi is not installed in %s; give the PREFIX it was installed with\n' "$$destination" >&2; exit 1; }
	@for file in $(installed) $(module_files); do rm -f -- "$$destination/$$file" || exit; done
	@cd -- "$$destination" && find lib/gompi share/gompi share/modulefiles/gompi -type d -empty -delete 2>/dev/null || true
	@printf 'gompi is removed from %s\n' "$$destination"

$(BUILD)/examples/%: examples/%.c $(call built,bin/mpicc lib/libgompi.so $(headers))
	@mkdir -p $(@D)
	$(BUILD)/bin/mpicc -O2 -Wall -Wextra -Werror -o $@ $< -lm

demo: all $(BUILD)/examples/heat
	$(BUILD)/bin/mpiexec -n 4 $(BUILD)/examples/heat

generate:
	$(GO) generate ./...

# The linter's cache holds paths, so one shared with another checkout reports that checkout's files.
lint: export GOLANGCI_LINT_CACHE := $(abspath $(BUILD))/obj/lint
lint:
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "gofmt would change:" $$unformatted >&2; exit 1; }
	$(GO) vet $(GO_TAGS) ./...
	$(GOLANGCI_LINT) run $(subst -tags,--build-tags,$(GO_TAGS)) ./...

test:
	@sh tests/packages.sh
	@$(MAKE) --no-print-directory run-tests

# Go's cache of results cannot see that the built product has changed.
run-tests test-cluster bench: export TEST_PREFIX := $(abspath $(BUILD))
run-tests: all
	$(GO) test $(GO_TAGS) -count=1 -timeout 20m -race ./impl/... && $(GO) test -count=1 ./impl/mem; engine=$$?; \
		$(GO) test -count=1 -timeout 20m $$($(GO) list ./... | grep -Ev '^gompi/(impl|tests/cluster)(/|$$)') && exit $$engine

# Most of its fault tests wait for a timeout, so more run at once than there are cores.
test-cluster:
	@[ "$$(id -u)" = 0 ] || { echo 'make test-cluster needs root, to make hosts out of namespaces.' >&2; exit 1; }
	@sh tests/packages.sh cluster
	@sh tests/cluster/servers.sh >/dev/null
	@[ "$$(uname -m)" != x86_64 ] || { sh tests/packages.sh guest && sh tests/cluster/kernel.sh >/dev/null; }
	@$(MAKE) --no-print-directory all
	$(GO) test -count=1 -timeout 20m -parallel 4 ./tests/cluster

test-arm64:
	+GO='$(GO)' tests/arm64.sh $(BUILD)/obj/arm64

bench: all
	$(GO) run ./bench $(BENCH_FLAGS)

# BUILD may be any folder, so only what make put there goes.
clean:
	rm -f $(call built,$(installed) $(module_files))
	rm -f $(call built,plots/latency.svg plots/bandwidth.svg)
	rm -rf $(call built,obj examples/heat)
	rm -f $(call built,dist/gompi[-_]*)
	@! cd $(BUILD) 2>/dev/null || rmdir -p examples dist plots $(sort $(dir $(installed))) 2>/dev/null || true
	@rmdir $(BUILD) 2>/dev/null || true

help:
	@echo 'make             build everything into BUILD ($(BUILD))'
	@echo 'make lib         build only libgompi.so'
	@echo 'make install     install into PREFIX, under DESTDIR if set'
	@echo 'make uninstall   remove what install put there'
	@echo 'make dist        pack a tarball and a Debian package into DIST ($(DIST))'
	@echo 'make demo        build examples/heat.c and run it on 4 ranks'
	@echo 'make test        install the Debian packages that the tests need, then run-tests'
	@echo 'make run-tests   run every test that needs only one host'
	@echo 'make test-cluster  run jobs across hosts made of namespaces, under ssh and Slurm, and in Soft-RoCE guests (needs root)'
	@echo 'make test-arm64  cross-build for arm64, and test that under qemu-user'
	@echo 'make bench       measure gompi against other MPI libraries (BENCH_FLAGS=-h for options)'
	@echo 'make lint        run gofmt, go vet and golangci-lint'
	@echo 'make generate    rewrite the generated files'
	@echo 'make clean       remove what was built'
