from debian import Image, Tree

KNOT: Tree = {
    "config": (53, 0o755), "storage": (53, 0o755), "rundir": (53, 0o755), "run/knot": "->/rundir", "var/lib/knot": "->/storage",
    "config/knot.conf": "server:\n  rundir: /rundir\n  user: knot:knot\n  listen: 0.0.0.0@53\ndatabase:\n  storage: /storage\n"}
IMAGES = {
    "knot": Image("debian", "knot libgcc-s1", KNOT, "knot:53", Cmd=["knotd", "-c", "/config/knot.conf"],
                  Volumes={"/config": {}, "/rundir": {}, "/storage": {}}, ExposedPorts={"53/tcp": {}, "53/udp": {}}),
}
