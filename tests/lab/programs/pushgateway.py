from debian import Image, Tree

PUSHGATEWAY: Tree = {"usr/bin/pushgateway": "<-usr/bin/prometheus-pushgateway", "pushgateway": (65534, 0o755)}
IMAGES = {
    "pushgateway": Image("busybox", "prometheus-pushgateway", PUSHGATEWAY, User="65534", WorkingDir="/pushgateway",
                         Entrypoint=["/bin/pushgateway"], ExposedPorts={"9091/tcp": {}}),
    "pushgateway-distroless": Image("distroless", "prometheus-pushgateway", PUSHGATEWAY, User="prometheus",
                                    Entrypoint=["/bin/pushgateway"], ExposedPorts={"9091/tcp": {}}),
}
