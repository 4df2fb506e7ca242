from debian import Image, SCRIPT, entrypoint

FOREGROUND = '[ "$1" != haproxy ] || { shift; set -- haproxy -W -db "$@"; }\n'
IMAGES = {
    "haproxy": Image("debian", "haproxy", entrypoint("haproxy", FOREGROUND) | {
        "usr/local/etc/haproxy": (0, 0o755), "var/lib/haproxy": (99, 0o755)}, "haproxy:99", User="haproxy",
        WorkingDir="/var/lib/haproxy", Entrypoint=SCRIPT, Cmd=["haproxy", "-f", "/usr/local/etc/haproxy/haproxy.cfg"]),
}
