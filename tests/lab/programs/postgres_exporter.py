from debian import Image, Tree

EXPORTER: Tree = {"usr/bin/postgres_exporter": "<-usr/bin/prometheus-postgres-exporter"}
IMAGES = {
    "postgres-exporter": Image("busybox", "prometheus-postgres-exporter", EXPORTER, User="nobody",
                               Entrypoint=["/bin/postgres_exporter"], ExposedPorts={"9187/tcp": {}}),
}
