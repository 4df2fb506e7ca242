from debian import Image, NET_BIND_SERVICE, Tree

V2RAY: Tree = {"var/log/v2ray": (0, 0o755), "etc/v2ray/config.json": '{"inbounds": [], "outbounds": [{"protocol": "blackhole"}]}\n'}
PROXY = ["/usr/bin/v2ray", "-config", "/etc/v2ray/config.json"]
IMAGES = {
    "v2ray": Image("busybox", "v2ray", V2RAY, "v2ray:1000", Cmd=PROXY),
}
WITH_CAPABILITIES = [
    ("v2ray-setcap", IMAGES["v2ray"], "usr/bin/v2ray", NET_BIND_SERVICE),
]
FOR_ANOTHER_CPU = [("v2ray-cross-built", IMAGES["v2ray"], "usr/bin/v2ray")]
