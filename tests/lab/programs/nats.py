from debian import Image, SCRIPT, Tree, entrypoint

NATS: Tree = {"etc/nats/nats-server.conf": "port: 4222\nmonitor_port: 8222\n"}
IMAGES = {
    "nats": Image("busybox", "nats-server", entrypoint("nats-server") | NATS, Entrypoint=SCRIPT,
                  Cmd=["nats-server", "--config", "/etc/nats/nats-server.conf"], ExposedPorts={"4222/tcp": {}, "8222/tcp": {}}),
    "nats-scratch": Image("scratch", "nats-server", NATS | {"nats-server": "<-usr/sbin/nats-server"}, without=".",
                          Entrypoint=["/nats-server"], Cmd=["--config", "/etc/nats/nats-server.conf"]),
}
