from debian import Image, Tree

SUPERVISOR: Tree = {
    "var/log/supervisor": (0, 0o755), "srv/site/index.html": "<p>up</p>\n",
    "etc/supervisor/supervisord.conf": "[supervisord]\nlogfile=/var/log/supervisor/supervisord.log\npidfile=/var/run/supervisord.pid\n"
                                       "childlogdir=/var/log/supervisor\n\n[include]\nfiles = /etc/supervisor/conf.d/*.conf\n",
    "etc/supervisor/conf.d/site.conf": "[program:site]\ncommand=python3 -m http.server 8000\ndirectory=/srv/site\nuser=www-data\n"}
PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-pkg-resources"
IMAGES = {
    "supervisor": Image("debian", f"supervisor {PYTHON}", SUPERVISOR, "www-data:33", ExposedPorts={"8000/tcp": {}},
                        Cmd=["/usr/bin/supervisord", "-n", "-c", "/etc/supervisor/supervisord.conf"]),
}
