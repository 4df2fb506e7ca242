from debian import Image, Tree

WAITRESS: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "home/notes": (1000, 0o700), "srv/app/notes/__init__.py": "",
    "srv/app/notes/web.py": """import os
MAX_UPLOAD = int(os.environ.get("MAX_UPLOAD_BYTES", "65536"))
CACHE_PORT = int(os.environ.get("CACHE_PORT", "11211"))
def application(environ, respond):
    respond("200 OK", [])
    return [b"up"]
""", "srv/app/manage.py": "print('nothing to migrate')\n"}
PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-pkg-resources"
IMAGES = {
    "waitress": Image("debian", f"python3-waitress {PYTHON}", WAITRESS, "notes:1000", User="notes", WorkingDir="/srv/app",
                      Cmd=["waitress-serve", "--port=8080", "notes.web:application"], ExposedPorts={"8080/tcp": {}}),
}
