# "make sim" builds the simulated drivers, the wrapper that loads them, and the witnesses.

check_LTLIBRARIES += tests/sim/libsim.la tests/sim/level_zero.la tests/sim/opencl.la
check_PROGRAMS += tests/sim/sim-topology

tests_sim_libsim_la_SOURCES = \
	tests/sim/exposure.c \
	tests/sim/exposure.h \
	tests/sim/fault.c \
	tests/sim/fault.h \
	tests/sim/models.c \
	tests/sim/models.h \
	tests/sim/node.c \
	tests/sim/node.h

# Without an rpath, libtool would make archives of libraries that are never installed.
sim_driver_ldflags = $(AM_LDFLAGS) -module -avoid-version -rpath /nowhere

tests_sim_level_zero_la_SOURCES = \
	tests/sim/level_zero.c \
	tests/sim/level_zero_tables.c
tests_sim_level_zero_la_CFLAGS = $(AM_CFLAGS) $(ZE_CFLAGS)
tests_sim_level_zero_la_LDFLAGS = $(sim_driver_ldflags)
tests_sim_level_zero_la_LIBADD = tests/sim/libsim.la

tests_sim_opencl_la_SOURCES = tests/sim/opencl.c
tests_sim_opencl_la_CFLAGS = $(AM_CFLAGS) $(OPENCL_CFLAGS)
tests_sim_opencl_la_LDFLAGS = $(sim_driver_ldflags)
tests_sim_opencl_la_LIBADD = tests/sim/libsim.la

tests_sim_sim_topology_SOURCES = tests/sim/topology.c
tests_sim_sim_topology_CFLAGS = $(AM_CFLAGS) $(HWLOC_CFLAGS)
tests_sim_sim_topology_LDADD = tests/sim/libsim.la $(HWLOC_LIBS)

.PHONY: sim
sim: tests/sim/level_zero.la tests/sim/opencl.la tests/sim/sim-topology witnesses \
	tests/promise/promise-sample
	@DPCPP_PREFIX="$(DPCPP_PREFIX)" $(srcdir)/tests/sim/stage.sh $(abs_builddir)/tests/sim

check-local: sim

.PHONY: clean-sim
clean-local: clean-sim
clean-sim:
	rm -rf tests/sim/on-node tests/sim/stock tests/sim/vendors

EXTRA_DIST += \
	tests/sim/nodes \
	tests/sim/on-node.sh \
	tests/sim/stage.sh
