from debian import Image, PATH, Tree

PGPOOL: Tree = {
    "opt/pgpool-II/bin/pgpool": "<-usr/sbin/pgpool", "opt/pgpool-II/etc": (70, 0o755), "run/pgpool": (70, 0o755),
    "opt/pgpool-II/share/pgpool.conf": "listen_addresses = '*'\nport = 9999\nbackend_hostname0 = '127.0.0.1'\n",
    "opt/pgpool-II/bin/entrypoint.sh": """#!/bin/bash
set -e
if [ -f /config/pgpool.conf ]; then
  cat /config/pgpool.conf >"$PGPOOL_INSTALL_DIR/etc/pgpool.conf"
else
  cat "$PGPOOL_INSTALL_DIR/share/pgpool.conf" >"$PGPOOL_INSTALL_DIR/etc/pgpool.conf"
fi
cat >>"$PGPOOL_INSTALL_DIR/etc/pgpool.conf" <<CONF
socket_dir = '/var/run/pgpool'
pcp_socket_dir = '/var/run/pgpool'
pid_file_name = '/var/run/pgpool/pgpool.pid'
logdir = '/var/run/pgpool'
CONF
touch "$PGPOOL_INSTALL_DIR/etc/pcp.conf"
exec "$@"
""", "opt/pgpool-II/bin/start.sh": """#!/bin/bash
exec "$PGPOOL_INSTALL_DIR/bin/pgpool" -n -f "$PGPOOL_INSTALL_DIR/etc/pgpool.conf" -F "$PGPOOL_INSTALL_DIR/etc/pcp.conf"
"""}
IMAGES = {
    "pgpool": Image("debian", "pgpool2", PGPOOL, "postgres:70", User="postgres", Env=[PATH, "PGPOOL_INSTALL_DIR=/opt/pgpool-II"],
                    Entrypoint=["/opt/pgpool-II/bin/entrypoint.sh"], Cmd=["/opt/pgpool-II/bin/start.sh"], ExposedPorts={"9999/tcp": {}}),
}
