# A wrapper is installed under the file name of the plugin that it wraps, in a directory of its own.
# It is built under another, its soname, or the loader would take it for the plugin that it wraps.
wrapped_plugins = cons_tres linear
noinst_LTLIBRARIES += libsycl_select_cons_tres.la libsycl_select_linear.la
if HAVE_SELECT_CONS_RES
wrapped_plugins += cons_res
noinst_LTLIBRARIES += libsycl_select_cons_res.la
endif

.PHONY: install-wrappers uninstall-wrappers
install-exec-local: install-wrappers
uninstall-local: uninstall-wrappers
install-wrappers: $(noinst_LTLIBRARIES)
	$(MKDIR_P) '$(DESTDIR)$(wrapperdir)'
	for name in $(wrapped_plugins); do \
		$(INSTALL_PROGRAM) .libs/libsycl_select_$$name.so '$(DESTDIR)$(wrapperdir)'/select_$$name.so || exit; \
	done
uninstall-wrappers:
	for name in $(wrapped_plugins); do rm -f '$(DESTDIR)$(wrapperdir)'/select_$$name.so; done

select_sources = \
	plugin/select/components.c \
	plugin/select/limits.c \
	plugin/select/ranks.c \
	plugin/select/select_sycl.c \
	plugin/select/selection.c \
	plugin/select/selection.h \
	plugin/select/stages.h \
	plugin/select/stock.h
# Libtool would move --no-as-needed away from the file that it is for, but not -no-as-needed.
select_link = $(archives_link) -rpath $(wrapperdir) -Wl,-rpath,$(STOCK_PLUGINDIR) -ldl

libsycl_select_cons_tres_la_SOURCES = $(select_sources)
libsycl_select_cons_tres_la_CPPFLAGS = $(AM_CPPFLAGS) -DSTOCK_NAME='"cons_tres"'
libsycl_select_cons_tres_la_LDFLAGS = $(select_link) \
	-Wl,--push-state,-no-as-needed,$(STOCK_PLUGINDIR)/select_cons_tres.so,--pop-state
EXTRA_libsycl_select_cons_tres_la_DEPENDENCIES = $(plugin_archives)

libsycl_select_linear_la_SOURCES = $(select_sources)
libsycl_select_linear_la_CPPFLAGS = $(AM_CPPFLAGS) -DSTOCK_NAME='"linear"'
libsycl_select_linear_la_LDFLAGS = $(select_link) \
	-Wl,--push-state,-no-as-needed,$(STOCK_PLUGINDIR)/select_linear.so,--pop-state
EXTRA_libsycl_select_linear_la_DEPENDENCIES = $(plugin_archives)

libsycl_select_cons_res_la_SOURCES = $(select_sources)
libsycl_select_cons_res_la_CPPFLAGS = $(AM_CPPFLAGS) -DSTOCK_NAME='"cons_res"'
libsycl_select_cons_res_la_LDFLAGS = $(select_link) \
	-Wl,--push-state,-no-as-needed,$(STOCK_PLUGINDIR)/select_cons_res.so,--pop-state
EXTRA_libsycl_select_cons_res_la_DEPENDENCIES = $(plugin_archives)
