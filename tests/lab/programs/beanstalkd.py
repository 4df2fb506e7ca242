from debian import Image, Tree

BEANSTALKD: Tree = {
    "var/lib/beanstalkd": (100, 0o755), "usr/sbin/sysctl": "->/usr/bin/busybox",
    "entrypoint.sh": '#!/bin/sh\nset -e\nexec beanstalkd -l 0.0.0.0 -p "${BEANSTALKD_PORT:-11300}" "$@"\n'}
IMAGES = {
    "beanstalkd": Image("busybox", "beanstalkd", BEANSTALKD, "beanstalk:100", User="beanstalk", Entrypoint=["/entrypoint.sh"],
                        ExposedPorts={"11300/tcp": {}}),
    "beanstalkd-slim": Image("busybox", "beanstalkd", BEANSTALKD, "beanstalk:100", without="libgcrypt", User="beanstalk",
                             Entrypoint=["/entrypoint.sh"], ExposedPorts={"11300/tcp": {}}),
}
