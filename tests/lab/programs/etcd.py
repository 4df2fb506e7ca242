from debian import Image

IMAGES = {
    "etcd": Image("distroless", "etcd-server", {"usr/local/bin/etcd": "<-usr/bin/etcd", "var/lib/etcd": (0, 0o755)},
                  Cmd=["/usr/local/bin/etcd"], ExposedPorts={"2379/tcp": {}, "2380/tcp": {}}),
}
