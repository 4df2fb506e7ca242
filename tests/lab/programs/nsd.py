from debian import Image, Tree

NSD: Tree = {
    "var/lib/nsd": (991, 0o755), "run/nsd": (991, 0o755), "zones": (0, 0o755),
    "etc/nsd/nsd.conf": 'server:\n  zonesdir: "/zones"\n  database: ""\nremote-control:\n  control-enable: no\n'}
NAMES = ["nsd", "-d", "-c", "/etc/nsd/nsd.conf"]
IMAGES = {
    "nsd": Image("busybox", "nsd", NSD, "nsd:991", Cmd=NAMES, ExposedPorts={"53/tcp": {}, "53/udp": {}}),
    "nsd-slim": Image("distroless", "nsd", NSD, "nsd:991", without="libevent", Cmd=NAMES, ExposedPorts={"53/tcp": {}, "53/udp": {}}),
}
