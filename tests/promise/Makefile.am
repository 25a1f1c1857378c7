check_LTLIBRARIES += tests/promise/libpromise.la
tests_promise_libpromise_la_SOURCES = \
	tests/promise/launch.c \
	tests/promise/launch.h \
	tests/promise/runtime.c \
	tests/promise/runtime.h \
	tests/promise/scenario.c \
	tests/promise/scenario.h \
	tests/promise/verdict.c \
	tests/promise/verdict.h
tests_promise_libpromise_la_LIBADD = tests/sim/libsim.la

unit_tests += tests/promise/test_promise
tests_promise_test_promise_LDADD = tests/promise/libpromise.la $(LDADD)

check_PROGRAMS += tests/promise/promise-sample
tests_promise_promise_sample_SOURCES = tests/promise/sample.c
tests_promise_promise_sample_LDADD = tests/promise/libpromise.la libcore.la
