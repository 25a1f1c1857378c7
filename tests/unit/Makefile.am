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
	tests/unit/test_scarcity \
	tests/unit/test_settings \
	tests/unit/test_stored \
	tests/unit/test_text
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)

tests_unit_test_stored_LDADD = libcluster.la $(LDADD)

tests_unit_test_scarcity_SOURCES = \
	tests/unit/scarcity.c \
	tests/unit/scarcity.h \
	tests/unit/test_scarcity.c
tests_unit_test_scarcity_LDADD = libcluster.la $(LDADD)
tests_unit_test_scarcity_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=open_memstream \
	-Wl,--wrap=json_tokener_new,--wrap=json_object_to_json_string_ext \
	-Wl,--wrap=json_object_new_object,--wrap=json_object_new_array \
	-Wl,--wrap=json_object_new_string,--wrap=json_object_new_int64 \
	-Wl,--wrap=json_object_array_add,--wrap=json_object_object_add

EXTRA_DIST += \
	tests/fuzz \
	tests/stored
