# `make` lays out a complete installation in $(BUILD); `make help` lists the other targets.

BUILD ?= build
PREFIX ?= /usr/local
GO ?= go
GOLANGCI_LINT ?= golangci-lint

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all lib install uninstall demo generate lint test run-tests bench clean help

ifneq ($(words $(BUILD)),1)
$(error BUILD must be one path without spaces)
endif

ifeq ($(abspath $(BUILD)),$(CURDIR))
$(error BUILD must not be the checkout itself: `make clean` would remove its headers)
endif

include capi/lib.mk

version_of = $(shell sed -n 's/^[[:space:]]*$(1) = "\(.*\)"$$/\1/p' impl/version/version.go)
fill_in := sed -e 's/@VERSION@/$(call version_of,Gompi)/' -e 's/@MPICH_VERSION@/$(call version_of,MPICH)/'

# What an installation holds, by path under its prefix.
commands := bin/mpiexec bin/gompi
wrappers := bin/mpicc bin/mpicxx bin/mpif77 bin/mpif90 bin/mpifort
audit := lib/gompi/libgompi-audit.so
headers := $(wildcard include/*.h)
sonames := $(addprefix lib/gompi/mpich/,libmpi.so.12 libmpifort.so.12 libmpich.so.12 libmpichfort.so.12)
executables := $(commands) $(wrappers) lib/libgompi.so $(audit)
data := $(headers) lib/pkgconfig/gompi.pc
links := bin/mpirun $(sonames)
installed := $(executables) $(data) $(links)

built = $(addprefix $(BUILD)/,$(1))

all: $(call built,$(installed))

# Go would see for itself what is stale, but `sudo make install` often has no Go in its PATH.
command_sources := go.mod $(shell find cmd dropin impl launch \( -name '*.go' -o -name '*.s' \) ! -name '*_test.go')

$(call built,$(commands)): $(BUILD)/bin/%: $(command_sources)
	CGO_ENABLED=0 $(GO) build -buildvcs=false -o $@ ./cmd/$*

$(BUILD)/bin/mpirun: | $(BUILD)/bin/mpiexec
	ln -sf mpiexec $@

$(call built,$(wrappers)): $(BUILD)/bin/%: wrappers/wrapper.sh.in impl/version/version.go
	@mkdir -p $(@D)
	$(fill_in) -e 's/@NAME@/$*/' $< >$@
	@chmod +x $@

# It links nothing, so the compiler must not add calls to libc.
$(BUILD)/$(audit): dropin/audit/audit.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Werror -fPIC -shared -fvisibility=hidden \
		-nostdlib -ffreestanding -fno-stack-protector -Wl,-z,defs -o $@ $<

$(call built,$(sonames)): | $(BUILD)/lib/libgompi.so
	@mkdir -p $(@D)
	ln -sf ../../libgompi.so $@

$(call built,$(headers)): $(BUILD)/%: %
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/lib/pkgconfig/gompi.pc: pkgconfig/gompi.pc.in impl/version/version.go
	@mkdir -p $(@D)
	$(fill_in) $< >$@

# The destination reaches the shell in the environment, so any character may be in it.
# Only some shells expand the ~ of PREFIX=~/gompi.
absolute_prefix := $(if $(filter ~ ~/%,$(firstword $(value PREFIX))),$(HOME)$(subst :~,,:$(value PREFIX)),$(value PREFIX))
install uninstall: export destination := $(value DESTDIR)$(absolute_prefix)

# install(1) replaces a file instead of writing into it, which spares running jobs.
install: all
	@for file in $(executables); do install -D -m 755 -- $(BUILD)/$$file "$$destination/$$file" || exit; done
	@for file in $(data); do install -D -m 644 -- $(BUILD)/$$file "$$destination/$$file" || exit; done
	@install -d -- "$$destination/lib/gompi/mpich"
	@for file in $(links); do ln -sfn -- "$$(readlink $(BUILD)/$$file)" "$$destination/$$file" || exit; done
	@printf 'gompi is installed in %s\n' "$$destination"

uninstall:
	@[ -e "$$destination/lib/libgompi.so" ] || \
		{ printf 'gompi is not installed in %s; give the PREFIX it was installed with\n' "$$destination" >&2; exit 1; }
	@for file in $(installed); do rm -f -- "$$destination/$$file" || exit; done
	@rm -df -- "$$destination/lib/gompi/mpich" "$$destination/lib/gompi"
	@printf 'gompi is removed from %s\n' "$$destination"

$(BUILD)/examples/%: examples/%.c $(call built,bin/mpicc lib/libgompi.so $(headers))
	@mkdir -p $(@D)
	$(BUILD)/bin/mpicc -O2 -Wall -Wextra -Werror -o $@ $< -lm

demo: all $(BUILD)/examples/heat
	$(BUILD)/bin/mpiexec -n 4 $(BUILD)/examples/heat

generate:
	$(GO) generate ./...

lint:
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "gofmt would change:" $$unformatted >&2; exit 1; }
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

test:
	@sh tests/packages.sh
	@$(MAKE) --no-print-directory run-tests

# Go's cache of results cannot see that the built product has changed.
run-tests bench: export TEST_PREFIX := $(abspath $(BUILD))
run-tests: all
	$(GO) test -count=1 -race ./impl/...; engine=$$?; \
		$(GO) test -count=1 $$($(GO) list ./... | grep -Ev '^gompi/impl(/|$$)') && exit $$engine

bench: all
	$(GO) run ./bench $(BENCH_FLAGS)

# BUILD may be any folder, so only what make put there goes.
clean:
	rm -f $(call built,$(installed))
	rm -rf $(call built,obj examples/heat)
	@for folder in $(call built,bin examples include lib/gompi/mpich lib/gompi lib/pkgconfig lib) $(BUILD); do \
		rmdir $$folder 2>/dev/null || true; done

help:
	@echo 'make             build everything into BUILD ($(BUILD))'
	@echo 'make lib         build only libgompi.so'
	@echo 'make install     install into PREFIX, under DESTDIR if set'
	@echo 'make uninstall   remove what install put there'
	@echo 'make demo        build examples/heat.c and run it on 4 ranks'
	@echo 'make test        install the Debian packages that the tests need, then run-tests'
	@echo 'make run-tests   run every test'
	@echo 'make bench       measure gompi against other MPI libraries (BENCH_FLAGS=-h for options)'
	@echo 'make lint        run gofmt, go vet and golangci-lint'
	@echo 'make generate    rewrite the generated files'
	@echo 'make clean       remove what was built'
