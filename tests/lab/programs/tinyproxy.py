from debian import Image

IMAGES = {
    "tinyproxy": Image("busybox", "tinyproxy-bin", {
        "etc/tinyproxy/tinyproxy.conf": "User tinyproxy\nGroup tinyproxy\nPort 8888\nTimeout 600\n"},
        "tinyproxy:100", Cmd=["tinyproxy", "-d"], ExposedPorts={"8888/tcp": {}}),
}
