from debian import Image, Tree

REDIS_EXPORTER: Tree = {"redis_exporter": "<-usr/bin/prometheus-redis-exporter"}
IMAGES = {
    "redis-exporter": Image("distroless", "prometheus-redis-exporter", REDIS_EXPORTER, User="59000:59000",
                            Entrypoint=["/redis_exporter"], ExposedPorts={"9121/tcp": {}}),
}
