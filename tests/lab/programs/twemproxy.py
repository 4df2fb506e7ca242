from debian import Image, Tree

TWEMPROXY: Tree = {
    "var/log/nutcracker/nutcracker.log": "->/dev/stderr",
    "etc/nutcracker/nutcracker.yml": "cache:\n  listen: 0.0.0.0:22121\n  redis: true\n  servers:\n    - 127.0.0.1:6379:1\n"}


def twemproxy(base: str, without: str = "^$") -> Image:
    return Image(base, "nutcracker", TWEMPROXY, without=without, User="65534", Entrypoint=["/usr/sbin/nutcracker"],
                 Cmd=["-c", "/etc/nutcracker/nutcracker.yml"], ExposedPorts={"22121/tcp": {}, "22222/tcp": {}})


IMAGES = {
    "twemproxy": twemproxy("busybox"),
    "twemproxy-distroless": twemproxy("distroless", "libyaml"),
    "twemproxy-scratch": twemproxy("scratch", "."),
}
