#!/usr/bin/env python3
"""Images of eight more real programs, from Debian's packages, for the cases in fresh/late.yaml.

    ./late_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./late_images.py push   push public.test/real/NAME:1
"""
import sys

from real_images import NET_BIND_SERVICE, NET_RAW, SCRIPT, Image, Tree, entrypoint, main, push_with_capabilities, step_down

INSTALL_DB = """if [ "$1" = mariadbd ] && [ ! -d /var/lib/mysql/mysql ]; then
  if [ -z "$MARIADB_ROOT_PASSWORD" ] && [ -z "$MARIADB_ALLOW_EMPTY_ROOT_PASSWORD" ]; then
    echo "a new database needs MARIADB_ROOT_PASSWORD or MARIADB_ALLOW_EMPTY_ROOT_PASSWORD" >&2
    exit 1
  fi
  mariadb-install-db --skip-test-db --skip-name-resolve --auth-root-authentication-method=normal >/dev/null
  if [ -n "$MARIADB_ROOT_PASSWORD" ]; then
    mariadbd --bootstrap <<SQL
FLUSH PRIVILEGES;
SET PASSWORD FOR root@localhost = PASSWORD('$MARIADB_ROOT_PASSWORD');
SQL
  fi
fi
"""
MARIADB: Tree = entrypoint("mariadbd", step_down("mariadbd", "mysql", "/var/lib/mysql /run/mysqld") + INSTALL_DB) | {
    "var/lib/mysql": (999, 0o755), "run/mysqld": (999, 0o1777), "etc/mysql/conf.d": (0, 0o755), "usr/bin/awk": "->mawk",
    "etc/mysql/my.cnf": "[mariadbd]\ndatadir = /var/lib/mysql\nsocket = /run/mysqld/mysqld.sock\npid-file = /run/mysqld/mysqld.pid\n"
                        "skip-name-resolve\ninnodb_log_file_size = 8M\ninnodb_use_native_aio = 0\n\n!includedir /etc/mysql/conf.d/\n"}
NAMED: Tree = {
    "var/cache/bind": (53, 0o775), "var/lib/bind": (53, 0o775), "run/named": (53, 0o775),
    "etc/bind/named.conf": 'options {\n  directory "/var/cache/bind";\n  recursion no;\n  notify no;\n  dnssec-validation no;\n};\n'
                           "controls { };\n"}
WEBHOOK: Tree = {"usr/local/bin/webhook": "<-usr/bin/webhook", "etc/webhook": (0, 0o755)}
VICTORIA: Tree = {"victoria-metrics-prod": "<-usr/bin/victoria-metrics"}
BEANSTALKD: Tree = {
    "var/lib/beanstalkd": (100, 0o755), "usr/sbin/sysctl": "->/usr/bin/busybox",
    "entrypoint.sh": '#!/bin/sh\nset -e\nexec beanstalkd -l 0.0.0.0 -p "${BEANSTALKD_PORT:-11300}" "$@"\n'}
GOBGPD: Tree = {"etc/gobgp/gobgpd.toml": '[global.config]\nas = 64512\nrouter-id = "192.0.2.1"\n'}
PERL: Tree = {
    "usr/local/bin/perl": "->/usr/bin/perl",
    "opt/links/lib/Links/Reply.pm": 'package Links::Reply;\nsub up { "HTTP/1.0 200 OK\\r\\n\\r\\nup" }\n1;\n',
    "opt/links/bin/migrate.pl": '#!/usr/bin/env perl\nprint "migrated\\n";\n',
    "opt/links/bin/server.pl": r"""#!/usr/bin/env perl
use strict;
use lib "/opt/links/lib";
use IO::Socket::INET;
use Links::Reply;
$SIG{PIPE} = "IGNORE";
my $server = IO::Socket::INET->new(LocalPort => 5000, Listen => 16, ReuseAddr => 1) or die "listen: $!";
while (my $client = $server->accept) {
  while (<$client>) { last if /^\r?$/ }
  print $client Links::Reply::up();
}
"""}
SUPERVISOR: Tree = {
    "var/log/supervisor": (0, 0o755), "srv/site/index.html": "<p>up</p>\n",
    "etc/supervisor/supervisord.conf": "[supervisord]\nlogfile=/var/log/supervisor/supervisord.log\npidfile=/var/run/supervisord.pid\n"
                                       "childlogdir=/var/log/supervisor\n\n[include]\nfiles = /etc/supervisor/conf.d/*.conf\n",
    "etc/supervisor/conf.d/site.conf": "[program:site]\ncommand=python3 -m http.server 8000\ndirectory=/srv/site\nuser=www-data\n"}
PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-pkg-resources"
IMAGES = {
    "mariadb": Image("debian", "mariadb-server-core mariadb-client-core mawk", MARIADB, "mysql:999", Entrypoint=SCRIPT, Cmd=["mariadbd"],
                     Volumes={"/var/lib/mysql": {}}, ExposedPorts={"3306/tcp": {}}),
    "bind9": Image("debian", "bind9 bind9-libs libgcc-s1", NAMED, "bind:53", Entrypoint=["/usr/sbin/named", "-u", "bind"],
                   Cmd=["-g", "-c", "/etc/bind/named.conf"], Volumes={"/var/cache/bind": {}, "/var/lib/bind": {}},
                   ExposedPorts={"53/tcp": {}, "53/udp": {}, "953/tcp": {}}),
    "webhook": Image("busybox", "webhook", WEBHOOK, WorkingDir="/etc/webhook", Entrypoint=["/usr/local/bin/webhook"],
                     Volumes={"/etc/webhook": {}}, ExposedPorts={"9000/tcp": {}}),
    "webhook-nonroot": Image("distroless", "webhook", WEBHOOK, User="webhook:webhook", Entrypoint=["/usr/local/bin/webhook"],
                             ExposedPorts={"9000/tcp": {}}),
    "victoria-metrics": Image("busybox", "victoria-metrics", VICTORIA, Entrypoint=["/victoria-metrics-prod"],
                              ExposedPorts={"8428/tcp": {}}),
    "beanstalkd": Image("busybox", "beanstalkd", BEANSTALKD, "beanstalk:100", User="beanstalk", Entrypoint=["/entrypoint.sh"],
                        ExposedPorts={"11300/tcp": {}}),
    "beanstalkd-slim": Image("busybox", "beanstalkd", BEANSTALKD, "beanstalk:100", without="libgcrypt", User="beanstalk",
                             Entrypoint=["/entrypoint.sh"], ExposedPorts={"11300/tcp": {}}),
    "gobgpd": Image("busybox", "gobgpd", GOBGPD, Cmd=["gobgpd", "-f", "/etc/gobgp/gobgpd.toml"],
                    ExposedPorts={"179/tcp": {}, "50051/tcp": {}}),
    "gobgpd-scratch": Image("scratch", "gobgpd", GOBGPD, without=".", Entrypoint=["/usr/bin/gobgpd"], Cmd=["-f", "/etc/gobgp/gobgpd.toml"]),
    "perl": Image("debian", "perl-base", PERL, "app:1000", User="app", WorkingDir="/opt/links", Cmd=["perl", "bin/server.pl"],
                  ExposedPorts={"5000/tcp": {}}),
    "supervisor": Image("debian", f"supervisor {PYTHON}", SUPERVISOR, "www-data:33", ExposedPorts={"8000/tcp": {}},
                        Cmd=["/usr/bin/supervisord", "-n", "-c", "/etc/supervisor/supervisord.conf"])}


if __name__ == "__main__":
    main(IMAGES)
    if sys.argv[1] == "push":
        gobgpd = IMAGES["gobgpd"]
        as_user = Image(gobgpd.base, gobgpd.packages, gobgpd.tree, "gobgp:179", gobgpd.without, **gobgpd.config)
        push_with_capabilities("gobgpd-setcap", as_user, "usr/bin/gobgpd", NET_BIND_SERVICE | NET_RAW)
