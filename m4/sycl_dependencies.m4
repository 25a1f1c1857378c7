# SYCL_REQUIRE(PREFIX, MODULE, DEBIAN-PACKAGE, RPM-PACKAGE)
AC_DEFUN([SYCL_REQUIRE], [
  PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 not found: install $3 (Debian, Ubuntu) or $4 (RPM)])])
])

AC_DEFUN([SYCL_DEPENDENCIES], [
  m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config not found: install pkgconf])])
  PKG_PROG_PKG_CONFIG
  PKG_INSTALLDIR
  SYCL_REQUIRE([JSON], [json-c >= 0.14], [libjson-c-dev], [json-c-devel])
  SYCL_REQUIRE([HWLOC], [hwloc >= 2.0], [libhwloc-dev], [hwloc-devel])
  SYCL_REQUIRE([ZE], [libze_loader], [libze-dev], [oneapi-level-zero-devel])
  SYCL_REQUIRE([OPENCL], [OpenCL], [ocl-icd-opencl-dev], [ocl-icd-devel])
  SYCL_REQUIRE([CHECK], [check >= 0.12], [check], [check-devel])
])
