libcore_la_SOURCES += \
	src/match/candidates.c \
	src/match/candidates.h \
	src/match/class_totals.c \
	src/match/class_totals.h \
	src/match/device_class.c \
	src/match/device_class.h \
	src/match/held_units.c \
	src/match/held_units.h \
	src/match/node_class.c \
	src/match/node_class.h \
	src/match/node_status.c \
	src/match/node_status.h \
	src/match/node_table.c \
	src/match/node_table.h \
	src/match/refusal.c \
	src/match/refusal.h \
	src/match/stages.c \
	src/match/stages.h \
	src/match/steer.c \
	src/match/steer.h

unit_tests += tests/unit/test_class_totals
