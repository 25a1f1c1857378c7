libcore_la_SOURCES += \
	src/job/counts.c \
	src/job/counts.h \
	src/job/gres_counts.c \
	src/job/gres_counts.h \
	src/job/job_env.c \
	src/job/job_env.h \
	src/job/job_request.c \
	src/job/job_request.h
