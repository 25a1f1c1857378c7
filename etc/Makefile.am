pkglibexec_SCRIPTS = etc/health-check
CLEANFILES += etc/health-check

etc/health-check: etc/health-check.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed 's|@bindir[@]|$(bindir)|g' $(srcdir)/etc/health-check.in >$@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/sycl-gres

examplesdir = $(docdir)/examples
examples_DATA = etc/examples/plugstack.conf etc/examples/slurm.conf
CLEANFILES += $(examples_DATA)

write_example = $(MKDIR_P) etc/examples && sed -e 's|@slurmplugindir[@]|$(slurmplugindir)|g' \
	-e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g' $(srcdir)/$@.in >$@

etc/examples/plugstack.conf: etc/examples/plugstack.conf.in Makefile
	$(AM_V_GEN)$(write_example)

etc/examples/slurm.conf: etc/examples/slurm.conf.in Makefile
	$(AM_V_GEN)$(write_example)

EXTRA_DIST += \
	bootstrap \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/rules \
	debian/source/format \
	etc/examples/plugstack.conf.in \
	etc/examples/slurm.conf.in \
	etc/health-check.in \
	slurm-sycl.spec
