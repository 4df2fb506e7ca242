from debian import Image, Tree

SYSLOG_NG: Tree = {
    "var/lib/syslog-ng": (0, 0o755),
    "etc/syslog-ng/syslog-ng.conf": "@version: 3.38\noptions { use-dns(no); };\n"
                                    'log { source { network(port(601)); }; destination { file("/var/log/messages"); }; };\n'}
IMAGES = {
    "syslog-ng": Image("debian", "syslog-ng-core", SYSLOG_NG, Entrypoint=["/usr/sbin/syslog-ng", "-F"],
                       ExposedPorts={"514/udp": {}, "601/tcp": {}, "6514/tcp": {}}),
}
