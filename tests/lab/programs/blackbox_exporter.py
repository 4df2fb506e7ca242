from debian import Image, Tree

BLACKBOX: Tree = {"usr/bin/blackbox_exporter": "<-usr/bin/prometheus-blackbox-exporter",
                  "etc/blackbox_exporter/config.yml": "modules: {http_2xx: {prober: http}}\n"}
IMAGES = {
    "blackbox-exporter": Image("busybox", "prometheus-blackbox-exporter", BLACKBOX, Entrypoint=["/bin/blackbox_exporter"],
                               Cmd=["--config.file=/etc/blackbox_exporter/config.yml"], ExposedPorts={"9115/tcp": {}}),
}
