AC_DEFUN([SYCL_SLURM], [
  AC_CHECK_HEADER([slurm/spank.h], [],
    [AC_MSG_ERROR([Slurm's headers not found: install libslurm-dev (Debian, Ubuntu) or slurm-devel (RPM)])])
  AC_SUBST([SLURM_CFLAGS], [])
  AC_SUBST([SLURM_LIBS], [-lslurm])
  AC_ARG_WITH([slurm-plugindir],
    [AS_HELP_STRING([--with-slurm-plugindir=DIR], [install the plugins in DIR @<:@LIBDIR/slurm@:>@])],
    [slurmplugindir=$withval], [slurmplugindir='${libdir}/slurm'])
  AC_SUBST([slurmplugindir])
])
