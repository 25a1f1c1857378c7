# Every guide is installed, without being listed.
.PHONY: install-guides uninstall-guides

install-data-local: install-guides
install-guides:
	$(MKDIR_P) $(DESTDIR)$(docdir)
	$(INSTALL_DATA) $(srcdir)/doc/*.md $(DESTDIR)$(docdir)

uninstall-local: uninstall-guides
uninstall-guides:
	for guide in $(srcdir)/doc/*.md; do rm -f $(DESTDIR)$(docdir)/$${guide##*/}; done
