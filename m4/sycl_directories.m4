# Neither libtool nor plugstack.conf can take a space in a directory's name, and a few of our directories
# are written into C strings and scripts.
AC_DEFUN([SYCL_DIRECTORIES], [
  AC_ARG_WITH([slurm-plugindir],
    [AS_HELP_STRING([--with-slurm-plugindir=DIR], [install the plugins in DIR @<:@LIBDIR/slurm@:>@])],
    [slurmplugindir=$withval], [slurmplugindir='${libdir}/slurm'])
  AC_SUBST([slurmplugindir])
  AC_SUBST([wrapperdir], ['${slurmplugindir}/sycl'])
  for sycl_dir in "$prefix" "$exec_prefix" "$bindir" "$libdir" "$libexecdir" "$slurmplugindir"; do
    AS_CASE([$sycl_dir], [*[[\ \"\'\\\|\&\;\#:]]*],
      [AC_MSG_ERROR([cannot install in "$sycl_dir": its name holds a space or a character that is special to the shell or to Slurm])])
  done
  AS_CASE([$slurmplugindir], [/*|'${libdir}'*], [],
    [AC_MSG_ERROR([--with-slurm-plugindir needs an absolute path, not "$slurmplugindir"])])
])
