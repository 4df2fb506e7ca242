#!/usr/bin/env python3
"""Images of eight more real programs, from Debian's packages, for the cases in fresh/varied.yaml.

    ./varied_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./varied_images.py push   push public.test/real/NAME:1
"""
import sys
import tempfile
from pathlib import Path

from real_images import CACHE, NET_BIND_SERVICE, PATH, SCRIPT, Image, Tree, entrypoint, main, push, push_with_capabilities, step_down

EXPORTER = "<-usr/bin/prometheus-mysqld-exporter"
V2RAY: Tree = {"var/log/v2ray": (0, 0o755), "etc/v2ray/config.json": '{"inbounds": [], "outbounds": [{"protocol": "blackhole"}]}\n'}
PROXY = ["/usr/bin/v2ray", "-config", "/etc/v2ray/config.json"]
TRANSMISSION: Tree = {
    "config": (0, 0o755), "downloads": (0, 0o755), "usr/local/bin/start-transmission": """#!/bin/bash
set -e
cat >/config/settings.json <<JSON
{
  "download-dir": "/downloads",
  "dht-enabled": false,
  "port-forwarding-enabled": false,
  "rpc-port": ${TRANSMISSION_RPC_PORT:-9091},
  "rpc-whitelist-enabled": false,
  "rpc-authentication-required": ${TRANSMISSION_RPC_AUTHENTICATION:-false},
  "rpc-username": "$TRANSMISSION_RPC_USERNAME",
  "rpc-password": "$TRANSMISSION_RPC_PASSWORD"
}
JSON
if [[ $(id -u) == 0 ]]; then
  chown -R "$PUID:$PGID" /config /downloads
  exec gosu "$PUID:$PGID" "$@"
fi
exec "$@"
"""}
NSD: Tree = {
    "var/lib/nsd": (991, 0o755), "run/nsd": (991, 0o755), "zones": (0, 0o755),
    "etc/nsd/nsd.conf": 'server:\n  zonesdir: "/zones"\n  database: ""\nremote-control:\n  control-enable: no\n'}
NAMES = ["nsd", "-d", "-c", "/etc/nsd/nsd.conf"]
PROSODY: Tree = entrypoint("prosody", step_down("prosody", "prosody", "/var/lib/prosody")) | {
    "var/lib/prosody": (101, 0o750), "run/prosody": (101, 0o755), "etc/prosody/certs": (101, 0o750),
    "etc/prosody/conf.d": (0, 0o755), "etc/prosody/prosody.cfg.lua": """modules_enabled = { "roster", "saslauth", "disco", "ping" }
log = { info = "*console" }
pidfile = "/var/run/prosody/prosody.pid"
Include "conf.d/*.cfg.lua"
VirtualHost "localhost"
"""}
CHAT = "prosody lua5.4 lua-bitop lua-expat lua-filesystem lua-sec lua-socket"
HYPERCORN: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "etc/ssl/openssl.cnf": "<-etc/ssl/openssl.cnf", "app/gallery/__init__.py": "",
    "usr/local/bin/hypercorn": "#!/usr/local/bin/python\nimport sys\nfrom hypercorn.__main__ import main\nsys.exit(main())\n",
    "app/gallery/asgi.py": """import os
MAX_UPLOAD_BYTES = int(os.environ.get("MAX_UPLOAD_BYTES", "500000"))
async def app(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"up"})
"""}
ASGI = ("python3-hypercorn python3-h11 python3-h2 python3-hpack python3-hyperframe python3-priority python3-toml python3-wsproto "
        "python3-typing-extensions python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib openssl")
