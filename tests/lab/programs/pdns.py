from debian import Image, NET_BIND_SERVICE, SCRIPT, Tree, entrypoint

PDNS: Tree = entrypoint("pdns_server") | {
    "var/lib/powerdns": (953, 0o755), "run/pdns": (953, 0o755), "etc/powerdns/pdns.d": (953, 0o755),
    "etc/powerdns/named.conf": "# no zones yet\n",
    "etc/powerdns/pdns.conf": "launch=bind\nbind-config=/etc/powerdns/named.conf\nlocal-address=0.0.0.0\nsocket-dir=/var/run/pdns\n"
                              "disable-syslog=yes\nsecurity-poll-suffix=\ninclude-dir=/etc/powerdns/pdns.d\n"}
IMAGES = {
    "pdns": Image("debian", "pdns-server pdns-backend-bind", PDNS, "pdns:953", User="pdns", Entrypoint=SCRIPT, Cmd=["pdns_server"],
                  ExposedPorts={"53/tcp": {}, "53/udp": {}, "8081/tcp": {}}),
}
WITH_CAPABILITIES = [
    ("pdns-setcap", IMAGES["pdns"], "usr/sbin/pdns_server", NET_BIND_SERVICE),
]
