AM_CPPFLAGS += $(CHECK_CFLAGS) -I$(srcdir)/tests/unit -DSOURCE_DIR='"$(abs_srcdir)"'

# Programs without an LDADD of their own are unit tests, built from the .c file of their name.
LDADD = tests/unit/libsupport.la libcore.la $(CHECK_LIBS)

check_LTLIBRARIES += tests/unit/libsupport.la
tests_unit_libsupport_la_SOURCES = \
	tests/unit/fixture.c \
	tests/unit/fixture.h \
	tests/unit/main.c \
	tests/unit/main.h

unit_tests = \
	tests/unit/test_features \
	tests/unit/test_inventory \
	tests/unit/test_request \
	tests/unit/test_settings \
	tests/unit/test_stored \
	tests/unit/test_text
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)

EXTRA_DIST += \
	tests/fuzz \
	tests/stored
