# make install, uninstall and dist.
contrib = $(srcdir)/contrib
mandir = $(datadir)/man/man1
unitdir = $(prefix)/lib/systemd/system
# For programs that run perf by name: it is in no PATH unless it is put there.
perfdir = $(prefix)/libexec/perfsift
zshdir = $(datadir)/zsh/site-functions
commands = $(shell sed -n 's/^\t\.name = "\([^ ]*\)",$$/\1/p' $(srcdir)/cli/*.c)
manual = $(notdir $(wildcard $(srcdir)/docs/*.*))
fill_in = sed -e 's|@bindir@|$(bindir)|' -e 's|@libdir@|$(libdir)|' \
	-e 's|@includedir@|$(includedir)|' -e 's|@version@|$(version)|'

# The program prints its own man pages. For a cross build, set RUN to an emulator.
obj/man/%.1: perfsift
	$(call say,MAN) $(RUN) ./perfsift help --man $(patsubst perfsift-%,%,$(filter perfsift-%,$*)) >$@

# Each entry is MODE:SOURCE:DESTINATION.
pages = perfsift.1 $(commands:%=perfsift-%.1)
installed = 755:perfsift:$(bindir)/perfsift \
	644:libperfsift.so:$(libdir)/$(soname) \
	644:libperfsift.a:$(libdir)/libperfsift.a \
	644:obj/perfsift.pc:$(libdir)/pkgconfig/perfsift.pc \
	644:$(srcdir)/format/library/perfsift.h:$(includedir)/perfsift.h \
	644:obj/perfsift-filter@.service:$(unitdir)/perfsift-filter@.service \
	644:obj/perfsift-recorder.service:$(unitdir)/perfsift-recorder.service \
	755:$(contrib)/fleet-rows.sh:$(datadir)/perfsift/fleet-rows.sh \
	644:$(contrib)/fleet.sql:$(datadir)/perfsift/fleet.sql \
	644:$(contrib)/fleet-clickhouse.sql:$(datadir)/perfsift/fleet-clickhouse.sql \
	644:$(contrib)/completion/perfsift.bash:$(datadir)/bash-completion/completions/perfsift \
	644:$(contrib)/completion/perfsift.zsh:$(zshdir)/_perfsift \
	644:$(contrib)/completion/perfsift.fish:$(datadir)/fish/vendor_completions.d/perfsift.fish \
	644:$(srcdir)/README.md:$(datadir)/doc/perfsift/README.md \
	$(foreach page,$(manual),644:$(srcdir)/docs/$(page):$(datadir)/doc/perfsift/docs/$(page)) \
	$(foreach page,$(pages),644:obj/man/$(page):$(mandir)/$(page))
part = $(word $1,$(subst :, ,$2))

install: all $(pages:%=obj/man/%)
	@$(fill_in) $(srcdir)/format/library/perfsift.pc.in >obj/perfsift.pc
	@$(fill_in) $(contrib)/perfsift-filter@.service.in >obj/perfsift-filter@.service
	@$(fill_in) $(contrib)/perfsift-recorder.service.in >obj/perfsift-recorder.service
	@$(foreach entry,$(installed),install -D -m $(call part,1,$(entry)) $(call part,2,$(entry)) \
		'$(DESTDIR)$(call part,3,$(entry))' &&) ln -sf $(soname) '$(DESTDIR)$(libdir)/libperfsift.so'
	@mkdir -p '$(DESTDIR)$(perfdir)' && ln -sfr '$(DESTDIR)$(bindir)/perfsift' '$(DESTDIR)$(perfdir)/perf'
	@echo 'Installed in $(DESTDIR)$(prefix).'

uninstall:
	@rm -f '$(DESTDIR)$(libdir)/libperfsift.so' '$(DESTDIR)$(perfdir)/perf' \
		$(foreach entry,$(installed),'$(DESTDIR)$(call part,3,$(entry))')
	@rmdir '$(DESTDIR)$(datadir)/doc/perfsift/docs' '$(DESTDIR)$(datadir)/doc/perfsift' \
		'$(DESTDIR)$(datadir)/perfsift' '$(DESTDIR)$(perfdir)' 2>/dev/null || true

distributed = .ci .clang-format .clang-tidy .gitignore .shellcheckrc LICENSE Makefile.in README.md configure \
	eslint.config.mjs base bpf cli contrib docs filter format record replay report symbols tests

dist:
	@tar -C $(srcdir) --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's|^|perfsift-$(version)/|S' -czf perfsift-$(version).tar.gz $(distributed)
	@echo perfsift-$(version).tar.gz
