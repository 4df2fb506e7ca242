from debian import Image

IMAGES = {
    "mtail": Image("distroless", "mtail", {}, Entrypoint=["/usr/bin/mtail"], WorkingDir="/tmp", ExposedPorts={"3903/tcp": {}}),
    "mtail-nonroot": Image("distroless", "mtail", {}, User="mtail", Entrypoint=["/usr/bin/mtail"], WorkingDir="/tmp",
                           ExposedPorts={"3903/tcp": {}}),
}
