sycl_gres_SOURCES =
sycl_gres_LDADD = libcore.la
bin_PROGRAMS += sycl-gres
