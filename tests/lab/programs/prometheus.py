from debian import Image

IMAGES = {
    "prometheus": Image("busybox", "prometheus", {
        "etc/prometheus/prometheus.yml": "global: {scrape_interval: 1m}\n", "prometheus": (65534, 0o775)}, User="nobody",
        WorkingDir="/prometheus", Volumes={"/prometheus": {}}, Entrypoint=["/bin/prometheus"], ExposedPorts={"9090/tcp": {}},
        Cmd=["--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus"]),
}
