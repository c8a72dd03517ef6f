# SPDX-License-Identifier: MIT
ACLOCAL_AMFLAGS = -I m4
AM_DISTCHECK_CONFIGURE_FLAGS = $(LIBPERF_OPTION)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir) \
	$(JANSSON_CFLAGS) $(patsubst -I%,-isystem %,$(HWLOC_CFLAGS) $(DW_CFLAGS) $(CAPSTONE_CFLAGS) \
	$(filter -I%,$(NCURSES_CFLAGS)) \
	$(LIBPERF_CFLAGS))
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(WARN_CFLAGS)
AM_CXXFLAGS = -std=c++17 -pthread -Wall -Wextra $(filter -Werror,$(WARN_CFLAGS))

# Calls are bound at load time, so that no read meets the dynamic linker. Each library lists its
# exports in a map.
SHARED_LDFLAGS = -version-info 1:0:0 -Wl,-Bsymbolic-functions -Wl,-z,now \
	-Wl,--version-script=$(srcdir)/exports/$(basename $(@F)).map

# Each directory's Makemodule.am adds to these.
bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
check_LTLIBRARIES =
pkginclude_HEADERS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
TESTS =
# The tests that need the selfmon command.
COMMAND_TESTS =
BENCHMARKS =
EXTRA_DIST = .ci .clang-format .clang-tidy CHANGELOG.md LICENSE README.md bootstrap debian docs exports scripts
pkgconfig_DATA = pkgconfig/selfmon-core.pc pkgconfig/selfmon.pc

# Each installed library is made of one of these, which the tests link to reach its internals.
noinst_LTLIBRARIES = libcore.la libreports.la
libcore_la_SOURCES =
libreports_la_SOURCES =
libreports_la_LIBADD = $(JANSSON_LIBS) -lm
INTERNALS = libreports.la libcore.la

# Threads keep pointers to the exit hooks of these two, so dlclose must leave them in place.
lib_LTLIBRARIES = libselfmon-core.la libselfmon.la
libselfmon_core_la_SOURCES =
libselfmon_core_la_LIBADD = libcore.la
libselfmon_core_la_LDFLAGS = $(SHARED_LDFLAGS) -Wl,-z,nodelete
libselfmon_la_SOURCES =
libselfmon_la_LIBADD = libreports.la libselfmon-core.la
libselfmon_la_LDFLAGS = $(SHARED_LDFLAGS) -Wl,-z,nodelete
SELFMON_LIBS = libselfmon.la libselfmon-core.la

include tests/Makemodule.am
include arch/Makemodule.am
include src/base/Makemodule.am
include src/event/Makemodule.am
include src/counter/Makemodule.am
include tests/pmu/Makemodule.am
include src/result/Makemodule.am
include src/write/Makemodule.am
include src/load/Makemodule.am
include src/compare/Makemodule.am
include src/region/Makemodule.am
include src/harness/Makemodule.am
include src/gbench/Makemodule.am
include src/libperf/Makemodule.am
if WITH_MACHINE
include src/machine/Makemodule.am
include src/sample/Makemodule.am
include src/hook/Makemodule.am
include src/cli/Makemodule.am
endif
include cmake/Makemodule.am
include examples/Makemodule.am
include bench/Makemodule.am
include man/Makemodule.am

.PHONY: demo
demo: all
	@tests/selfmon demo
