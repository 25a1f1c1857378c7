libcore_la_SOURCES += \
	src/placement/analysis.c \
	src/placement/analysis.h \
	src/placement/constraint.c \
	src/placement/constraint.h \
	src/placement/kind.c \
	src/placement/kind.h \
	src/placement/name_table.c \
	src/placement/name_table.h \
	src/placement/node_set.h \
	src/placement/plan.c \
	src/placement/plan.h \
	src/placement/reach.c \
	src/placement/reach.h \
	src/placement/refusal.c \
	src/placement/room.c \
	src/placement/room.h \
	src/placement/search.c \
	src/placement/search.h \
	src/placement/snapshot.c \
	src/placement/snapshot.h \
	src/placement/stock.c \
	src/placement/stock.h

unit_tests += \
	tests/unit/test_analysis \
	tests/unit/test_plan \
	tests/unit/test_plan_property
