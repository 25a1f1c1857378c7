noinst_LTLIBRARIES += src/probe/libprobe.la
src_probe_libprobe_la_SOURCES = \
	src/probe/main.c \
	src/probe/probe.c \
	src/probe/probe.h

pkglibexec_PROGRAMS += \
	src/probe/probe-level-zero \
	src/probe/probe-opencl \
	src/probe/probe-topology

src_probe_probe_level_zero_SOURCES = src/probe/level_zero.c
src_probe_probe_level_zero_CPPFLAGS = $(AM_CPPFLAGS) $(ZE_CFLAGS)
src_probe_probe_level_zero_LDADD = src/probe/libprobe.la libcore.la $(ZE_LIBS) -ldl

src_probe_probe_opencl_SOURCES = src/probe/opencl.c
src_probe_probe_opencl_CPPFLAGS = $(AM_CPPFLAGS) $(OPENCL_CFLAGS)
src_probe_probe_opencl_LDADD = src/probe/libprobe.la libcore.la $(OPENCL_LIBS)

src_probe_probe_topology_SOURCES = src/probe/topology.c
src_probe_probe_topology_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
src_probe_probe_topology_LDADD = src/probe/libprobe.la libcore.la $(HWLOC_LIBS)