SERVE = ["hypercorn", "--bind", "0.0.0.0:8000", "gallery.asgi:app"]
MUMBLE: Tree = {
    "usr/bin/mumble-server": "<-usr/sbin/murmurd", "data": (10000, 0o755), "entrypoint.sh": """#!/bin/bash
set -e
config=${MUMBLE_CUSTOM_CONFIG_FILE:-/data/mumble_server_config.ini}
if [[ -z $MUMBLE_CUSTOM_CONFIG_FILE ]]; then
  printf '%s\\n' database=/data/mumble-server.sqlite bonjour=false >"$config"
  for name in "${!MUMBLE_CONFIG_@}"; do
    echo "${name#MUMBLE_CONFIG_}=${!name}" >>"$config"
  done
fi
exec "$@" -ini "$config"
"""}
CACHER: Tree = {
    "var/cache/apt-cacher-ng": (101, 0o755), "var/log/apt-cacher-ng": (101, 0o755),
    "etc/apt-cacher-ng/acng.conf": "CacheDir: /var/cache/apt-cacher-ng\nLogDir: /var/log/apt-cacher-ng\n"
                                   "SupportDir: /usr/lib/apt-cacher-ng\nReportPage: acng-report.html\nForeGround: 1\n",
    "usr/sbin/entrypoint.sh": """#!/bin/bash
set -e
for directory in /run/apt-cacher-ng "$APT_CACHER_NG_CACHE_DIR" "$APT_CACHER_NG_LOG_DIR"; do
  mkdir -p "$directory"
  chown -R "$APT_CACHER_NG_USER" "$directory"
done
if [[ $# == 0 || $1 == -* ]]; then
  exec gosu "$APT_CACHER_NG_USER" apt-cacher-ng -c /etc/apt-cacher-ng "$@"
fi
exec "$@"
"""}
IMAGES = {
    "mysqld-exporter": Image("busybox", "prometheus-mysqld-exporter", {"usr/bin/mysqld_exporter": EXPORTER}, User="nobody",
                             Entrypoint=["/bin/mysqld_exporter"], ExposedPorts={"9104/tcp": {}}),
    "mysqld-exporter-scratch": Image("scratch", "prometheus-mysqld-exporter", {"mysqld_exporter": EXPORTER}, without=".", User="65534",
                                     Entrypoint=["/mysqld_exporter"], ExposedPorts={"9104/tcp": {}}),
    "v2ray": Image("busybox", "v2ray", V2RAY, "v2ray:1000", Cmd=PROXY),
    "transmission": Image("debian", "transmission-daemon transmission-common", TRANSMISSION, "abc:911",
                          Env=[PATH, "PUID=911", "PGID=911"], Entrypoint=["start-transmission"], Volumes={"/config": {}},
                          Cmd=["transmission-daemon", "--foreground", "--config-dir", "/config"],
                          ExposedPorts={"9091/tcp": {}, "51413/tcp": {}, "51413/udp": {}}),
    "nsd": Image("busybox", "nsd", NSD, "nsd:991", Cmd=NAMES, ExposedPorts={"53/tcp": {}, "53/udp": {}}),
    "nsd-slim": Image("distroless", "nsd", NSD, "nsd:991", without="libevent", Cmd=NAMES, ExposedPorts={"53/tcp": {}, "53/udp": {}}),
    "prosody": Image("debian", CHAT, PROSODY, "prosody:101", Entrypoint=SCRIPT, Cmd=["prosody", "-F"],
                     ExposedPorts={"5222/tcp": {}, "5269/tcp": {}, "5280/tcp": {}, "5281/tcp": {}}),
    "hypercorn": Image("debian", ASGI, HYPERCORN, "app:1000", User="app", WorkingDir="/app", Cmd=SERVE, ExposedPorts={"8000/tcp": {}}),
    "hypercorn-staged": Image("debian", ASGI, HYPERCORN, User="app", WorkingDir="/app", Cmd=SERVE, ExposedPorts={"8000/tcp": {}}),
    "mumble": Image("debian", "mumble-server libqt5sql5-sqlite libssl3", MUMBLE, "mumble:10000", User="10000:10000",
                    Entrypoint=["/entrypoint.sh"], Cmd=["/usr/bin/mumble-server", "-fg"],
                    ExposedPorts={"64738/tcp": {}, "64738/udp": {}}),
    "apt-cacher-ng": Image("debian", "apt-cacher-ng", CACHER, "apt-cacher-ng:101", Entrypoint=["/sbin/entrypoint.sh"],
                           Env=[PATH, "APT_CACHER_NG_CACHE_DIR=/var/cache/apt-cacher-ng", "APT_CACHER_NG_LOG_DIR=/var/log/apt-cacher-ng",
                                "APT_CACHER_NG_USER=apt-cacher-ng"], ExposedPorts={"3142/tcp": {}})}


def push_for_another_cpu(name: str, image: Image, program: str) -> None:
    """The image, still labelled amd64, with its program's ELF header marked for arm64."""
    data = (CACHE / "packages" / image.packages / program).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        marked = Path(folder, "program")
        marked.write_bytes(data[:18] + b"\xb7\x00" + data[20:])
        marked.chmod(0o755)
        push({name: Image(image.base, image.packages, image.tree | {program: marked}, image.user, image.without, **image.config)})


if __name__ == "__main__":
    main(IMAGES)
    if sys.argv[1] == "push":
        push_with_capabilities("v2ray-setcap", IMAGES["v2ray"], "usr/bin/v2ray", NET_BIND_SERVICE)
        push_for_another_cpu("v2ray-cross-built", IMAGES["v2ray"], "usr/bin/v2ray")
