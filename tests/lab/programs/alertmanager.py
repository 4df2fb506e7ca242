from debian import Image

IMAGES = {
    "alertmanager": Image("busybox", "prometheus-alertmanager", {
        "usr/bin/alertmanager": "<-usr/bin/prometheus-alertmanager", "alertmanager": (65534, 0o755),
        "etc/alertmanager/alertmanager.yml": "route: {receiver: none}\nreceivers: [{name: none}]\n"}, User="nobody",
        WorkingDir="/alertmanager", Entrypoint=["/bin/alertmanager"], ExposedPorts={"9093/tcp": {}},
        Cmd=["--config.file=/etc/alertmanager/alertmanager.yml", "--storage.path=/alertmanager"]),
}
