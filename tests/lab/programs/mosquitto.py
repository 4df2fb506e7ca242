from debian import Image, SCRIPT, entrypoint

IMAGES = {
    "mosquitto": Image("busybox", "mosquitto", entrypoint("mosquitto", '[ "$(id -u)" != 0 ] || chown -R 1883 /mosquitto || true\n') | {
        "mosquitto/config/mosquitto.conf": "# defaults\n", "mosquitto/data": (1883, 0o755), "mosquitto/log": (1883, 0o755)},
        "mosquitto:1883", Entrypoint=SCRIPT, Cmd=["/usr/sbin/mosquitto", "-c", "/mosquitto/config/mosquitto.conf"]),
}
