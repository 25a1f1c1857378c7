libcore_la_SOURCES += \
	src/request/gres_option.c \
	src/request/gres_option.h \
	src/request/match.c \
	src/request/miss.c \
	src/request/miss.h \
	src/request/offer.c \
	src/request/offer.h \
	src/request/request.c \
	src/request/request.h \
	src/request/selection.c \
	src/request/selection.h \
	src/request/term.c \
	src/request/terms.h
