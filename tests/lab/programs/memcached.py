from debian import Image, SCRIPT, entrypoint

IMAGES = {
    "memcached": Image("debian", "memcached", entrypoint("memcached"), "memcache:11211", User="memcache", Entrypoint=SCRIPT,
                       Cmd=["memcached"], ExposedPorts={"11211/tcp": {}}),
    "memcached-slim": Image("distroless", "memcached", {}, without="libevent", User="65534", Entrypoint=["/usr/bin/memcached"]),
}
