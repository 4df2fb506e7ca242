from debian import Image, Tree

PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib"
UWSGI: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "usr/local/bin/uwsgi": "<-usr/bin/uwsgi-core", "srv/blog/media": (33, 0o755),
    "srv/blog/manage.py": "import sys\nprint('done:', *sys.argv[1:])\n", "srv/blog/blog/__init__.py": "",
    "srv/blog/blog/wsgi.py": 'def application(environ, respond):\n    respond("200 OK", [])\n    return [b"up"]\n',
    "etc/uwsgi/uwsgi.ini": "[uwsgi]\nplugin = python311\nmodule = blog.wsgi\nhttp-socket = :8000\nmaster = true\nneed-app = true\n"
                           "die-on-term = true\nmax-fd = 1024\n"}
IMAGES = {
    "uwsgi": Image("debian", f"uwsgi-core uwsgi-plugin-python3 {PYTHON}", UWSGI, "www-data:33", User="33", WorkingDir="/srv/blog",
                   Cmd=["uwsgi", "--ini", "/etc/uwsgi/uwsgi.ini"], ExposedPorts={"8000/tcp": {}}),
}
