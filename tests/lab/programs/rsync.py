from debian import Image, Tree

RSYNC: Tree = {"data": (0, 0o755), "usr/bin/sysctl": "->busybox",
               "etc/rsyncd.conf": "log file = /dev/stdout\nuse chroot = no\nreverse lookup = no\n[data]\npath = /data\n"}
IMAGES = {
    "rsync": Image("busybox", "rsync", RSYNC, Cmd=["rsync", "--daemon", "--no-detach"], ExposedPorts={"873/tcp": {}}),
}
