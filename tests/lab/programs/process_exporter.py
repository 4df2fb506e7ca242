from debian import Image, Tree

EXPORTER: Tree = {"usr/bin/process-exporter": "<-usr/bin/prometheus-process-exporter"}
IMAGES = {
    "process-exporter": Image("distroless", "prometheus-process-exporter", EXPORTER, User="65534",
                              Entrypoint=["/bin/process-exporter"], ExposedPorts={"9256/tcp": {}}),
    "process-exporter-scratch": Image("scratch", "prometheus-process-exporter", EXPORTER, without=".",
                                      Entrypoint=["/usr/bin/process-exporter"], ExposedPorts={"9256/tcp": {}}),
}
