from debian import Image, NET_BIND_SERVICE, NET_RAW, Tree

GOBGPD: Tree = {"etc/gobgp/gobgpd.toml": '[global.config]\nas = 64512\nrouter-id = "192.0.2.1"\n'}
IMAGES = {
    "gobgpd": Image("busybox", "gobgpd", GOBGPD, Cmd=["gobgpd", "-f", "/etc/gobgp/gobgpd.toml"],
                    ExposedPorts={"179/tcp": {}, "50051/tcp": {}}),
    "gobgpd-scratch": Image("scratch", "gobgpd", GOBGPD, without=".", Entrypoint=["/usr/bin/gobgpd"], Cmd=["-f", "/etc/gobgp/gobgpd.toml"]),
}
AS_ROOT = IMAGES["gobgpd"]
AS_USER = Image(AS_ROOT.base, AS_ROOT.packages, AS_ROOT.tree, "gobgp:179", AS_ROOT.without, **AS_ROOT.config)
WITH_CAPABILITIES = [
    ("gobgpd-setcap", AS_USER, "usr/bin/gobgpd", NET_BIND_SERVICE | NET_RAW),
]
