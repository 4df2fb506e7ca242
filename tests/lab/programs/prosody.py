from debian import Image, SCRIPT, Tree, entrypoint, step_down

PROSODY: Tree = entrypoint("prosody", step_down("prosody", "prosody", "/var/lib/prosody")) | {
    "var/lib/prosody": (101, 0o750), "run/prosody": (101, 0o755), "etc/prosody/certs": (101, 0o750),
    "etc/prosody/conf.d": (0, 0o755), "etc/prosody/prosody.cfg.lua": """modules_enabled = { "roster", "saslauth", "disco", "ping" }
log = { info = "*console" }
pidfile = "/var/run/prosody/prosody.pid"
Include "conf.d/*.cfg.lua"
VirtualHost "localhost"
"""}
CHAT = "prosody lua5.4 lua-bitop lua-expat lua-filesystem lua-sec lua-socket"
IMAGES = {
    "prosody": Image("debian", CHAT, PROSODY, "prosody:101", Entrypoint=SCRIPT, Cmd=["prosody", "-F"],
                     ExposedPorts={"5222/tcp": {}, "5269/tcp": {}, "5280/tcp": {}, "5281/tcp": {}}),
}
