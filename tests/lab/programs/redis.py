from debian import Image, SCRIPT, entrypoint, step_down

IMAGES = {
    "redis": Image("debian", "redis-server redis-tools", entrypoint("redis-server", step_down("redis-server", "redis", ".")) | {
        "data": (999, 0o755)}, "redis:999", WorkingDir="/data", Volumes={"/data": {}}, Entrypoint=SCRIPT, Cmd=["redis-server"],
        ExposedPorts={"6379/tcp": {}}),
}
