from debian import Image, Tree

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
IMAGES = {
    "freeradius": Image("debian", "freeradius freeradius-common libfreeradius3 libssl3", FREERADIUS, "freerad:101",
                        Entrypoint=["/docker-entrypoint.sh"], Cmd=["freeradius"], ExposedPorts={"1812/udp": {}, "1813/udp": {}}),
}
