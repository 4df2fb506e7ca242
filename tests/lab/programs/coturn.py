from debian import Image, SCRIPT, Tree

COTURN: Tree = {
    "var/lib/coturn": (65534, 0o755), "var/lib/turn": "->/var/lib/coturn", "etc/coturn": (0, 0o755),
    "usr/local/bin/docker-entrypoint.sh": '#!/bin/bash\nif [[ "$1" == -* ]]; then\n  set -- turnserver "$@"\nfi\nexec "$@"\n'}
IMAGES = {
    "coturn": Image("debian", "coturn", COTURN, User="nobody:nobody", Entrypoint=SCRIPT, Cmd=["--log-file=stdout"],
                    Volumes={"/var/lib/coturn": {}}, ExposedPorts={"3478/tcp": {}, "3478/udp": {}, "5349/tcp": {}}),
}
