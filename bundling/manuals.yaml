# Real documents that Debian 12 ships, each under its own licence. The questions over them are in asked/typed/NAME.jsonl.
# `files` are patterns inside the package, below usr/share/.
train:
  desktop-files: {gnome-user-docs=43.0-2: ["help/C/gnome-help/files*.page", "help/C/gnome-help/backup*.page", "help/C/gnome-help/nautilus*.page", "help/C/gnome-help/print*.page", "help/C/gnome-help/user-*.page", "help/C/gnome-help/privacy*.page"]}
  desktop-devices: {gnome-user-docs=43.0-2: ["help/C/gnome-help/net*.page", "help/C/gnome-help/power*.page", "help/C/gnome-help/bluetooth*.page", "help/C/gnome-help/sound*.page", "help/C/gnome-help/mouse*.page"]}
  evolution: {evolution-common=3.46.4-2+deb12u1: ["help/C/evolution/mail-[a-r]*.page", "help/C/evolution/calendar*.page", "help/C/evolution/contacts*.page"]}
  libreoffice-calc: {"libreoffice-help-en-us=4:7.4.7-1+deb12u14": ["libreoffice/help/en-US/text/scalc/guide/[a-l]*.html"]}
  shotwell: {shotwell-common=0.30.17-1: ["help/C/shotwell/*.page"], simple-scan=42.5-2: ["help/C/simple-scan/*.page"]}
  sylpheed: {sylpheed-doc=20140827-3: ["doc/sylpheed-doc/faq/en/*-*.html", "doc/sylpheed-doc/manual/en/sylpheed-?.html"]}
  zim: {zim=0.75.1-1: ["zim/manual/Help/*.txt", "zim/manual/FAQ.txt"]}
  tryton: {tryton-client-doc=6.0.26-1+deb12u1: ["doc/tryton-client/html/usage.html"], tryton-modules-account=6.0.15-1: ["doc/tryton-modules-account/html/usage/*.html", "doc/tryton-modules-account/html/design/*.html"], tryton-modules-sale=6.0.10-1: ["doc/tryton-modules-sale/html/usage/*.html", "doc/tryton-modules-sale/html/design.html"], tryton-modules-stock=6.0.18-1: ["doc/tryton-modules-stock/html/usage/*.html"]}
  debian-constitution: {doc-debian=11.3+nmu1: ["doc/debian/constitution.txt.gz", "doc/debian/social-contract.txt.gz", "doc/debian/bug-reporting.txt.gz", "doc/debian/bug-maint-info.txt.gz", "doc/debian/mailing-lists.txt.gz"]}
  debian-faq: {debian-faq=11.1: ["doc/debian/FAQ/basic-defs.en.html", "doc/debian/FAQ/choosing.en.html", "doc/debian/FAQ/getting-debian.en.html", "doc/debian/FAQ/support.en.html", "doc/debian/FAQ/uptodate.en.html", "doc/debian/FAQ/customizing.en.html", "doc/debian/FAQ/contributing.en.html", "doc/debian/FAQ/redistributing.en.html", "doc/debian/FAQ/software.en.html"]}
  debian-history: {debian-history=2.28: ["doc/debian-history/docs/intro.en.html", "doc/debian-history/docs/leaders.en.html", "doc/debian-history/docs/releases.en.html", "doc/debian-history/docs/detailed.en.html", "doc/debian-history/docs/manifesto.en.html"]}
  debian-install: {installation-guide-amd64=20230508+deb12u1: ["doc/installation-guide-amd64/en/ch0[2-478]*.html"]}
  scipy-community: {python-scipy-doc=1.10.1-2: ["doc/python-scipy-doc/html/dev/conduct/*.html", "doc/python-scipy-doc/html/dev/governance.html", "doc/python-scipy-doc/html/dev/hacking.html", "doc/python-scipy-doc/html/dev/core-dev/index.html", "doc/python-scipy-doc/html/dev/contributor/reviewing_prs.html"]}
  licences: {base-files=12.4+deb12u15: ["common-licenses/GPL-3", "common-licenses/Apache-2.0", "common-licenses/MPL-2.0", "common-licenses/GFDL-1.3"]}
  us-constitution: {miscfiles=1.5+dfsg-4: ["state/us-constitution.gz", "state/us-declaration.gz"]}
  tuxpaint: {"tuxpaint-data=1:0.9.28-sdl2-1": ["doc/tuxpaint-data/en/html/README.html", "doc/tuxpaint-data/en/html/FAQ.html", "doc/tuxpaint-data/en/html/OPTIONS.html"]}
  ups: {nut-doc=2.8.0-7: ["doc/nut-doc/html/FAQ.html", "doc/nut-doc/html/user-manual/ar01s0[26-9].html"]}
  certbot: {python-certbot-doc=2.1.0-4: ["doc/python3-certbot/html/_sources/using.rst.txt", "doc/python3-certbot/html/_sources/install.rst.txt", "doc/python3-certbot/html/_sources/what.rst.txt", "doc/python3-certbot/html/_sources/compatibility.rst.txt"]}
  beets: {beets-doc=1.6.0-4+deb12u1: ["doc/beets/html/_sources/guides/*.txt", "doc/beets/html/_sources/faq.rst.txt", "doc/beets/html/_sources/reference/cli.rst.txt", "doc/beets/html/_sources/reference/query.rst.txt", "doc/beets/html/_sources/reference/config.rst.txt"]}
  pytest: {python-pytest-doc=7.2.1-2: ["doc/python-pytest-doc/html/_sources/how-to/[cpstu]*.txt", "doc/python-pytest-doc/html/_sources/getting-started.rst.txt", "doc/python-pytest-doc/html/_sources/backwards-compatibility.rst.txt", "doc/python-pytest-doc/html/_sources/contact.rst.txt"]}
  celery: {python-celery-doc=5.2.6-5: ["doc/python-celery-doc/html/faq.html", "doc/python-celery-doc/html/userguide/periodic-tasks.html", "doc/python-celery-doc/html/userguide/calling.html", "doc/python-celery-doc/html/userguide/security.html", "doc/python-celery-doc/html/getting-started/first-steps-with-celery.html", "doc/python-celery-doc/html/getting-started/resources.html"]}
  curl: {libcurl4-doc=7.88.1-10+deb12u15: ["doc/libcurl4/GOVERNANCE.md*", "doc/libcurl4/SECURITY-PROCESS.md*", "doc/libcurl4/BUG-BOUNTY.md*", "doc/libcurl4/BUGS.md*", "doc/libcurl4/CONTRIBUTE.md*", "doc/libcurl4/CODE_OF_CONDUCT.md*", "doc/libcurl4/RELEASE-PROCEDURE.md*", "doc/libcurl4/HELP-US.md*", "doc/libcurl4/MANUAL.md*", "doc/libcurl4/HISTORY.md*"]}
  sqlite: {sqlite3-doc=3.40.1-2+deb12u2: ["doc/sqlite3/faq.html", "doc/sqlite3/whentouse.html", "doc/sqlite3/howtocorrupt.html", "doc/sqlite3/limits.html", "doc/sqlite3/copyright.html", "doc/sqlite3/prosupport.html", "doc/sqlite3/lts.html", "doc/sqlite3/quirks.html"]}
  gnucash: {gnucash-docs=4.13-1: ["doc/gnucash-docs/gnucash-guide-en/basics-*.html", "doc/gnucash-docs/gnucash-guide-en/bus_[aps]*.html", "doc/gnucash-docs/gnucash-guide-en/budget*.html", "doc/gnucash-docs/gnucash-guide-en/c[bc]*[1].html", "doc/gnucash-docs/gnucash-guide-en/chapter_txns.html", "doc/gnucash-docs/gnucash-guide-en/*_concepts1.html"]}
  gimp: {gimp-help-en=2.10.34-2: ["gimp/2.0/help/en/gimp-concepts-[bdgmpu]*.html", "gimp/2.0/help/en/gimp-stuck*.html", "gimp/2.0/help/en/gimp-tutorial-quickie*.html", "gimp/2.0/help/en/gimp-using-[fps]*.html", "gimp/2.0/help/en/gimp-imaging-photos.html", "gimp/2.0/help/en/gimp-images-out.html", "gimp/2.0/help/en/gimp-image-[ct]*.html"]}
  freedombox: {freedombox-doc-en=23.6.2+deb12u2: ["freedombox/manual/en/[FGIQSUW]*.html", "freedombox/manual/en/Backups*.html", "freedombox/manual/en/Dy*.html", "freedombox/manual/en/Networks*.html", "freedombox/manual/en/Radicale*.html"]}
  wireshark: {wireshark-doc=4.0.17-0+deb12u3: ["doc/wireshark/wsug_html_chunked/ChCap*.html", "doc/wireshark/wsug_html_chunked/ChIO*.html", "doc/wireshark/wsug_html_chunked/ChIntro*.html", "doc/wireshark/wsug_html_chunked/ChWork*.html", "doc/wireshark/wsug_html_chunked/ChAdvTime*.html"]}
  django-community: {"python-django-doc=3:3.2.25-0+deb12u8": ["doc/python-django-doc/html/faq/[acghmtu]*.html", "doc/python-django-doc/html/internals/[mors]*.html", "doc/python-django-doc/html/internals/contributing/[bcnt]*.html", "doc/python-django-doc/html/misc/api-stability.html"]}
  debian-edu: {debian-edu-doc-en=2.12.23~deb12u1: ["doc/debian-edu-doc-en/debian-edu-bookworm-manual.html"]}
  desktop-apps: {geary=43.0-1+b1: ["help/C/geary/[a-hl-z]*.page"], gnome-boxes=43.2-1: ["help/C/gnome-boxes/[a-hl-z]*.page"], gedit-common=44.2-1: ["help/C/gedit/gedit*.page"], seahorse=43.0-1: ["help/C/seahorse/[kps]*.page"]}
  orca: {orca=43.1-1: ["help/C/orca/*.page"]}
  cups: {cups-server-common=2.4.2-3+deb12u11: ["cups/doc-root/help/a[cd]*.html", "cups/doc-root/help/[efkno]*.html", "cups/doc-root/help/policies.html", "cups/doc-root/help/s[eh]*.html", "cups/doc-root/help/man-cupsd.conf.html", "cups/doc-root/help/man-lp*.html"]}
  privoxy: {privoxy=3.0.34-1: ["doc/privoxy/faq/[cgimt]*.html", "doc/privoxy/user-manual/startup.html", "doc/privoxy/user-manual/quickstart.html"]}
