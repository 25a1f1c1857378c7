pkglibexec_SCRIPTS = etc/health-check
CLEANFILES += etc/health-check

etc/health-check: etc/health-check.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed 's|@bindir[@]|$(bindir)|g' $(srcdir)/etc/health-check.in >$@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/sycl-gres

dist_doc_DATA = NEWS

examplesdir = $(docdir)/examples
examples_DATA = etc/examples/plugstack.conf etc/examples/slurm.conf
CLEANFILES += $(examples_DATA)

# The packages print the notice too.
noinst_DATA = etc/install-notice
CLEANFILES += $(noinst_DATA)
install-data-hook: etc/install-notice
	@test -n '$(DESTDIR)' || cat etc/install-notice

# PluginDir replaces Slurm's default, so it must name Slurm's own directory too.
fill_in_paths = $(MKDIR_P) etc/examples && path='$(wrapperdir):$(slurmplugindir)' && \
	{ test '$(slurmplugindir)' = '$(STOCK_PLUGINDIR)' || path=$$path:'$(STOCK_PLUGINDIR)'; } && \
	sed -e "s|@plugin_path[@]|$$path|g" -e 's|@slurmplugindir[@]|$(slurmplugindir)|g' \
	-e 's|@docdir[@]|$(docdir)|g' -e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g' $(srcdir)/$@.in >$@

etc/examples/plugstack.conf: etc/examples/plugstack.conf.in Makefile
	$(AM_V_GEN)$(fill_in_paths)

etc/examples/slurm.conf: etc/examples/slurm.conf.in Makefile
	$(AM_V_GEN)$(fill_in_paths)

etc/install-notice: etc/install-notice.in Makefile
	$(AM_V_GEN)$(fill_in_paths)

EXTRA_DIST += \
	bootstrap \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/postinst \
	debian/rules \
	debian/source/format \
	etc/examples/plugstack.conf.in \
	etc/examples/slurm.conf.in \
	etc/health-check.in \
	etc/install-notice.in \
	slurm-sycl.spec
