bin_PROGRAMS += sycl-gres
sycl_gres_LDADD = libcore.la
sycl_gres_SOURCES = \
	src/cli/cli.c \
	src/cli/cli.h \
	src/cli/conf.c \
	src/cli/conf.h \
	src/cli/main.c \
	src/cli/node_line.c \
	src/cli/node_line.h \
	src/cli/table.c \
	src/cli/table.h

dist_man_MANS += \
	doc/man/sycl-gres.1 \
	doc/man/sycl-request.7
