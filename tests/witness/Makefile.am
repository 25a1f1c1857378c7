check_PROGRAMS += tests/witness/cl-witness tests/witness/ze-witness

tests_witness_cl_witness_SOURCES = tests/witness/cl-witness.c tests/witness/witness.h
tests_witness_cl_witness_CFLAGS = $(AM_CFLAGS) $(OPENCL_CFLAGS)
tests_witness_cl_witness_LDADD = $(OPENCL_LIBS)

tests_witness_ze_witness_SOURCES = tests/witness/ze-witness.c tests/witness/witness.h
tests_witness_ze_witness_CFLAGS = $(AM_CFLAGS) $(ZE_CFLAGS)
tests_witness_ze_witness_LDADD = $(ZE_LIBS)

# An old-style rpath also serves the adapters and loaders that the runtime opens later.
tests/witness/sycl-witness: tests/witness/sycl-witness.cpp tests/witness/witness.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && PATH="$(DPCPP_PREFIX)/bin:$$PATH" icpx -fsycl -O1 -Wall -Wextra \
		-Wl,--disable-new-dtags,-rpath,"$(DPCPP_PREFIX)/lib" \
		-o $@ $(srcdir)/tests/witness/sycl-witness.cpp

.PHONY: witnesses
witnesses: tests/witness/cl-witness tests/witness/ze-witness
	@if test -x "$(DPCPP_PREFIX)/bin/icpx"; then \
		$(MAKE) $(AM_MAKEFLAGS) -s tests/witness/sycl-witness; \
	fi

EXTRA_DIST += tests/witness/sycl-witness.cpp
CLEANFILES += tests/witness/sycl-witness
