libcore_la_SOURCES += \
	src/inventory/build.c \
	src/inventory/inventory.h \
	src/inventory/json.h \
	src/inventory/json_read.c \
	src/inventory/json_write.c \
	src/inventory/models.c \
	src/inventory/models.h \
	src/inventory/names.c \
	src/inventory/names.h \
	src/inventory/pack.c \
	src/inventory/pack.h \
	src/inventory/views.c
