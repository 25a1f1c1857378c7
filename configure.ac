AC_PREREQ([2.69])
AC_INIT([slurm-sycl], [1.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_SRCDIR([include/sycldev.h])
AC_CONFIG_HEADERS([config.h])
# The makefiles need GNU make.
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
# This names the tarball. Makefile.am sets git_version, so that it follows each commit.
AC_SUBST([VERSION], ['$(git_version)'])

SYCL_DIRECTORIES
SYCL_TOOLS
AC_PROG_CC
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([disable-static])

SYCL_DEPENDENCIES
SYCL_SLURM

AC_CONFIG_FILES([Makefile sycldev.pc])
AC_OUTPUT
