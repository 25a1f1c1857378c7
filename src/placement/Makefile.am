libcore_la_SOURCES += \
	src/placement/plan.h
