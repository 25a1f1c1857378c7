libcore_la_SOURCES += \
	src/binding/allotment.c \
	src/binding/allotment.h \
	src/binding/allowlist.c \
	src/binding/allowlist.h \
	src/binding/ancestry.c \
	src/binding/ancestry.h \
	src/binding/binding.c \
	src/binding/binding.h \
	src/binding/confinement.c \
	src/binding/confinement.h \
	src/binding/cpus.c \
	src/binding/cpus.h \
	src/binding/environment.c \
	src/binding/environment.h \
	src/binding/launcher.c \
	src/binding/launcher.h \
	src/binding/receipt.c \
	src/binding/receipt.h \
	src/binding/shares.c \
	src/binding/silicon.h \
	src/binding/variables.c \
	src/binding/view.c \
	src/binding/view.h

unit_tests += \
	tests/unit/test_binding \
	tests/unit/test_confinement \
	tests/unit/test_shares
