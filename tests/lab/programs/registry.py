from debian import Image, Tree

REGISTRY: Tree = {
    "usr/bin/registry": "<-usr/bin/docker-registry", "var/lib/registry": (0, 0o755),
    "etc/docker/registry/config.yml": "version: 0.1\nstorage: {filesystem: {rootdirectory: /var/lib/registry}}\nhttp: {addr: ':5000'}\n"}
SERVE = ["serve", "/etc/docker/registry/config.yml"]
IMAGES = {
    "registry": Image("busybox", "docker-registry", REGISTRY, Entrypoint=["registry"], Cmd=SERVE,
                      Volumes={"/var/lib/registry": {}}, ExposedPorts={"5000/tcp": {}}),
    "registry-scratch": Image("scratch", "docker-registry", REGISTRY, without=".", Entrypoint=["/usr/bin/registry"], Cmd=SERVE),
}
