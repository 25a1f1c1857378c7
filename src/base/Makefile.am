libcore_la_SOURCES += \
	src/base/error.h
