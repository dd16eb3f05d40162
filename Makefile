# The short way to CMake. Only the demos, test, fuzz and bench install packages.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
prefix := $(subst ~/,$(HOME)/,$(PREFIX))
PYTHON := /usr/bin/python3
STRICT := -DPERCH_TESTS=ON -DPERCH_WERROR=ON -DCMAKE_RULE_MESSAGES=OFF
ASAN := $(STRICT) -DPERCH_SANITIZE=address -DCMAKE_C_COMPILER=clang
FUZZ_SECONDS ?= 600

# $(call build,FOLDER,CMAKE_OPTIONS[,TARGET])
define build
	@command -v cmake >/dev/null && command -v $(CC) >/dev/null || \
	  { echo "cmake or a C compiler is missing: sudo apt-get install cmake gcc libc6-dev" >&2; exit 1; }
	@cmake -S . -B $(1) --log-level=NOTICE --no-warn-unused-cli $(2) >/dev/null
	@MAKEFLAGS=--no-print-directory cmake --build $(1) --parallel $(JOBS) $(3:%=--target %)
endef

.PHONY: all windows strict demo demo-rtos test test-unit test-commands fuzz lint format bench
.PHONY: install uninstall package clean
.NOTPARALLEL:

all:
	$(call build,build)

strict:
	$(call build,build,$(STRICT))
	@$(MAKE) --no-print-directory windows WINDOWS_OPTIONS="$(STRICT)"

windows:
	@command -v x86_64-w64-mingw32-g++ >/dev/null || { echo "MinGW-w64 is missing: sudo apt-get install" \
	  $$(grep -v '#' scripts/packages/windows.txt) >&2; exit 1; }
	$(call build,build/windows,-DCMAKE_TOOLCHAIN_FILE=cmake/mingw.cmake $(WINDOWS_OPTIONS))

demo:
	@scripts/install-packages build demo
	@$(MAKE) --no-print-directory all
	build/perch record -q -o build/demo.data -- sqlite3 :memory: -init workloads/tables.sql .quit
	build/perch report --stdio --percent-limit 1 -i build/demo.data

demo-rtos:
	@scripts/install-packages build demo-rtos
	@$(MAKE) --no-print-directory all
	@$(MAKE) --no-print-directory -C firmware/demo OUT=../../build/demo-rtos
	build/perch import build/demo-rtos/capture.bin --image build/demo-rtos/firmware.elf \
	  -o build/demo-rtos/perch.data
	build/perch report --stdio -i build/demo-rtos/perch.data

# The first build goes on while the rest is installed. If that upsets it, lint builds again.
test:
	@scripts/install-packages build windows test
	@scripts/install-packages demo 'test*' & $(MAKE) --no-print-directory strict; wait $$!
	@$(MAKE) --no-print-directory lint test-unit test-commands

test-unit: strict
	$(call build,build/asan,$(ASAN))
	cd build && ctest --output-on-failure --parallel $(JOBS)
	cd build/asan && ctest --output-on-failure --parallel $(JOBS)
	tests/fuzz/run.py --jobs $(JOBS)

fuzz:
	@scripts/install-packages build test-fuzz
	$(call build,build/asan,$(ASAN))
	tests/fuzz/run.py --jobs $(JOBS) --seconds $(FUZZ_SECONDS) $(FUZZ)

test-commands: strict
	$(call build,build/tsan,-DPERCH_SANITIZE=thread -DCMAKE_RULE_MESSAGES=OFF,perch)
	$(PYTHON) -m pytest --quiet --numprocesses $(JOBS) --dist loadfile --durations 10

lint: strict
	scripts/lint

format:
	git ls-files -co --exclude-standard '*.[ch]' 'tests/*.cpp' | xargs clang-format -i

bench:
	@scripts/install-packages build demo windows 'bench*'
	@$(MAKE) --no-print-directory strict $(if $(filter all others windows%,$(BENCH)),windows)
	$(PYTHON) -B bench/run.py $(BENCH)

# CMake's list of files is removed: under sudo it would be root's, and stop the next installation.
install: all
	cmake --install build --prefix "$(prefix)"
	@rm -f build/install_manifest.txt

# Removes the files that an installation would write.
uninstall: all
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage" build/install_manifest.txt' EXIT && \
	  DESTDIR=$$stage cmake --install build --prefix / >/dev/null && \
	  cd "$(DESTDIR)$(prefix)" && find "$$stage" ! -type d -printf '%P\0' | xargs -0 rm -f

package: all
	@scripts/package build

clean:
	rm -rf build
