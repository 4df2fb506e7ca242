from debian import Image, NET_BIND_SERVICE, Tree

DNSMASQ: Tree = {
    "etc/dnsmasq.d": (0, 0o755),
    "etc/dnsmasq.conf": "no-resolv\nlog-facility=-\nuser=dnsmasq\ngroup=dnsmasq\npid-file=\nconf-dir=/etc/dnsmasq.d,*.conf\n"}
IMAGES = {
    "dnsmasq": Image("busybox", "dnsmasq-base", DNSMASQ, "dnsmasq:100", Entrypoint=["dnsmasq"], Cmd=["--keep-in-foreground"],
                     ExposedPorts={"53/tcp": {}, "53/udp": {}}),
}
WITH_CAPABILITIES = [("dnsmasq-setcap", IMAGES["dnsmasq"], "usr/sbin/dnsmasq", NET_BIND_SERVICE)]
