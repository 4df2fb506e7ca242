from debian import Image, Tree

VICTORIA: Tree = {"victoria-metrics-prod": "<-usr/bin/victoria-metrics"}
IMAGES = {
    "victoria-metrics": Image("busybox", "victoria-metrics", VICTORIA, Entrypoint=["/victoria-metrics-prod"],
                              ExposedPorts={"8428/tcp": {}}),
}
