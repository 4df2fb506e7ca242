from debian import Image, NET_BIND_SERVICE, SCRIPT, Tree, entrypoint

DNSDIST: Tree = entrypoint("dnsdist") | {
    "etc/dnsdist/conf.d": (0, 0o755),
    "etc/dnsdist/dnsdist.conf": 'setLocal("0.0.0.0:53")\nsetSecurityPollSuffix("")\nincludeDirectory("/etc/dnsdist/conf.d")\n'}
IMAGES = {
    "dnsdist": Image("debian", "dnsdist libperl5.36", DNSDIST, "pdns:953", User="pdns", Entrypoint=SCRIPT,
                     Cmd=["dnsdist", "--supervised", "--disable-syslog"], ExposedPorts={"53/tcp": {}, "53/udp": {}}),
}
WITH_CAPABILITIES = [
    ("dnsdist-setcap", IMAGES["dnsdist"], "usr/bin/dnsdist", NET_BIND_SERVICE),
]
