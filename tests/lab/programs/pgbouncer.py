from debian import Image

PGBOUNCER = """#!/bin/sh
set -e
CONFIG=/etc/pgbouncer/pgbouncer.ini
if [ ! -f "$CONFIG" ]; then
  cat >"$CONFIG" <<END
[databases]
* = host=${DB_HOST:?DB_HOST is required} port=${DB_PORT:-5432}
[pgbouncer]
listen_addr = ${LISTEN_ADDR:-0.0.0.0}
listen_port = ${LISTEN_PORT:-5432}
unix_socket_dir =
auth_type = ${AUTH_TYPE:-md5}
pool_mode = ${POOL_MODE:-session}
END
fi
exec "$@"
"""
IMAGES = {
    "pgbouncer": Image("busybox", "pgbouncer", {"entrypoint.sh": PGBOUNCER, "etc/pgbouncer": (70, 0o755)}, "postgres:70", User="postgres",
                       Entrypoint=["/entrypoint.sh"], Cmd=["pgbouncer", "/etc/pgbouncer/pgbouncer.ini"], ExposedPorts={"5432/tcp": {}}),
}
