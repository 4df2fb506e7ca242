from debian import Image, SCRIPT, Tree, entrypoint, step_down

TARANTOOL: Tree = entrypoint("tarantool", step_down("tarantool", "tarantool", "/var/lib/tarantool /var/run/tarantool")) | {
    "var/lib/tarantool": (999, 0o755), "run/tarantool": (999, 0o755), "etc/protocols": "ip 0 IP\ntcp 6 TCP\nudp 17 UDP\n",
    "opt/tarantool/init.lua": """local data = "/var/lib/tarantool"
box.cfg{listen = os.getenv("TARANTOOL_PORT") or 3301, memtx_dir = data, wal_dir = data, vinyl_dir = data, memtx_memory = 64 * 2^20}
local user = os.getenv("TARANTOOL_USER_NAME")
if user then
  box.schema.user.create(user, {password = os.getenv("TARANTOOL_USER_PASSWORD"), if_not_exists = true})
end
box.schema.space.create("carts", {if_not_exists = true})
"""}
IMAGES = {
    "tarantool": Image("debian", "tarantool", TARANTOOL, "tarantool:999", WorkingDir="/opt/tarantool", Entrypoint=SCRIPT,
                       Cmd=["tarantool", "/opt/tarantool/init.lua"], Volumes={"/var/lib/tarantool": {}}, ExposedPorts={"3301/tcp": {}}),
}
