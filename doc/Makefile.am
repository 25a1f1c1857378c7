# Every guide is distributed and installed, whoever lists it.
.PHONY: dist-guides install-guides uninstall-guides

dist-hook: dist-guides
dist-guides:
	$(MKDIR_P) $(distdir)/doc
	cp -pf $(srcdir)/doc/*.md $(distdir)/doc

install-data-local: install-guides
install-guides:
	$(MKDIR_P) $(DESTDIR)$(docdir)
	$(INSTALL_DATA) $(srcdir)/doc/*.md $(DESTDIR)$(docdir)

uninstall-local: uninstall-guides
uninstall-guides:
	for guide in $(srcdir)/doc/*.md; do rm -f $(DESTDIR)$(docdir)/$${guide##*/}; done
