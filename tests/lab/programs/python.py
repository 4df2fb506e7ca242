from debian import Image

WSGI = """import os
REDIS = os.environ.get("REDIS_HOST", "localhost"), int(os.environ.get("REDIS_PORT", "6379"))
def app(environ, respond):
    respond("200 OK", [])
    return [b"up"]
"""
IMAGES = {
    "python": Image("debian", "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib gunicorn "
                    "python3-gunicorn python3-pkg-resources openssl", {
        "usr/local/bin/python": "->/usr/bin/python3", "etc/ssl/openssl.cnf": "<-etc/ssl/openssl.cnf", "app/shop/__init__.py": "",
        "app/shop/wsgi.py": WSGI, "app/shop/migrate.py": "print('migrated')\n"}, "app:1000", User="1000", WorkingDir="/app",
        Cmd=["gunicorn", "--bind", "0.0.0.0:8000", "shop.wsgi:app"], ExposedPorts={"8000/tcp": {}}),
}
