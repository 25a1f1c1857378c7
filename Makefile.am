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

include tests/unit/Makemodule.am
include src/util/Makemodule.am
include src/inventory/Makemodule.am
include src/request/Makemodule.am
include src/discovery/Makemodule.am
include src/probe/Makemodule.am
include src/library/Makemodule.am
include src/config/Makemodule.am
include src/node/Makemodule.am
include src/job/Makemodule.am
include src/match/Makemodule.am
include src/binding/Makemodule.am
include src/slurm/Makemodule.am
include src/cli/Makemodule.am
include plugin/node.am
include plugin/submit.am
include plugin/select/Makemodule.am
include etc/Makemodule.am
include doc/Makemodule.am
include tests/sim/Makemodule.am
include tests/witness/Makemodule.am
include tests/property/Makemodule.am
include tests/harness.am
