# Finds Slurm's headers and library, and sets SLURM_CFLAGS and SLURM_LIBS.
AC_DEFUN([SYCL_SLURM_PREFIX], [
  AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX], [build against the Slurm installed under PREFIX])])
  SLURM_CFLAGS=
  SLURM_LIBS=-lslurm
  sycl_slurm_libdir=
  AS_CASE([$with_slurm],
    [no], [AC_MSG_ERROR([slurm-sycl cannot be built without Slurm])],
    [''|yes|/usr], [],
    [AS_IF([test ! -f "$with_slurm/include/slurm/spank.h"],
       [AC_MSG_ERROR([--with-slurm: $with_slurm/include/slurm/spank.h does not exist])])
     sycl_slurm_prefix=`cd "$with_slurm" && pwd`
     SLURM_CFLAGS="-isystem $sycl_slurm_prefix/include"
     for sycl_dir in "$sycl_slurm_prefix"/lib64 "$sycl_slurm_prefix"/lib "$sycl_slurm_prefix"/lib/*; do
       test -f "$sycl_dir/libslurm.so" && break
     done
     AS_IF([test ! -f "$sycl_dir/libslurm.so"],
       [AC_MSG_ERROR([--with-slurm: there is no libslurm.so under $with_slurm])])
     sycl_slurm_libdir=$sycl_dir
     SLURM_LIBS="-L$sycl_dir -Wl,-rpath,$sycl_dir -lslurm"])
  AC_SUBST([SLURM_CFLAGS])
  AC_SUBST([SLURM_LIBS])
])

# Sets SLURM_VERSION ("24.11.5") and sycl_slurm_release ("24.11").
AC_DEFUN([SYCL_SLURM_VERSION], [
  sycl_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$SLURM_CFLAGS $CPPFLAGS"
  AC_CHECK_HEADER([slurm/spank.h], [],
    [SYCL_LACKS([Slurm's headers (or give --with-slurm=PREFIX)], [libslurm-dev], [slurm-devel])])
  SYCL_REPORT_MISSING
  AC_MSG_CHECKING([Slurm's version])
  AC_COMPUTE_INT([sycl_slurm_number], [SLURM_VERSION_NUMBER], [@%:@include <slurm/slurm.h>],
    [AC_MSG_ERROR([cannot read SLURM_VERSION_NUMBER from slurm/slurm.h])])
  CPPFLAGS=$sycl_saved_CPPFLAGS
  sycl_slurm_release=`printf '%d.%02d' $((sycl_slurm_number / 65536)) $((sycl_slurm_number / 256 % 256))`
  AC_SUBST([SLURM_VERSION], [$sycl_slurm_release.$((sycl_slurm_number % 256))])
  AC_MSG_RESULT([$SLURM_VERSION])
  AS_VERSION_COMPARE([$sycl_slurm_release], [22.05], [AC_MSG_ERROR([Slurm 22.05 or later is needed])])
])

# The plugins share structures with Slurm that it does not install, and a wrong guess at one would
# corrupt a daemon. So a release must be one that they were checked against, or be checked now.
AC_DEFUN([SYCL_SLURM_SOURCE], [
  AC_ARG_WITH([slurm-source],
    [AS_HELP_STRING([--with-slurm-source=DIR],
      [check the private structures that the plugins use against Slurm's source in DIR])],
    [], [with_slurm_source=no])
  AS_IF([test "$with_slurm_source" = no],
    [AS_CASE([$sycl_slurm_release], [22.05|23.02|23.11|24.05|24.11|25.05|25.11|26.05], [],
       [AC_MSG_ERROR([the plugins have not been checked against Slurm $sycl_slurm_release: unpack its source and give --with-slurm-source=DIR])])],
    [AS_IF([test ! -f "$with_slurm_source/META" || test ! -d "$with_slurm_source/src/common"],
       [AC_MSG_ERROR([--with-slurm-source: $with_slurm_source is not Slurm's source])])
     sycl_source_release=`awk '$[]1 == "Major:" { major = $[]2 } $[]1 == "Minor:" { minor = $[]2 }
       END { printf "%d.%02d", major, minor }' "$with_slurm_source/META"`
     AS_IF([test "$sycl_source_release" != "$sycl_slurm_release"],
       [AC_MSG_ERROR([--with-slurm-source: the source is of Slurm $sycl_source_release, but the installed headers are of $sycl_slurm_release])])
     SLURM_SOURCE=`cd "$with_slurm_source" && pwd`])
  AC_SUBST([SLURM_SOURCE])
  AM_CONDITIONAL([HAVE_SLURM_SOURCE], [test "$with_slurm_source" != no])
])

# The select wrappers are linked against Slurm's own plugins. Sets STOCK_PLUGINDIR.
AC_DEFUN([SYCL_SLURM_PLUGINS], [
  AC_ARG_WITH([stock-plugindir],
    [AS_HELP_STRING([--with-stock-plugindir=DIR],
      [Slurm's own plugins are in DIR @<:@slurm or slurm-wlm, beside libslurm@:>@])])
  AC_MSG_CHECKING([for Slurm's own plugins])
  AS_IF([test -z "$with_stock_plugindir"],
    [AS_IF([test -z "$sycl_slurm_libdir"],
       [sycl_slurm_libdir=`$CC $LDFLAGS -print-file-name=libslurm.so | xargs dirname`])
     with_stock_plugindir=$sycl_slurm_libdir/slurm-wlm
     test -d "$with_stock_plugindir" || with_stock_plugindir=$sycl_slurm_libdir/slurm])
  AS_IF([test ! -f "$with_stock_plugindir/select_cons_tres.so"],
    [SYCL_LACKS([Slurm's select_cons_tres.so (or give --with-stock-plugindir=DIR)], [slurm-wlm-basic-plugins], [slurm])])
  SYCL_REPORT_MISSING
  AC_SUBST([STOCK_PLUGINDIR], [`cd "$with_stock_plugindir" && pwd -P`])
  AC_MSG_RESULT([$STOCK_PLUGINDIR])
  AM_CONDITIONAL([HAVE_SELECT_CONS_RES], [test -f "$STOCK_PLUGINDIR/select_cons_res.so"])
])

AC_DEFUN([SYCL_SLURM], [
  SYCL_SLURM_PREFIX
  SYCL_SLURM_VERSION
  SYCL_SLURM_SOURCE
  SYCL_SLURM_PLUGINS
])
