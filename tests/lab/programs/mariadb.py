from debian import Image, SCRIPT, Tree, entrypoint, step_down

INSTALL_DB = """if [ "$1" = mariadbd ] && [ ! -d /var/lib/mysql/mysql ]; then
  if [ -z "$MARIADB_ROOT_PASSWORD" ] && [ -z "$MARIADB_ALLOW_EMPTY_ROOT_PASSWORD" ]; then
    echo "a new database needs MARIADB_ROOT_PASSWORD or MARIADB_ALLOW_EMPTY_ROOT_PASSWORD" >&2
    exit 1
  fi
  mariadb-install-db --skip-test-db --skip-name-resolve --auth-root-authentication-method=normal >/dev/null
  if [ -n "$MARIADB_ROOT_PASSWORD" ]; then
    mariadbd --bootstrap <<SQL
FLUSH PRIVILEGES;
SET PASSWORD FOR root@localhost = PASSWORD('$MARIADB_ROOT_PASSWORD');
SQL
  fi
fi
"""
MARIADB: Tree = entrypoint("mariadbd", step_down("mariadbd", "mysql", "/var/lib/mysql /run/mysqld") + INSTALL_DB) | {
    "var/lib/mysql": (999, 0o755), "run/mysqld": (999, 0o1777), "etc/mysql/conf.d": (0, 0o755), "usr/bin/awk": "->mawk",
    "etc/mysql/my.cnf": "[mariadbd]\ndatadir = /var/lib/mysql\nsocket = /run/mysqld/mysqld.sock\npid-file = /run/mysqld/mysqld.pid\n"
                        "skip-name-resolve\ninnodb_log_file_size = 8M\ninnodb_use_native_aio = 0\n\n!includedir /etc/mysql/conf.d/\n"}
IMAGES = {
    "mariadb": Image("debian", "mariadb-server-core mariadb-client-core mawk", MARIADB, "mysql:999", Entrypoint=SCRIPT, Cmd=["mariadbd"],
                     Volumes={"/var/lib/mysql": {}}, ExposedPorts={"3306/tcp": {}}),
}
