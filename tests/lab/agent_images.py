#!/usr/bin/env python3
"""Images of eight databases, queues, exporters and agents, from Debian's packages, for the cases in fresh/agents.yaml.

    ./agent_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./agent_images.py push   push public.test/real/NAME:1
"""
import sys

from real_images import NET_BIND_SERVICE, SCRIPT, Image, Tree, entrypoint, main, push_with_capabilities, step_down

TARANTOOL: Tree = entrypoint("tarantool", step_down("tarantool", "tarantool", "/var/lib/tarantool /var/run/tarantool")) | {
    "var/lib/tarantool": (999, 0o755), "run/tarantool": (999, 0o755), "etc/protocols": "ip 0 IP\ntcp 6 TCP\nudp 17 UDP\n",
    "opt/tarantool/init.lua": """local data = "/var/lib/tarantool"
box.cfg{listen = os.getenv("TARANTOOL_PORT") or 3301, memtx_dir = data, wal_dir = data, vinyl_dir = data, memtx_memory = 64 * 2^20}
local user = os.getenv("TARANTOOL_USER_NAME")
if user then
  box.schema.user.create(user, {password = os.getenv("TARANTOOL_USER_PASSWORD"), if_not_exists = true})
end
box.schema.space.create("carts", {if_not_exists = true})
"""}
GEARMAND: Tree = entrypoint("gearmand", """if [ "$1" = gearmand ]; then
  shift
  set -- gearmand --log-file=stderr --listen=0.0.0.0 --port="${GEARMAND_PORT:-4730}" --verbose="${VERBOSE:-INFO}" "$@"
fi
""")
PDNS: Tree = entrypoint("pdns_server") | {
    "var/lib/powerdns": (953, 0o755), "run/pdns": (953, 0o755), "etc/powerdns/pdns.d": (953, 0o755),
    "etc/powerdns/named.conf": "# no zones yet\n",
    "etc/powerdns/pdns.conf": "launch=bind\nbind-config=/etc/powerdns/named.conf\nlocal-address=0.0.0.0\nsocket-dir=/var/run/pdns\n"
                              "disable-syslog=yes\nsecurity-poll-suffix=\ninclude-dir=/etc/powerdns/pdns.d\n"}
DOVECOT: Tree = {
    "srv/mail": (1000, 0o755), "var/lib/dovecot": (0, 0o755), "etc/dovecot/conf.d": (0, 0o755),
    "etc/dovecot/dovecot.conf": """protocols = imap
listen = *
log_path = /dev/stdout
ssl = no
mail_location = maildir:/srv/mail/%u
mail_uid = vmail
mail_gid = vmail
passdb {
  driver = passwd-file
  args = /etc/dovecot/users
}
!include_try /etc/dovecot/conf.d/*.conf
""", "etc/dovecot/users": ""}
RSYSLOG: Tree = {
    "var/spool/rsyslog": (0, 0o755), "etc/rsyslog.d": (0, 0o755), "logs": (0, 0o755),
    "etc/rsyslog.conf": 'global(workDirectory="/var/spool/rsyslog")\nmodule(load="imtcp")\ninput(type="imtcp" port="514")\n'
                        'include(file="/etc/rsyslog.d/*.conf" mode="optional")\naction(type="omfile" file="/logs/messages")\n'}
REDIS_EXPORTER: Tree = {"redis_exporter": "<-usr/bin/prometheus-redis-exporter"}
SNMP_EXPORTER: Tree = {
    "usr/bin/snmp_exporter": "<-usr/bin/prometheus-snmp-exporter",
    "etc/snmp_exporter/snmp.yml": "uptime:\n  get: [1.3.6.1.2.1.1.3.0]\n"
                                  "  metrics: [{name: sysUpTime, oid: 1.3.6.1.2.1.1.3, type: gauge}]\n"}
SNMP_CMD = ["--config.file=/etc/snmp_exporter/snmp.yml"]
IMAGES = {
    "tarantool": Image("debian", "tarantool", TARANTOOL, "tarantool:999", WorkingDir="/opt/tarantool", Entrypoint=SCRIPT,
                       Cmd=["tarantool", "/opt/tarantool/init.lua"], Volumes={"/var/lib/tarantool": {}}, ExposedPorts={"3301/tcp": {}}),
    "gearmand": Image("busybox", "gearman-job-server", GEARMAND, "gearman:101", User="gearman", Entrypoint=SCRIPT, Cmd=["gearmand"],
                      ExposedPorts={"4730/tcp": {}}),
    "gearmand-slim": Image("busybox", "gearman-job-server", GEARMAND, "gearman:101", without="libhiredis", User="gearman",
                           Entrypoint=SCRIPT, Cmd=["gearmand"], ExposedPorts={"4730/tcp": {}}),
    "pdns": Image("debian", "pdns-server pdns-backend-bind", PDNS, "pdns:953", User="pdns", Entrypoint=SCRIPT, Cmd=["pdns_server"],
                  ExposedPorts={"53/tcp": {}, "53/udp": {}, "8081/tcp": {}}),
    "dovecot": Image("debian", "dovecot-core dovecot-imapd libgcc-s1", DOVECOT, "dovecot:101 dovenull:102 vmail:1000",
                     Cmd=["/usr/sbin/dovecot", "-F"], Volumes={"/srv/mail": {}}, ExposedPorts={"143/tcp": {}, "993/tcp": {}}),
    "rsyslog": Image("debian", "rsyslog libgcc-s1", RSYSLOG, Cmd=["rsyslogd", "-n"], Volumes={"/logs": {}},
                     ExposedPorts={"514/tcp": {}, "514/udp": {}}),
    "mtail": Image("distroless", "mtail", {}, Entrypoint=["/usr/bin/mtail"], WorkingDir="/tmp", ExposedPorts={"3903/tcp": {}}),
    "mtail-nonroot": Image("distroless", "mtail", {}, User="mtail", Entrypoint=["/usr/bin/mtail"], WorkingDir="/tmp",
                           ExposedPorts={"3903/tcp": {}}),
    "redis-exporter": Image("distroless", "prometheus-redis-exporter", REDIS_EXPORTER, User="59000:59000",
                            Entrypoint=["/redis_exporter"], ExposedPorts={"9121/tcp": {}}),
    "snmp-exporter": Image("busybox", "prometheus-snmp-exporter", SNMP_EXPORTER, Entrypoint=["/bin/snmp_exporter"], Cmd=SNMP_CMD,
                           ExposedPorts={"9116/tcp": {}}),
    "snmp-exporter-scratch": Image("scratch", "prometheus-snmp-exporter", SNMP_EXPORTER, without=".", User="65534",
                                   Entrypoint=["/usr/bin/snmp_exporter"], Cmd=SNMP_CMD, ExposedPorts={"9116/tcp": {}})}


if __name__ == "__main__":
    main(IMAGES)
    if sys.argv[1] == "push":
        push_with_capabilities("pdns-setcap", IMAGES["pdns"], "usr/sbin/pdns_server", NET_BIND_SERVICE)
