from debian import Image, PATH, Tree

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
IMAGES = {
    "transmission": Image("debian", "transmission-daemon transmission-common", TRANSMISSION, "abc:911",
                          Env=[PATH, "PUID=911", "PGID=911"], Entrypoint=["start-transmission"], Volumes={"/config": {}},
                          Cmd=["transmission-daemon", "--foreground", "--config-dir", "/config"],
                          ExposedPorts={"9091/tcp": {}, "51413/tcp": {}, "51413/udp": {}}),
}
