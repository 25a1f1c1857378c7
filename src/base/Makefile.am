libcore_la_SOURCES += \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hosts.c \
	src/base/hosts.h \
	src/base/json.c \
	src/base/json.h \
	src/base/plugstack.c \
	src/base/settings.c \
	src/base/settings.h \
	src/base/slurm_conf.c \
	src/base/slurm_conf.h \
	src/base/text.c \
	src/base/text.h
