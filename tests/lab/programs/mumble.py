from debian import Image, Tree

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
IMAGES = {
    "mumble": Image("debian", "mumble-server libqt5sql5-sqlite libssl3", MUMBLE, "mumble:10000", User="10000:10000",
                    Entrypoint=["/entrypoint.sh"], Cmd=["/usr/bin/mumble-server", "-fg"],
                    ExposedPorts={"64738/tcp": {}, "64738/udp": {}}),
}