validation:
  debian-members: {developers-reference=12.18: ["developers-reference/_sources/new-maintainer.rst.txt", "developers-reference/_sources/developer-duties.rst.txt", "developers-reference/_sources/beyond-pkging.rst.txt", "developers-reference/_sources/resources.rst.txt"]}
  homebank: {homebank-data=5.6.2-1: ["doc/homebank-data/help/*-*.html"]}
  vdirsyncer: {vdirsyncer-doc=0.19.0-1: ["doc/vdirsyncer-doc/html/_sources/[ikpstw]*.rst.txt", "doc/vdirsyncer-doc/html/_sources/con*.rst.txt"], "khal-doc=1:0.10.5-1.1": ["doc/khal-doc/html/_sources/usage.rst.txt", "doc/khal-doc/html/_sources/faq.rst.txt"]}
test:
  libreoffice-writer: {"libreoffice-help-en-us=4:7.4.7-1+deb12u14": ["libreoffice/help/en-US/text/swriter/guide/[f-s]*.html"]}
  keepassxc: {keepassxc=2.7.4+dfsg.1-2: ["keepassxc/docs/KeePassXC_UserGuide.html"]}
  nextcloud: {nextcloud-desktop-doc=3.7.3-1+deb12u2: ["doc/nextcloud-desktop/html/_sources/[c-v]*.rst.txt", "doc/nextcloud-desktop/html/_sources/a*.rst.txt"]}
  mkdocs: {mkdocs-doc=1.4.2+dfsg-2: ["doc/mkdocs/html/user-guide/*.html", "doc/mkdocs/html/getting-started.html", "doc/mkdocs/html/about/contributing.html"]}
