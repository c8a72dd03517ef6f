dnl SPDX-License-Identifier: MIT
AC_PREREQ([2.69])
AC_INIT([selfmon], [0.2.0])
AC_CONFIG_SRCDIR([include/selfmon/selfmon.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl Tools
AC_PROG_CC
AC_PROG_CXX
dnl Only selfmon-gbench, examples and tests are written in C++. CXX=no leaves them out.
AM_CONDITIONAL([HAVE_CXX], [$CXX --version >/dev/null 2>&1])
AM_PROG_AS
AM_PROG_AR
AC_SYS_LARGEFILE
AC_PROG_AWK
LT_INIT
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
SELFMON_WARNINGS
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

dnl Backend: the compiler's target decides, as it does in the installed headers.
AC_CHECK_DECL([__x86_64__], [backend=x86],
	[AC_CHECK_DECL([__aarch64__], [backend=arm64], [backend=generic])])
AC_CHECK_DECL([__ILP32__], [backend=generic])
AC_CHECK_DECL([SELFMON_GENERIC_BACKEND], [backend=generic])
AC_SUBST([backend])
AM_CONDITIONAL([BACKEND_X86], [test "$backend" = x86])
AM_CONDITIONAL([BACKEND_ARM64], [test "$backend" = arm64])
AM_CONDITIONAL([BACKEND_GENERIC], [test "$backend" = generic])

dnl libselfmon-core. Before glibc 2.34, dlopen is in a library of its own.
AC_SEARCH_LIBS([dlopen], [dl])
dnl A static link has to be told to take in libpfm4; see src/event/libpfm.h.
AC_CHECK_HEADER([perfmon/pfmlib.h], [have_libpfm=yes], [have_libpfm=no])
AS_IF([test "$have_libpfm" = yes],
	[AC_SUBST([PFM_LIBS], ["-Wl,-u,smi_libpfm_linked -lselfmon-pfm -lpfm"])])
AM_CONDITIONAL([HAVE_LIBPFM], [test "$have_libpfm" = yes])

dnl libselfmon
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])

dnl libselfmon-bench
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.4])

dnl libselfmon-machine and the command
AC_ARG_ENABLE([machine], [AS_HELP_STRING([--disable-machine],
	[leave out libselfmon-machine and the selfmon command, which need libdw and capstone])],
	[], [enable_machine=yes])
AM_CONDITIONAL([WITH_MACHINE], [test "$enable_machine" = yes])
AS_IF([test "$enable_machine" = yes], [
	PKG_CHECK_MODULES([DW], [libdw libelf zlib])
	PKG_CHECK_MODULES([CAPSTONE], [capstone >= 4])
	dnl libsupc++ is libstdc++'s static core: it gives the demangler without a library to load.
	AC_CHECK_LIB([supc++], [__cxa_demangle], [AC_SUBST([DEMANGLE_LIBS], [-lsupc++])],
		[AC_MSG_ERROR([libsupc++ is missing (Debian: g++)])])
	dnl musl has these two in libraries of their own, as libdw needs them too.
	AC_SEARCH_LIBS([argp_parse], [argp])
	AC_SEARCH_LIBS([fts_open], [fts])
])

dnl libperf
SELFMON_LIBPERF

dnl Rust's names. Without libperf the command is under the MIT licence alone, and stays so.
have_libiberty=no
AS_IF([test "$have_libperf" = yes], [AC_CHECK_LIB([iberty], [rust_demangle], [have_libiberty=yes])])
AM_CONDITIONAL([HAVE_LIBIBERTY], [test "$have_libiberty" = yes])

dnl The screen of selfmon top.
PKG_CHECK_MODULES([NCURSES], [ncursesw >= 6], [have_ncurses=yes], [have_ncurses=no])
AM_CONDITIONAL([HAVE_NCURSES], [test "$have_ncurses" = yes])

dnl Tests and benchmarks
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile
	pkgconfig/selfmon-core.pc
	pkgconfig/selfmon.pc
	pkgconfig/selfmon-libperf.pc
	pkgconfig/selfmon-bench.pc
	pkgconfig/selfmon-gbench.pc
	pkgconfig/selfmon-gbench-main.pc
	pkgconfig/selfmon-machine.pc
])
AC_OUTPUT

AC_MSG_NOTICE([selfmon $VERSION
  backend: $backend
  libpfm4: $have_libpfm
  libperf: $have_libperf
  libiberty: $have_libiberty
  ncurses: $have_ncurses
  tests:   $have_cmocka])
AS_IF([test "$have_libperf" = no], [AC_MSG_NOTICE([left out without libperf:
  the selfmon-libperf bridge, selfmon stat, selfmon profile,
  and libperf's figures in the demo and the benchmarks])])
AS_IF([test "$have_ncurses" = no], [AC_MSG_NOTICE([left out without ncurses (Debian: libncurses-dev):
  the screen of selfmon top, which prints plain tables instead])])
AS_IF([test "$have_libperf$have_libiberty" = yesno], [AC_MSG_NOTICE([left out without libiberty (Debian: libiberty-dev):
  the demangling of Rust's names])])
AS_IF([test "$have_libpfm" = no], [AC_MSG_NOTICE([left out without libpfm4 (Debian: libpfm4-dev):
  the CPU vendors' own event names])])
