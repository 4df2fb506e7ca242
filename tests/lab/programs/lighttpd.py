from debian import Image, Tree

LIGHTTPD: Tree = {
    "var/www/html/index.html": "<p>up</p>\n", "var/log/lighttpd": (100, 0o750),
    "etc/lighttpd/lighttpd.conf": 'server.document-root = "/var/www/html"\nserver.port = 80\nserver.username = "lighttpd"\n'
                                  'server.groupname = "lighttpd"\nindex-file.names = ("index.html")\n'}
IMAGES = {
    "lighttpd": Image("busybox", "lighttpd", LIGHTTPD, "lighttpd:100", Cmd=["lighttpd", "-D", "-f", "/etc/lighttpd/lighttpd.conf"],
                      ExposedPorts={"80/tcp": {}}),
    "lighttpd-slim": Image("distroless", "lighttpd", LIGHTTPD, "lighttpd:100", without="libpcre2",
                           Entrypoint=["/usr/sbin/lighttpd", "-D", "-f", "/etc/lighttpd/lighttpd.conf"]),
}
