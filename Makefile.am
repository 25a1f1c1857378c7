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
# Each program and plugin keeps only the code that it calls.
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed

# Internal libraries. None includes another, so a target names all that it needs.
#   libbase.la       util, inventory and request: needs only the C library
#   libdiscovery.la  discovery, library, and the files of util and inventory that need json-c
#   libcore.la       config, node, job, match, binding and usage: knows of Slurm, but calls none of it
# Whatever srun or sbatch loads must do without libdiscovery.la.
noinst_LTLIBRARIES = libbase.la libdiscovery.la libcore.la
libbase_la_SOURCES =
libdiscovery_la_SOURCES =
libdiscovery_la_LIBADD = $(JSON_LIBS)
libcore_la_SOURCES =

# A plugin exports only what its own files mark with PLUGIN_EXPORT.
plugin_ldflags = $(AM_LDFLAGS) -module -avoid-version -shared -Wl,--exclude-libs,ALL
plugin_libs = libslurm_private.la libslurm_public.la libcore.la libbase.la

include_HEADERS = include/sycldev.h
pkgconfig_DATA = sycldev.pc

lib_LTLIBRARIES =
slurmplugin_LTLIBRARIES =
bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
TESTS =
CLEANFILES =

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
include src/usage/Makemodule.am
include src/slurm/Makemodule.am
include src/cli/Makemodule.am
include plugin/cli_filter/Makemodule.am
include plugin/job_submit/Makemodule.am
include plugin/select/Makemodule.am
include plugin/gres/Makemodule.am
include plugin/spank/Makemodule.am
include plugin/jobacct_gather/Makemodule.am
include etc/Makemodule.am
include doc/Makemodule.am

# Automake warns of a .PHONY under a condition.
.PHONY: $(test_targets)
if ENABLE_TESTS
include tests/Makemodule.am
else
check-local:
	@echo 'this build was configured without tests' >&2; exit 1
endif

# Only "sycl-gres --version" includes version.h, so a commit rebuilds one file. The plugins recognise
# each other by the release number, PACKAGE_VERSION.
git_version := $(shell $(srcdir)/build-aux/git-version)
BUILT_SOURCES = version.h
CLEANFILES += version.h

.PHONY: always
version.h: always
	@line='#define GIT_VERSION "$(git_version)"'; grep -qsxF "$$line" $@ || echo "$$line" >$@

# The tarball holds the files that git tracks. Their list and the version stand in for git there.
dist-hook:
	cat $(srcdir)/.tarball-files >$(distdir)/.tarball-files 2>/dev/null || \
		git -C $(srcdir) ls-files >$(distdir)/.tarball-files
	while read -r file; do \
		test -e "$(distdir)/$$file" || { $(MKDIR_P) "$(distdir)/`dirname "$$file"`" && \
			cp -p "$(srcdir)/$$file" "$(distdir)/$$file"; } || exit; \
	done <$(distdir)/.tarball-files
	echo '$(git_version)' >$(distdir)/.tarball-version
	sed -i '/^Version:/s/[^ ]*$$/$(git_version)/' $(distdir)/slurm-sycl.spec
