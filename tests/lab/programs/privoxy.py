from debian import Image, Tree

PRIVOXY: Tree = {
    "var/log/privoxy": (100, 0o750), "etc/privoxy/match-all.action": "{ +hide-from-header{block} }\n/\n",
    "etc/privoxy/config": "confdir /etc/privoxy\nlogdir /var/log/privoxy\nactionsfile match-all.action\n"
                          "listen-address 0.0.0.0:8118\n"}
PROXY = ["privoxy", "--no-daemon", "/etc/privoxy/config"]
IMAGES = {
    "privoxy": Image("busybox", "privoxy", PRIVOXY, "privoxy:100", User="privoxy", Cmd=PROXY, ExposedPorts={"8118/tcp": {}}),
    "privoxy-slim": Image("distroless", "privoxy", PRIVOXY, "privoxy:100", without="libbrotli", User="100", Cmd=PROXY,
                          ExposedPorts={"8118/tcp": {}}),
    "privoxy-nonroot": Image("busybox", "privoxy", PRIVOXY, User="proxy", Cmd=PROXY, ExposedPorts={"8118/tcp": {}}),
}
