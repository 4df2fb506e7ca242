from debian import Image, PATH

IMAGES = {
    "caddy": Image("busybox", "caddy", {
        "etc/caddy/Caddyfile": ":80\nrespond up\n", "config/caddy": (0, 0o755), "data/caddy": (0, 0o755), "srv": (0, 0o755)},
        Env=[PATH, "XDG_CONFIG_HOME=/config", "XDG_DATA_HOME=/data"], WorkingDir="/srv", ExposedPorts={"80/tcp": {}, "443/tcp": {}},
        Cmd=["caddy", "run", "--config", "/etc/caddy/Caddyfile", "--adapter", "caddyfile"]),
}
