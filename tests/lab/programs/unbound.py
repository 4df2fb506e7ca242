from debian import Image, Tree

UNBOUND: Tree = {
    "var/lib/unbound": (101, 0o755),
    "unbound.sh": "#!/bin/bash\nset -e\nmkdir -p /var/lib/unbound/zones\nchown -R unbound:unbound /var/lib/unbound\n"
                  "exec /usr/sbin/unbound -d -c /etc/unbound/unbound.conf\n",
    "etc/unbound/unbound.conf": 'server:\n  interface: 0.0.0.0\n  username: unbound\n  chroot: ""\n  directory: /var/lib/unbound\n'
                                '  pidfile: ""\n  use-syslog: no\n  local-zone: "." static\n'}
IMAGES = {
    "unbound": Image("debian", "unbound", UNBOUND, "unbound:101", Cmd=["/unbound.sh"], ExposedPorts={"53/tcp": {}, "53/udp": {}}),
}
