bin_PROGRAMS += sycl-gres
sycl_gres_LDADD = libcluster.la libcore.la $(SLURM_LIBS) -ldl
sycl_gres_SOURCES = \
	src/cli/check.c \
	src/cli/check.h \
	src/cli/check_confinement.c \
	src/cli/check_devices.c \
	src/cli/check_setup.c \
	src/cli/check_wrapper.c \
	src/cli/claim.c \
	src/cli/claim.h \
	src/cli/class_table.c \
	src/cli/class_table.h \
	src/cli/cli.c \
	src/cli/cli.h \
	src/cli/cluster.c \
	src/cli/cluster.h \
	src/cli/conf.c \
	src/cli/conf.h \
	src/cli/conf_diff.c \
	src/cli/elf_symbol.c \
	src/cli/elf_symbol.h \
	src/cli/env.c \
	src/cli/exec.c \
	src/cli/exec_share.c \
	src/cli/exec_share.h \
	src/cli/explain.c \
	src/cli/explanation.c \
	src/cli/explanation.h \
	src/cli/explanation_json.c \
	src/cli/explanation_text.c \
	src/cli/list.c \
	src/cli/main.c \
	src/cli/node_line.c \
	src/cli/node_line.h \
	src/cli/nodes.c \
	src/cli/table.c \
	src/cli/table.h \
	src/cli/verify.c

# It holds WRAPPER_DIR, which configure may change.
knows_wrapper_dir = src/cli/check_wrapper.$(OBJEXT)
$(knows_wrapper_dir): config.status

dist_man_MANS += \
	doc/man/sycl-gres.1 \
	doc/man/sycl-request.7
