from debian import Image, PATH, SCRIPT, Tree, entrypoint, step_down

INFLUXDB: Tree = entrypoint("influxd", step_down("influxd", "influxdb", "/var/lib/influxdb/data")) | {
    "var/lib/influxdb": (1500, 0o755),
    "etc/influxdb/influxdb.conf": '[meta]\ndir = "/var/lib/influxdb/meta"\n'
                                  '[data]\ndir = "/var/lib/influxdb/data"\nwal-dir = "/var/lib/influxdb/wal"\n'}
IMAGES = {
    "influxdb": Image("debian", "influxdb", INFLUXDB, "influxdb:1500", Env=[PATH, "INFLUXDB_REPORTING_DISABLED=true"],
                      Entrypoint=SCRIPT, Cmd=["influxd"], ExposedPorts={"8086/tcp": {}}),
}
