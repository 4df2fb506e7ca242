from debian import Image, Tree

STUNNEL: Tree = {"usr/local/bin/stunnel": "<-usr/bin/stunnel4", "etc/stunnel": (0, 0o755)}
IMAGES = {
    "stunnel": Image("debian", "stunnel4 libgcc-s1", STUNNEL, "stunnel:100", Cmd=["stunnel", "/etc/stunnel/stunnel.conf"]),
    "stunnel-slim": Image("distroless", "stunnel4 libgcc-s1", STUNNEL, without="libwrap",
                          Entrypoint=["/usr/local/bin/stunnel", "/etc/stunnel/stunnel.conf"]),
}
