from debian import Image

IMAGES = {
    "node-exporter": Image("busybox", "prometheus-node-exporter", {"usr/bin/node_exporter": "<-usr/bin/prometheus-node-exporter"},
                           User="nobody", Entrypoint=["/bin/node_exporter"], ExposedPorts={"9100/tcp": {}}),
    "node-exporter-scratch": Image("scratch", "prometheus-node-exporter", {"node_exporter": "<-usr/bin/prometheus-node-exporter"},
                                   without=".", User="65534", Entrypoint=["/node_exporter"]),
}
