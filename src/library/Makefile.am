libcore_la_SOURCES += \
	src/library/accessors.c \
	src/library/current.c \
	src/library/enumeration.c

# current:revision:age. A release that adds to sycldev.h raises current and age, and resets
# revision; any other raises revision. Nothing is ever taken away.
lib_LTLIBRARIES += libsycldev.la
libsycldev_la_SOURCES =
libsycldev_la_LIBADD = libcore.la
libsycldev_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 -no-undefined -export-symbols-regex '^sycldev_'

dist_man_MANS += doc/man/sycldev.3
EXTRA_DIST += \
	bench/matching.c \
	doc/examples/best-device.c
