from debian import Image, PATH, Tree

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
IMAGES = {
    "varnish": Image("debian", f"varnish {COMPILER}", VARNISH, "varnish:1000", User="varnish", WorkingDir="/etc/varnish",
                     Entrypoint=["/usr/local/bin/docker-varnish-entrypoint"], Env=[PATH, "VARNISH_SIZE=100M"],
                     ExposedPorts={"80/tcp": {}, "8443/tcp": {}}),
}
