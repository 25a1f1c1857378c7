# SYCL_REQUIRE(PREFIX, MODULE, DEBIAN-PACKAGE, RPM-PACKAGE)
AC_DEFUN([SYCL_REQUIRE], [
  PKG_CHECK_MODULES([$1], [$2], [], [SYCL_LACKS([$2], [$3], [$4])])
])

# SYCL_LACKS(WHAT, DEBIAN-PACKAGE, RPM-PACKAGE): notes it for SYCL_REPORT_MISSING.
AC_DEFUN([SYCL_LACKS], [
  sycl_missing="$sycl_missing${sycl_missing:+, }$1"
  sycl_missing_debian="$sycl_missing_debian $2"
  sycl_missing_rpm="$sycl_missing_rpm $3"
])

AC_DEFUN([SYCL_REPORT_MISSING], [
  AS_IF([test -n "$sycl_missing"], [AC_MSG_ERROR([not found: $sycl_missing
  Debian, Ubuntu:  apt-get install$sycl_missing_debian
  RPM:             dnf install$sycl_missing_rpm])])
])

# Comes before the checks that use these tools, whose own complaints name no package.
AC_DEFUN([SYCL_TOOLS], [
  m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config not found: install pkgconf])])
  sycl_missing= sycl_missing_debian= sycl_missing_rpm=
  AC_CHECK_PROGS([sycl_cc], [gcc cc clang])
  AS_IF([test -z "$CC$sycl_cc"], [SYCL_LACKS([a C compiler], [gcc libc6-dev], [gcc])])
  AC_CHECK_PROGS([sycl_make], [make gmake])
  AS_IF([test -z "$MAKE$sycl_make"], [SYCL_LACKS([make], [make], [make])])
  AC_CHECK_PROGS([sycl_pkg_config], [pkg-config])
  AS_IF([test -z "$PKG_CONFIG$sycl_pkg_config"], [SYCL_LACKS([pkg-config], [pkgconf], [pkgconf-pkg-config])])
  SYCL_REPORT_MISSING
])

# SYCL_PROBE(OPTION, PREFIX, MODULE, DEBIAN-PACKAGE, RPM-PACKAGE): the library of a probe. Only the
# option leaves it out, so that a compute node never lacks a probe by accident.
AC_DEFUN([SYCL_PROBE], [
  AC_ARG_WITH([$1],
    [AS_HELP_STRING([--without-$1], [for a login node or a controller, which looks for no devices])])
  AS_IF([test "$AS_TR_SH([with_$1])" = no],
    [sycl_without="$sycl_without${sycl_without:+ }--without-$1"],
    [SYCL_REQUIRE([$2], [$3], [$4], [$5])])
  AM_CONDITIONAL([WITH_$2], [test "$AS_TR_SH([with_$1])" != no])
])

AC_DEFUN([SYCL_PROBES], [
  sycl_without=
  SYCL_PROBE([hwloc], [HWLOC], [hwloc >= 2.0], [libhwloc-dev], [hwloc-devel])
  SYCL_PROBE([level-zero], [ZE], [libze_loader], [libze-dev], [oneapi-level-zero-devel])
  SYCL_PROBE([opencl], [OPENCL], [OpenCL], [ocl-icd-opencl-dev], [ocl-icd-devel])
  AS_IF([test "$with_opencl" != no],
    [sycl_saved_CPPFLAGS=$CPPFLAGS
     CPPFLAGS="$OPENCL_CFLAGS $CPPFLAGS"
     AC_CHECK_HEADER([CL/cl_ext.h], [],
       [SYCL_LACKS([OpenCL's headers], [opencl-c-headers], [opencl-headers])])
     CPPFLAGS=$sycl_saved_CPPFLAGS])
  AS_IF([test -n "$sycl_without"],
    [AC_DEFINE_UNQUOTED([MISSING_PROBES], ["$sycl_without"],
       [The options of configure that left probes out, if any did.])
     AC_CONFIG_COMMANDS_POST([AS_IF([test -n "$sycl_without"],
       [AC_MSG_WARN([this build cannot find devices ($sycl_without): do not install it on a compute node])])])])
])

# Comes after SYCL_PROBES: the simulated drivers need all three of its libraries.
AC_DEFUN([SYCL_TESTS], [
  AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [build no tests, and do without Check])])
  AS_IF([test -n "$sycl_without"],
    [AS_IF([test "$enable_tests" = yes], [AC_MSG_ERROR([the tests cannot be built with $sycl_without])])
     enable_tests=no])
  AS_IF([test "$enable_tests" != no], [SYCL_REQUIRE([CHECK], [check >= 0.12], [check], [check-devel])])
  AM_CONDITIONAL([ENABLE_TESTS], [test "$enable_tests" != no])
])

# Not through pkg-config, which would also want the files of libelf's compressors.
AC_DEFUN([SYCL_LIBELF], [
  AC_CHECK_HEADER([gelf.h], [AC_CHECK_LIB([elf], [elf_begin], [AC_SUBST([ELF_LIBS], [-lelf])])])
  AS_IF([test -z "$ELF_LIBS"], [SYCL_LACKS([libelf], [libelf-dev], [elfutils-libelf-devel])])
])

AC_DEFUN([SYCL_DEPENDENCIES], [
  PKG_PROG_PKG_CONFIG
  PKG_INSTALLDIR
  SYCL_REQUIRE([JSON], [json-c >= 0.14], [libjson-c-dev], [json-c-devel])
  SYCL_LIBELF
  SYCL_PROBES
  SYCL_TESTS
])
