bin_PROGRAMS += sycl-gres
sycl_gres_LDADD = libcluster.la libcore.la $(SLURM_LIBS) -ldl
sycl_gres_SOURCES = \
	src/cli/check.c \
	src/cli/check.h \
	src/cli/check_devices.c \
	src/cli/check_setup.c \
	src/cli/cli.c \
	src/cli/cli.h \
	src/cli/conf.c \
	src/cli/conf.h \
	src/cli/conf_diff.c \
	src/cli/env.c \
	src/cli/exec.c \
	src/cli/exec_share.c \
	src/cli/exec_share.h \
	src/cli/explain.c \
	src/cli/explain.h \
	src/cli/explain_output.c \
	src/cli/list.c \
	src/cli/main.c \
	src/cli/node_line.c \
	src/cli/node_line.h \
	src/cli/nodes.c \
	src/cli/nodes.h \
	src/cli/table.c \
	src/cli/table.h

dist_man_MANS += \
	doc/man/sycl-gres.1 \
	doc/man/sycl-request.7
