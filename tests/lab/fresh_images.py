#!/usr/bin/env python3
"""More images of real programs, from Debian's packages, for the cases in fresh/failing.yaml.

    ./fresh_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./fresh_images.py push   push public.test/real/NAME:1
"""

from real_images import PATH, SCRIPT, Image, Tree, entrypoint, main

HTTPD: Tree = {
    "usr/local/apache2/bin/httpd": "<-usr/sbin/apache2", "usr/local/apache2/modules": "->/usr/lib/apache2/modules",
    "usr/local/apache2/logs": (0, 0o755), "usr/local/apache2/conf/extra": (0, 0o755),
    "usr/local/apache2/htdocs/index.html": "<p>up</p>\n",
    "usr/local/bin/httpd-foreground": '#!/bin/sh\nset -e\nrm -f /usr/local/apache2/logs/httpd.pid\n'
                                      'exec httpd -f /usr/local/apache2/conf/httpd.conf -DFOREGROUND "$@"\n',
    "usr/local/apache2/conf/httpd.conf": """ServerRoot /usr/local/apache2
ServerName localhost
Listen 80
LoadModule mpm_event_module modules/mod_mpm_event.so
LoadModule authz_core_module modules/mod_authz_core.so
LoadModule dir_module modules/mod_dir.so
User www-data
Group www-data
PidFile logs/httpd.pid
ErrorLog /proc/self/fd/2
DocumentRoot /usr/local/apache2/htdocs
DirectoryIndex index.html
IncludeOptional conf/extra/*.conf
"""}
LIGHTTPD: Tree = {
    "var/www/html/index.html": "<p>up</p>\n", "var/log/lighttpd": (100, 0o750),
    "etc/lighttpd/lighttpd.conf": 'server.document-root = "/var/www/html"\nserver.port = 80\nserver.username = "lighttpd"\n'
                                  'server.groupname = "lighttpd"\nindex-file.names = ("index.html")\n'}
PGBOUNCER = """#!/bin/sh
set -e
CONFIG=/etc/pgbouncer/pgbouncer.ini
if [ ! -f "$CONFIG" ]; then
  cat >"$CONFIG" <<END
[databases]
* = host=${DB_HOST:?DB_HOST is required} port=${DB_PORT:-5432}
[pgbouncer]
listen_addr = ${LISTEN_ADDR:-0.0.0.0}
listen_port = ${LISTEN_PORT:-5432}
unix_socket_dir =
auth_type = ${AUTH_TYPE:-md5}
pool_mode = ${POOL_MODE:-session}
END
fi
exec "$@"
"""
UNBOUND: Tree = {
    "var/lib/unbound": (101, 0o755),
    "unbound.sh": "#!/bin/bash\nset -e\nmkdir -p /var/lib/unbound/zones\nchown -R unbound:unbound /var/lib/unbound\n"
                  "exec /usr/sbin/unbound -d -c /etc/unbound/unbound.conf\n",
    "etc/unbound/unbound.conf": 'server:\n  interface: 0.0.0.0\n  username: unbound\n  chroot: ""\n  directory: /var/lib/unbound\n'
                                '  pidfile: ""\n  use-syslog: no\n  local-zone: "." static\n'}
PHP: Tree = entrypoint("php") | {
    "usr/local/bin/php": "<-usr/bin/php8.2", "var/www/html/public/index.php": "<?php\necho 'up';\n",
    "var/www/html/vendor/autoload.php": "<?php\n", "var/www/html/storage": (33, 0o755),
    "var/www/html/artisan": "#!/usr/bin/env php\n<?php\nrequire __DIR__ . '/vendor/autoload.php';\n"
                            "while (($argv[1] ?? '') === 'queue:work') sleep(3);\n"}
NATS: Tree = {"etc/nats/nats-server.conf": "port: 4222\nmonitor_port: 8222\n"}
BLACKBOX: Tree = {"usr/bin/blackbox_exporter": "<-usr/bin/prometheus-blackbox-exporter",
                  "etc/blackbox_exporter/config.yml": "modules: {http_2xx: {prober: http}}\n"}
IMAGES = {
    "httpd": Image("debian", "apache2-bin libgcc-s1", HTTPD, "www-data:33", Env=[f"{PATH}:/usr/local/apache2/bin"],
                   WorkingDir="/usr/local/apache2", Cmd=["httpd-foreground"], ExposedPorts={"80/tcp": {}}),
    "lighttpd": Image("busybox", "lighttpd", LIGHTTPD, "lighttpd:100", Cmd=["lighttpd", "-D", "-f", "/etc/lighttpd/lighttpd.conf"],
                      ExposedPorts={"80/tcp": {}}),
    "lighttpd-slim": Image("distroless", "lighttpd", LIGHTTPD, "lighttpd:100", without="libpcre2",
                           Entrypoint=["/usr/sbin/lighttpd", "-D", "-f", "/etc/lighttpd/lighttpd.conf"]),
    "pgbouncer": Image("busybox", "pgbouncer", {"entrypoint.sh": PGBOUNCER, "etc/pgbouncer": (70, 0o755)}, "postgres:70", User="postgres",
                       Entrypoint=["/entrypoint.sh"], Cmd=["pgbouncer", "/etc/pgbouncer/pgbouncer.ini"], ExposedPorts={"5432/tcp": {}}),
    "nats": Image("busybox", "nats-server", entrypoint("nats-server") | NATS, Entrypoint=SCRIPT,
                  Cmd=["nats-server", "--config", "/etc/nats/nats-server.conf"], ExposedPorts={"4222/tcp": {}, "8222/tcp": {}}),
    "nats-scratch": Image("scratch", "nats-server", NATS | {"nats-server": "<-usr/sbin/nats-server"}, without=".",
                          Entrypoint=["/nats-server"], Cmd=["--config", "/etc/nats/nats-server.conf"]),
    "blackbox-exporter": Image("busybox", "prometheus-blackbox-exporter", BLACKBOX, Entrypoint=["/bin/blackbox_exporter"],
                               Cmd=["--config.file=/etc/blackbox_exporter/config.yml"], ExposedPorts={"9115/tcp": {}}),
    "unbound": Image("debian", "unbound", UNBOUND, "unbound:101", Cmd=["/unbound.sh"], ExposedPorts={"53/tcp": {}, "53/udp": {}}),
    "tinyproxy": Image("busybox", "tinyproxy-bin", {
        "etc/tinyproxy/tinyproxy.conf": "User tinyproxy\nGroup tinyproxy\nPort 8888\nTimeout 600\n"},
        "tinyproxy:100", Cmd=["tinyproxy", "-d"], ExposedPorts={"8888/tcp": {}}),
    "php": Image("debian", "php8.2-cli tzdata", PHP, "www-data:33", WorkingDir="/var/www/html", Entrypoint=SCRIPT,
                 Cmd=["php", "-S", "0.0.0.0:8000", "-t", "public"], ExposedPorts={"8000/tcp": {}})}

if __name__ == "__main__":
    main(IMAGES)
