# Without libslurm: plugins find its symbols in their host, and commands add it themselves.
noinst_LTLIBRARIES += libcluster.la
libcluster_la_SOURCES = \
	src/cluster/cache.h \
	src/cluster/controller.h \
	src/cluster/record.c \
	src/cluster/record.h \
	src/cluster/tres.c \
	src/cluster/tres.h
