libcore_la_SOURCES += \
	src/discovery/answer.c \
	src/discovery/answer.h \
	src/discovery/discovery.c \
	src/discovery/discovery.h \
	src/discovery/identity.c \
	src/discovery/identity.h \
	src/discovery/merge.c \
	src/discovery/merge.h \
	src/discovery/selector.c \
	src/discovery/selector.h \
	src/discovery/spawn.c \
	src/discovery/spawn.h \
	src/discovery/traits.c \
	src/discovery/traits.h

# The probes' folder is compiled in, and must follow a new prefix.
knows_probe_dir = src/discovery/discovery.lo
$(knows_probe_dir): config.status

unit_tests += \
	tests/unit/test_answer \
	tests/unit/test_aspects \
	tests/unit/test_library \
	tests/unit/test_merge \
	tests/unit/test_selector \
	tests/unit/test_spawn \
	tests/unit/test_traits
