ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = \
	-D_GNU_SOURCE \
	-DPROBE_DIR='"$(pkglibexecdir)"' \
	-DWRAPPER_DIR='"$(wrapperdir)"' \
	-I$(srcdir)/include \
	-I$(srcdir)/src \
	$(JSON_CFLAGS) \
	$(SLURM_CFLAGS)
AM_CFLAGS = \
	-std=c11 -pthread -fvisibility=hidden -ffunction-sections -fdata-sections \
	-Wall -Wextra -Wformat=2 -Wmissing-prototypes -Wshadow -Wstrict-prototypes -Wvla \
	-Wwrite-strings
# Everything links the whole core and keeps only what it calls.
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed

# The core holds all logic that needs no Slurm.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(JSON_LIBS)

include_HEADERS = include/sycldev.h
pkgconfig_DATA = sycldev.pc

lib_LTLIBRARIES =
slurmplugin_LTLIBRARIES =
bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
dist_man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = README.md

include tests/unit/Makefile.am
include src/base/Makefile.am
include src/inventory/Makefile.am
include src/request/Makefile.am
include src/discovery/Makefile.am
include src/probe/Makefile.am
include src/library/Makefile.am
include src/node/Makefile.am
include src/job/Makefile.am
include src/match/Makefile.am
include src/binding/Makefile.am
include src/slurm/Makefile.am
include src/cli/Makefile.am
include plugin/node.am
include plugin/submit.am
include plugin/select/Makefile.am
include etc/Makefile.am
include doc/Makefile.am
include tests/sim/Makefile.am
include tests/witness/Makefile.am
include tests/promise/Makefile.am
include tests/harness.am
