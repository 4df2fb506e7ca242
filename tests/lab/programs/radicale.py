from debian import Image, SCRIPT, Tree, entrypoint, step_down

RADICALE: Tree = entrypoint("radicale", step_down("radicale", "radicale", "/data")) | {
    "data": (2999, 0o770), "config/config": "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
CALENDARS = ("radicale python3-radicale python3-defusedxml python3-passlib python3-vobject python3-dateutil python3-six python3-tz "
             "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-pkg-resources tzdata gosu")
IMAGES = {
    "radicale": Image("busybox", CALENDARS, RADICALE, "radicale:2999", Entrypoint=SCRIPT, Cmd=["radicale", "--config", "/config/config"],
                      Volumes={"/config": {}, "/data": {}}, ExposedPorts={"5232/tcp": {}}),
}
