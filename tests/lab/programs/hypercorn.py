from debian import Image, Tree

HYPERCORN: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "etc/ssl/openssl.cnf": "<-etc/ssl/openssl.cnf", "app/gallery/__init__.py": "",
    "usr/local/bin/hypercorn": "#!/usr/local/bin/python\nimport sys\nfrom hypercorn.__main__ import main\nsys.exit(main())\n",
    "app/gallery/asgi.py": """import os
MAX_UPLOAD_BYTES = int(os.environ.get("MAX_UPLOAD_BYTES", "500000"))
async def app(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"up"})
"""}
ASGI = ("python3-hypercorn python3-h11 python3-h2 python3-hpack python3-hyperframe python3-priority python3-toml python3-wsproto "
        "python3-typing-extensions python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib openssl")
SERVE = ["hypercorn", "--bind", "0.0.0.0:8000", "gallery.asgi:app"]
IMAGES = {
    "hypercorn": Image("debian", ASGI, HYPERCORN, "app:1000", User="app", WorkingDir="/app", Cmd=SERVE, ExposedPorts={"8000/tcp": {}}),
    "hypercorn-staged": Image("debian", ASGI, HYPERCORN, User="app", WorkingDir="/app", Cmd=SERVE, ExposedPorts={"8000/tcp": {}}),
}
