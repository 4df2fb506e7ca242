from debian import Image, Tree

SQUID: Tree = {
    "var/log/squid": (13, 0o755), "var/spool/squid": (13, 0o755), "etc/squid/conf.d/limits.conf": "max_filedescriptors 1024\n",
    "usr/local/bin/entrypoint.sh": '#!/bin/bash\nset -e\nsquid -N -z\nexec squid "$@"\n',
    "etc/squid/squid.conf": "http_port 3128\nvisible_hostname squid\npinger_enable off\ncoredump_dir /var/spool/squid\n"
                            "include /etc/squid/conf.d/*.conf\nhttp_access allow localhost\nhttp_access deny all\n"}
IMAGES = {
    "squid": Image("debian", "squid squid-common squid-langpack", SQUID, "proxy:13", Entrypoint=["entrypoint.sh"],
                   Cmd=["-f", "/etc/squid/squid.conf", "-NYCd1"], Volumes={"/var/log/squid": {}, "/var/spool/squid": {}},
                   ExposedPorts={"3128/tcp": {}}),
}
