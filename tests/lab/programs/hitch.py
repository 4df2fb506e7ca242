from debian import Image, SCRIPT, Tree, entrypoint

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
IMAGES = {
    "hitch": Image("debian", "hitch openssl", HITCH, "hitch:443", WorkingDir="/etc/hitch", Entrypoint=SCRIPT,
                   Cmd=["hitch", "--config=/etc/hitch/hitch.conf"], ExposedPorts={"443/tcp": {}}),
}
