libcore_la_SOURCES += \
	src/node/features.c \
	src/node/features.h \
	src/node/gres_list.c \
	src/node/gres_list.h \
	src/node/shape.c \
	src/node/token.c \
	src/node/token.h
