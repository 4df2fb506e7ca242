from debian import Image, Tree

WEBHOOK: Tree = {"usr/local/bin/webhook": "<-usr/bin/webhook", "etc/webhook": (0, 0o755)}
IMAGES = {
    "webhook": Image("busybox", "webhook", WEBHOOK, WorkingDir="/etc/webhook", Entrypoint=["/usr/local/bin/webhook"],
                     Volumes={"/etc/webhook": {}}, ExposedPorts={"9000/tcp": {}}),
    "webhook-nonroot": Image("distroless", "webhook", WEBHOOK, User="webhook:webhook", Entrypoint=["/usr/local/bin/webhook"],
                             ExposedPorts={"9000/tcp": {}}),
}
