libcore_la_SOURCES += \
	src/match/candidates.c \
	src/match/candidates.h \
	src/match/node_class.c \
	src/match/node_class.h \
	src/match/node_table.c \
	src/match/node_table.h \
	src/match/refusal.c \
	src/match/refusal.h \
	src/match/steer.c \
	src/match/steer.h
