bin_PROGRAMS += sycl-gres
sycl_gres_LDADD = libcore.la
sycl_gres_SOURCES = \
	src/cli/cli.c \
	src/cli/cli.h \
	src/cli/main.c \
	src/cli/table.c \
	src/cli/table.h
