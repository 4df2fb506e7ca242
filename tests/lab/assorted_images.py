#!/usr/bin/env python3
"""Images of eight more real programs, from Debian's packages, for the cases in fresh/assorted.yaml.

    ./assorted_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./assorted_images.py push   push public.test/real/NAME:1
"""
from real_images import PATH, SCRIPT, Image, Tree, entrypoint, main, step_down

# varnishd compiles its VCL as it starts, so its image holds a C compiler.
COMPILER = "gcc gcc-12 cpp-12 binutils binutils-x86-64-linux-gnu libc6-dev libgcc-12-dev libgcc-s1"
VARNISH: Tree = {
    "var/lib/varnish": (1000, 0o755), "etc/varnish/default.vcl": "vcl 4.1;\nbackend default none;\n",
    "usr/local/bin/docker-varnish-entrypoint": """#!/bin/sh
set -e
if [ $# = 0 ] || [ "${1#-}" != "$1" ]; then
  set -- varnishd -F -f /etc/varnish/default.vcl -a "http=:${VARNISH_HTTP_PORT:-80},HTTP" \\
    -a "proxy=:${VARNISH_PROXY_PORT:-8443},PROXY" -s "malloc,$VARNISH_SIZE" "$@"
fi
exec "$@"
"""}
EXPORTER: Tree = {"usr/bin/postgres_exporter": "<-usr/bin/prometheus-postgres-exporter"}
PGPOOL: Tree = {
    "opt/pgpool-II/bin/pgpool": "<-usr/sbin/pgpool", "opt/pgpool-II/etc": (70, 0o755), "run/pgpool": (70, 0o755),
    "opt/pgpool-II/share/pgpool.conf": "listen_addresses = '*'\nport = 9999\nbackend_hostname0 = '127.0.0.1'\n",
    "opt/pgpool-II/bin/entrypoint.sh": """#!/bin/bash
set -e
if [ -f /config/pgpool.conf ]; then
  cat /config/pgpool.conf >"$PGPOOL_INSTALL_DIR/etc/pgpool.conf"
else
  cat "$PGPOOL_INSTALL_DIR/share/pgpool.conf" >"$PGPOOL_INSTALL_DIR/etc/pgpool.conf"
fi
cat >>"$PGPOOL_INSTALL_DIR/etc/pgpool.conf" <<CONF
socket_dir = '/var/run/pgpool'
pcp_socket_dir = '/var/run/pgpool'
pid_file_name = '/var/run/pgpool/pgpool.pid'
logdir = '/var/run/pgpool'
CONF
touch "$PGPOOL_INSTALL_DIR/etc/pcp.conf"
exec "$@"
""", "opt/pgpool-II/bin/start.sh": """#!/bin/bash
exec "$PGPOOL_INSTALL_DIR/bin/pgpool" -n -f "$PGPOOL_INSTALL_DIR/etc/pgpool.conf" -F "$PGPOOL_INSTALL_DIR/etc/pcp.conf"
"""}
ZABBIX: Tree = entrypoint("/usr/sbin/zabbix_agentd") | {
    "var/lib/zabbix": (1997, 0o775), "var/lib/zabbix/enc": (1997, 0o775), "etc/zabbix/zabbix_agentd.d": (1997, 0o775),
    "etc/zabbix/zabbix_agentd.conf": "LogType=console\nPidFile=/tmp/zabbix_agentd.pid\nServer=127.0.0.1\n"
                                     "Include=/etc/zabbix/zabbix_agentd.d/*.conf\n"}
