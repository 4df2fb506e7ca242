#!/usr/bin/env python3
"""Images of eight more real programs, from Debian's packages, for the cases in fresh/mixed.yaml.

    ./mixed_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./mixed_images.py push   push public.test/real/NAME:1
"""
from real_images import PATH, SCRIPT, Image, Tree, entrypoint, main

KNOT: Tree = {
    "config": (53, 0o755), "storage": (53, 0o755), "rundir": (53, 0o755), "run/knot": "->/rundir", "var/lib/knot": "->/storage",
    "config/knot.conf": "server:\n  rundir: /rundir\n  user: knot:knot\n  listen: 0.0.0.0@53\ndatabase:\n  storage: /storage\n"}
COTURN: Tree = {
    "var/lib/coturn": (65534, 0o755), "var/lib/turn": "->/var/lib/coturn", "etc/coturn": (0, 0o755),
    "usr/local/bin/docker-entrypoint.sh": '#!/bin/bash\nif [[ "$1" == -* ]]; then\n  set -- turnserver "$@"\nfi\nexec "$@"\n'}
SET_UP_LDAP = """if [ "$1" = slapd ]; then
  ulimit -n 1024
  cat >/run/slapd/slapd.conf <<CONF
include /etc/ldap/schema/core.schema
pidfile /run/slapd/slapd.pid
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
directory /var/lib/ldap
suffix "$LDAP_ROOT"
rootdn "cn=admin,$LDAP_ROOT"
rootpw "${LDAP_ADMIN_PASSWORD:?the directory needs a password}"
CONF
  set -- "$@" -f /run/slapd/slapd.conf -h "ldap://:${LDAP_PORT:-389}/"
  if [ "$(id -u)" = 0 ]; then
    chown -R openldap:openldap /var/lib/ldap /run/slapd
    set -- "$@" -u openldap -g openldap
  fi
fi
"""
OPENLDAP: Tree = entrypoint("slapd", SET_UP_LDAP) | {
    "etc/ldap/schema/core.schema": "<-etc/ldap/schema/core.schema", "var/lib/ldap": (911, 0o700), "run/slapd": (911, 0o755)}
EXPORTER: Tree = {"usr/bin/process-exporter": "<-usr/bin/prometheus-process-exporter"}
SELF_SIGN = """if [ "$1" = hitch ] && [ -n "$HITCH_SELF_SIGNED" ]; then
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$HITCH_SELF_SIGNED" \\
    -keyout /tmp/site.key -out /tmp/site.crt
  cat /tmp/site.key /tmp/site.crt >/var/lib/hitch/site.pem
fi
"""
HITCH: Tree = entrypoint("hitch", SELF_SIGN) | {
    "etc/ssl/openssl.cnf": "<-etc/ssl/openssl.cnf", "var/lib/hitch": (443, 0o755),
    "etc/hitch/hitch.conf": 'frontend = "[0.0.0.0]:443"\nbackend = "[127.0.0.1]:8080"\npem-file = "/var/lib/hitch/site.pem"\n'
                            'user = "hitch"\ngroup = "hitch"\nocsp-dir = ""\n'}
WAITRESS: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "home/notes": (1000, 0o700), "srv/app/notes/__init__.py": "",
    "srv/app/notes/web.py": """import os
MAX_UPLOAD = int(os.environ.get("MAX_UPLOAD_BYTES", "65536"))
CACHE_PORT = int(os.environ.get("CACHE_PORT", "11211"))
def application(environ, respond):
    respond("200 OK", [])
    return [b"up"]
""", "srv/app/manage.py": "print('nothing to migrate')\n"}
PRIVOXY: Tree = {
    "var/log/privoxy": (100, 0o750), "etc/privoxy/match-all.action": "{ +hide-from-header{block} }\n/\n",
    "etc/privoxy/config": "confdir /etc/privoxy\nlogdir /var/log/privoxy\nactionsfile match-all.action\n"
                          "listen-address 0.0.0.0:8118\n"}
SYSLOG_NG: Tree = {
    "var/lib/syslog-ng": (0, 0o755),
    "etc/syslog-ng/syslog-ng.conf": "@version: 3.38\noptions { use-dns(no); };\n"
                                    'log { source { network(port(601)); }; destination { file("/var/log/messages"); }; };\n'}
PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-pkg-resources"
PROXY = ["privoxy", "--no-daemon", "/etc/privoxy/config"]
IMAGES = {
    "knot": Image("debian", "knot libgcc-s1", KNOT, "knot:53", Cmd=["knotd", "-c", "/config/knot.conf"],
                  Volumes={"/config": {}, "/rundir": {}, "/storage": {}}, ExposedPorts={"53/tcp": {}, "53/udp": {}}),
    "coturn": Image("debian", "coturn", COTURN, User="nobody:nobody", Entrypoint=SCRIPT, Cmd=["--log-file=stdout"],
                    Volumes={"/var/lib/coturn": {}}, ExposedPorts={"3478/tcp": {}, "3478/udp": {}, "5349/tcp": {}}),
    "openldap": Image("debian", "slapd", OPENLDAP, "openldap:911", without="libperl|libodbc", Entrypoint=SCRIPT,
                      Cmd=["slapd", "-d", "256"], Env=[PATH, "LDAP_ROOT=dc=example,dc=test"], Volumes={"/var/lib/ldap": {}},
                      ExposedPorts={"389/tcp": {}, "636/tcp": {}}),
    "process-exporter": Image("distroless", "prometheus-process-exporter", EXPORTER, User="65534",
                              Entrypoint=["/bin/process-exporter"], ExposedPorts={"9256/tcp": {}}),
    "process-exporter-scratch": Image("scratch", "prometheus-process-exporter", EXPORTER, without=".",
                                      Entrypoint=["/usr/bin/process-exporter"], ExposedPorts={"9256/tcp": {}}),
    "hitch": Image("debian", "hitch openssl", HITCH, "hitch:443", WorkingDir="/etc/hitch", Entrypoint=SCRIPT,
                   Cmd=["hitch", "--config=/etc/hitch/hitch.conf"], ExposedPorts={"443/tcp": {}}),
    "waitress": Image("debian", f"python3-waitress {PYTHON}", WAITRESS, "notes:1000", User="notes", WorkingDir="/srv/app",
                      Cmd=["waitress-serve", "--port=8080", "notes.web:application"], ExposedPorts={"8080/tcp": {}}),
    "privoxy": Image("busybox", "privoxy", PRIVOXY, "privoxy:100", User="privoxy", Cmd=PROXY, ExposedPorts={"8118/tcp": {}}),
    "privoxy-slim": Image("distroless", "privoxy", PRIVOXY, "privoxy:100", without="libbrotli", User="100", Cmd=PROXY,
                          ExposedPorts={"8118/tcp": {}}),
    "privoxy-nonroot": Image("busybox", "privoxy", PRIVOXY, User="proxy", Cmd=PROXY, ExposedPorts={"8118/tcp": {}}),
    "syslog-ng": Image("debian", "syslog-ng-core", SYSLOG_NG, Entrypoint=["/usr/sbin/syslog-ng", "-F"],
                       ExposedPorts={"514/udp": {}, "601/tcp": {}, "6514/tcp": {}})}

if __name__ == "__main__":
    main(IMAGES)
