from debian import Image, PATH, SCRIPT, entrypoint, step_down

INITDB = """if [ "$1" = postgres ]; then
  mkdir -p "$PGDATA"
  chmod 700 "$PGDATA" || true
  if [ ! -s "$PGDATA/PG_VERSION" ]; then
    echo "${POSTGRES_PASSWORD:?a new database needs a password}" | initdb --no-sync -U postgres --pwfile=/dev/stdin
    echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
  fi
fi
"""
IMAGES = {
    "postgres": Image("debian", "postgresql-15 postgresql-client-15 tzdata", entrypoint(
        "postgres", step_down("postgres", "postgres", '"$PGDATA" /var/run/postgresql') + INITDB) | {
        "var/lib/postgresql": (999, 0o1777), "var/lib/postgresql/data": (999, 0o1777), "run/postgresql": (999, 0o3777)},
        "postgres:999", Env=[f"{PATH}:/usr/lib/postgresql/15/bin", "PGDATA=/var/lib/postgresql/data"], Entrypoint=SCRIPT,
        Cmd=["postgres"], Volumes={"/var/lib/postgresql/data": {}}, ExposedPorts={"5432/tcp": {}}),
}