ICECAST: Tree = {
    "usr/bin/icecast": "<-usr/bin/icecast2", "var/log/icecast": (101, 0o755), "etc/mime.types": "text/css css\n",
    "usr/share/icecast2/web/status-json.xsl": "<-etc/icecast2/web/status-json.xsl",
    "etc/icecast.xml": """<icecast>
  <listen-socket><port>8000</port></listen-socket>
  <paths>
    <logdir>/var/log/icecast</logdir>
    <webroot>/usr/share/icecast2/web</webroot>
    <adminroot>/usr/share/icecast2/admin</adminroot>
  </paths>
  <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
</icecast>
"""}
RADICALE: Tree = entrypoint("radicale", step_down("radicale", "radicale", "/data")) | {
    "data": (2999, 0o770), "config/config": "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
CALENDARS = ("radicale python3-radicale python3-defusedxml python3-passlib python3-vobject python3-dateutil python3-six python3-tz "
             "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-pkg-resources tzdata gosu")
VSFTPD: Tree = {
    "srv/ftp": (0, 0o755), "run/vsftpd/empty": (0, 0o555),
    # No exec: as the first process, vsftpd crashes when it inherits an orphan.
    "usr/sbin/run-vsftpd.sh": "#!/bin/bash\n/usr/sbin/vsftpd /etc/vsftpd/vsftpd.conf 0>&1\n",
    "etc/vsftpd/vsftpd.conf": "listen=YES\nbackground=NO\nanonymous_enable=YES\nanon_root=/srv/ftp\nseccomp_sandbox=NO\n"}
FREERADIUS: Tree = {
    "run/freeradius": (101, 0o755), "var/log/freeradius": (101, 0o755), "etc/raddb": "->freeradius/3.0",
    "docker-entrypoint.sh": """#!/bin/sh
set -e
case "$1" in -*) set -- freeradius "$@" ;; esac
if [ "$1" = freeradius ] || [ "$1" = radiusd ]; then
  shift
  exec freeradius -f "$@"
fi
exec "$@"
""", "etc/freeradius/3.0/radiusd.conf": """name = freeradius
prefix = /usr
localstatedir = /var
sbindir = /usr/sbin
logdir = /var/log/freeradius
run_dir = /var/run/freeradius
libdir = /usr/lib/freeradius
pidfile = ${run_dir}/freeradius.pid
log {
  destination = stdout
}
security {
  user = freerad
  group = freerad
}
$INCLUDE clients.conf
modules {
  $INCLUDE mods-enabled/
}
$INCLUDE sites-enabled/
""", "etc/freeradius/3.0/clients.conf": "client localhost {\n  ipaddr = 127.0.0.1\n  secret = example\n}\n",
    "etc/freeradius/3.0/mods-enabled/pap": "pap {\n}\n",
    "etc/freeradius/3.0/sites-enabled/default": """server default {
  listen {
    type = auth
    ipaddr = *
    port = 1812
  }
  authorize {
    pap
  }
  authenticate {
    pap
  }
}
"""}
STREAM = ["icecast", "-c", "/etc/icecast.xml"]
IMAGES = {
    "varnish": Image("debian", f"varnish {COMPILER}", VARNISH, "varnish:1000", User="varnish", WorkingDir="/etc/varnish",
                     Entrypoint=["/usr/local/bin/docker-varnish-entrypoint"], Env=[PATH, "VARNISH_SIZE=100M"],
                     ExposedPorts={"80/tcp": {}, "8443/tcp": {}}),
    "postgres-exporter": Image("busybox", "prometheus-postgres-exporter", EXPORTER, User="nobody",
                               Entrypoint=["/bin/postgres_exporter"], ExposedPorts={"9187/tcp": {}}),
    "pgpool": Image("debian", "pgpool2", PGPOOL, "postgres:70", User="postgres", Env=[PATH, "PGPOOL_INSTALL_DIR=/opt/pgpool-II"],
                    Entrypoint=["/opt/pgpool-II/bin/entrypoint.sh"], Cmd=["/opt/pgpool-II/bin/start.sh"], ExposedPorts={"9999/tcp": {}}),
    "zabbix-agent": Image("debian", "zabbix-agent", ZABBIX, "zabbix:1997", User="1997", WorkingDir="/var/lib/zabbix", Entrypoint=SCRIPT,
                          Cmd=["/usr/sbin/zabbix_agentd", "--foreground", "-c", "/etc/zabbix/zabbix_agentd.conf"],
                          ExposedPorts={"10050/tcp": {}}),
    "icecast": Image("busybox", "icecast2", ICECAST, "icecast:101", User="icecast", Cmd=STREAM, ExposedPorts={"8000/tcp": {}}),
    "icecast-slim": Image("distroless", "icecast2", ICECAST, "icecast:101", without="libogg", User="101", Cmd=STREAM,
                          ExposedPorts={"8000/tcp": {}}),
    "radicale": Image("busybox", CALENDARS, RADICALE, "radicale:2999", Entrypoint=SCRIPT, Cmd=["radicale", "--config", "/config/config"],
                      Volumes={"/config": {}, "/data": {}}, ExposedPorts={"5232/tcp": {}}),
    "vsftpd": Image("debian", "vsftpd", VSFTPD, "ftp:14", Cmd=["/usr/sbin/run-vsftpd.sh"],
                    Volumes={"/srv/ftp": {}}, ExposedPorts={"20/tcp": {}, "21/tcp": {}}),
    "freeradius": Image("debian", "freeradius freeradius-common libfreeradius3 libssl3", FREERADIUS, "freerad:101",
                        Entrypoint=["/docker-entrypoint.sh"], Cmd=["freeradius"], ExposedPorts={"1812/udp": {}, "1813/udp": {}})}

if __name__ == "__main__":
    main(IMAGES)
