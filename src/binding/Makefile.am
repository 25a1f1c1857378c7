libcore_la_SOURCES += \
	src/binding/binding.h \
	src/binding/environment.h \
	src/binding/silicon.h

include plugin/node.am
