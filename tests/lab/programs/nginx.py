from debian import Image, NGINX, SCRIPT, Tree, entrypoint


def nginx(owner: int, port: int, main: str, http: str) -> Tree:
    return entrypoint("nginx") | {
        "etc/nginx/nginx.conf": f"{main}\nerror_log /var/log/nginx/error.log notice;\nevents {{}}\nhttp {{\n{http}"
                                "  include /etc/nginx/mime.types;\n  include /etc/nginx/conf.d/*.conf;\n}\n",
        "etc/nginx/conf.d/default.conf": f"server {{\n  listen {port};\n  root /usr/share/nginx/html;\n}}\n",
        "etc/nginx/mime.types": "<-etc/nginx/mime.types", "usr/share/nginx/html/index.html": "<p>up</p>\n",
        "var/log/nginx/access.log": "->/dev/stdout", "var/log/nginx/error.log": "->/dev/stderr",
        "var/cache/nginx": (owner, 0o755), "var/lib/nginx": "->/var/cache/nginx"}


TEMP = "".join(f"  {kind}_temp_path /tmp/{kind};\n" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
IMAGES = {
    "nginx": Image("debian", "nginx nginx-common", nginx(0, 80, "user nginx;\npid /var/run/nginx.pid;", ""), "nginx:101",
                   Entrypoint=SCRIPT, Cmd=NGINX, ExposedPorts={"80/tcp": {}}),
    "nginx-unprivileged": Image("debian", "nginx nginx-common", nginx(101, 8080, "pid /tmp/nginx.pid;", TEMP), "nginx:101",
                                User="101", Entrypoint=SCRIPT, Cmd=NGINX, ExposedPorts={"8080/tcp": {}}),
}
