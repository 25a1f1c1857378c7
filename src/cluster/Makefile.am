libcluster_la_SOURCES += \
	src/cluster/aim.c \
	src/cluster/aim.h \
	src/cluster/answers.c \
	src/cluster/answers.h \
	src/cluster/census.c \
	src/cluster/census.h \
	src/cluster/record.c \
	src/cluster/record.h

unit_tests += tests/unit/test_aim
tests_unit_test_aim_LDADD = libcluster.la $(LDADD)
