from debian import Image, SCRIPT, Tree, entrypoint

GEARMAND: Tree = entrypoint("gearmand", """if [ "$1" = gearmand ]; then
  shift
  set -- gearmand --log-file=stderr --listen=0.0.0.0 --port="${GEARMAND_PORT:-4730}" --verbose="${VERBOSE:-INFO}" "$@"
fi
""")
IMAGES = {
    "gearmand": Image("busybox", "gearman-job-server", GEARMAND, "gearman:101", User="gearman", Entrypoint=SCRIPT, Cmd=["gearmand"],
                      ExposedPorts={"4730/tcp": {}}),
    "gearmand-slim": Image("busybox", "gearman-job-server", GEARMAND, "gearman:101", without="libhiredis", User="gearman",
                           Entrypoint=SCRIPT, Cmd=["gearmand"], ExposedPorts={"4730/tcp": {}}),
}
