# Without libslurm: plugins find its symbols in their host, and commands add it themselves.
noinst_LTLIBRARIES += libcluster.la
libcluster_la_SOURCES = \
	src/cluster/aim.c \
	src/cluster/aim.h \
	src/cluster/answers.c \
	src/cluster/answers.h \
	src/cluster/cache.c \
	src/cluster/cache.h \
	src/cluster/census.c \
	src/cluster/census.h \
	src/cluster/controller.c \
	src/cluster/controller.h \
	src/cluster/jobs.c \
	src/cluster/jobs.h \
	src/cluster/record.c \
	src/cluster/record.h \
	src/cluster/slurm.h \
	src/cluster/tres.c \
	src/cluster/tres.h

unit_tests += tests/unit/test_aim
tests_unit_test_aim_LDADD = libcluster.la $(LDADD)
