from debian import Image

EXPORTER = "<-usr/bin/prometheus-mysqld-exporter"
IMAGES = {
    "mysqld-exporter": Image("busybox", "prometheus-mysqld-exporter", {"usr/bin/mysqld_exporter": EXPORTER}, User="nobody",
                             Entrypoint=["/bin/mysqld_exporter"], ExposedPorts={"9104/tcp": {}}),
    "mysqld-exporter-scratch": Image("scratch", "prometheus-mysqld-exporter", {"mysqld_exporter": EXPORTER}, without=".", User="65534",
                                     Entrypoint=["/mysqld_exporter"], ExposedPorts={"9104/tcp": {}}),
}
