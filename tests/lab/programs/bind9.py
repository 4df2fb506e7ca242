from debian import Image, Tree

NAMED: Tree = {
    "var/cache/bind": (53, 0o775), "var/lib/bind": (53, 0o775), "run/named": (53, 0o775),
    "etc/bind/named.conf": 'options {\n  directory "/var/cache/bind";\n  recursion no;\n  notify no;\n  dnssec-validation no;\n};\n'
                           "controls { };\n"}
IMAGES = {
    "bind9": Image("debian", "bind9 bind9-libs libgcc-s1", NAMED, "bind:53", Entrypoint=["/usr/sbin/named", "-u", "bind"],
                   Cmd=["-g", "-c", "/etc/bind/named.conf"], Volumes={"/var/cache/bind": {}, "/var/lib/bind": {}},
                   ExposedPorts={"53/tcp": {}, "53/udp": {}, "953/tcp": {}}),
}
