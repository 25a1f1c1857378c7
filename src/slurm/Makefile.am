# Without libslurm: plugins find its symbols in their host, and commands add it themselves.
noinst_LTLIBRARIES += libcluster.la
libcluster_la_SOURCES = \
	src/slurm/cluster_state.c \
	src/slurm/cluster_state.h \
	src/slurm/controller.c \
	src/slurm/controller.h \
	src/slurm/job_limits.c \
	src/slurm/job_limits.h \
	src/slurm/jobs.c \
	src/slurm/jobs.h \
	src/slurm/libslurm.h \
	src/slurm/tres.c \
	src/slurm/tres.h

# What needs more of Slurm than libslurm exports, and so serves only plugins.
noinst_LTLIBRARIES += libsite.la
libsite_la_SOURCES = \
	src/slurm/compat.h \
	src/slurm/hidden_gres.c \
	src/slurm/hidden_gres.h \
	src/slurm/job_record.c \
	src/slurm/job_record.h \
	src/slurm/node_records.c \
	src/slurm/node_records.h \
	src/slurm/select_wrapper.h \
	src/slurm/site_settings.c \
	src/slurm/site_settings.h \
	src/slurm/slurmctld.h \
	src/slurm/submit_limits.c \
	src/slurm/submit_limits.h
libsite_la_LIBADD =

# No plugin links before this has compiled. The installed headers come first, since they are the
# ones that the plugins are built with.
if HAVE_SLURM_SOURCE
noinst_LTLIBRARIES += libchecked.la
libsite_la_LIBADD += libchecked.la
endif
libchecked_la_SOURCES = \
	src/slurm/compat_check.c \
	src/slurm/slurmctld_check.c \
	src/slurm/source_check.h
libchecked_la_CPPFLAGS = $(AM_CPPFLAGS) -DHAVE_SLURM_SOURCE -idirafter $(SLURM_SOURCE)
