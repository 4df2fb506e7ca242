#!/usr/bin/env python3
"""Images of eight web servers, proxies and application servers, from Debian's packages, for the cases in fresh/servers.yaml.

    ./server_images.py fetch                 unpack the packages into the lab's cache; installs nothing; needs a JDK
    ./cluster exec ./server_images.py push   push public.test/real/NAME:1
"""
import struct
import sys

from real_images import CACHE, NET_BIND_SERVICE, PATH, SCRIPT, Image, Tree, contents, entrypoint, main, push_with_capabilities, run

JRE, ARM_H2O = CACHE / "tomcat-jre", CACHE / "h2o-arm64"
MODULES = "java.desktop,java.instrument,java.management,java.naming,java.security.jgss,java.sql,jdk.unsupported"
TOMCAT: Tree = {f"usr/local/tomcat/bin/{name}": f"<-usr/share/tomcat10/bin/{name}" for name in ("catalina.sh", "setclasspath.sh")}
TOMCAT |= {f"usr/local/tomcat/{name}": f"->/usr/share/tomcat10/{name}" for name in ("bin/bootstrap.jar", "bin/tomcat-juli.jar", "lib")}
TOMCAT |= {f"usr/local/tomcat/{name}": (0, 0o1777) for name in ("logs", "temp", "work")}
TOMCAT |= contents(JRE)
TOMCAT |= {
    "usr/local/tomcat/webapps/ROOT/index.html": "<p>up</p>\n",
    "usr/local/tomcat/conf/catalina.properties": 'common.loader="${catalina.home}/lib/*.jar"\n'
                                                 "tomcat.util.scan.StandardJarScanFilter.jarsToSkip=*.jar\n",
    "usr/local/tomcat/conf/logging.properties": "handlers = java.util.logging.ConsoleHandler\n",
    "usr/local/tomcat/conf/server.xml": """<Server port="8005" shutdown="SHUTDOWN">
  <Service name="Catalina">
    <Connector port="8080" protocol="HTTP/1.1"/>
    <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
  </Service>
</Server>
""",
    "usr/local/tomcat/conf/web.xml": """<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
  <servlet><servlet-name>files</servlet-name><servlet-class>org.apache.catalina.servlets.DefaultServlet</servlet-class></servlet>
  <servlet-mapping><servlet-name>files</servlet-name><url-pattern>/</url-pattern></servlet-mapping>
  <welcome-file-list><welcome-file>index.html</welcome-file></welcome-file-list>
</web-app>
"""}
SQUID: Tree = {
    "var/log/squid": (13, 0o755), "var/spool/squid": (13, 0o755), "etc/squid/conf.d/limits.conf": "max_filedescriptors 1024\n",
    "usr/local/bin/entrypoint.sh": '#!/bin/bash\nset -e\nsquid -N -z\nexec squid "$@"\n',
    "etc/squid/squid.conf": "http_port 3128\nvisible_hostname squid\npinger_enable off\ncoredump_dir /var/spool/squid\n"
                            "include /etc/squid/conf.d/*.conf\nhttp_access allow localhost\nhttp_access deny all\n"}
PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib"
UWSGI: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "usr/local/bin/uwsgi": "<-usr/bin/uwsgi-core", "srv/blog/media": (33, 0o755),
    "srv/blog/manage.py": "import sys\nprint('done:', *sys.argv[1:])\n", "srv/blog/blog/__init__.py": "",
    "srv/blog/blog/wsgi.py": 'def application(environ, respond):\n    respond("200 OK", [])\n    return [b"up"]\n',
    "etc/uwsgi/uwsgi.ini": "[uwsgi]\nplugin = python311\nmodule = blog.wsgi\nhttp-socket = :8000\nmaster = true\nneed-app = true\n"
                           "die-on-term = true\nmax-fd = 1024\n"}
UVICORN_PACKAGES = (f"{PYTHON} uvicorn python3-uvicorn python3-asgiref python3-click python3-h11 python3-wsproto "
                    "python3-typing-extensions python3-pkg-resources")
UVICORN: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "code/app/__init__.py": "",
    "code/app/main.py": """async def app(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"up"})
"""}
SERVE = ["uvicorn", "app.main:app", "--host", "0.0.0.0"]
PUMA_PACKAGES = "ruby ruby3.1 libruby3.1 ruby-rubygems rubygems-integration puma ruby-nio4r ruby-rack"
PUMA_START = '#!/bin/bash\nset -e\nmkdir -p tmp/pids\nexec "$@"\n'
PUMA: Tree = {
    "home/rails": (1000, 0o750), "home/rails/store/tmp": (1000, 0o755), "home/rails/store/tmp/pids": (1000, 0o755),
    "usr/local/bin/docker-entrypoint": PUMA_START,
    "home/rails/store/config/puma.rb": 'port ENV.fetch("PORT", 3000)\nthreads 1, 3\npidfile "tmp/pids/server.pid"\n',
    "home/rails/store/config.ru": 'require "uri"\nDATABASE = URI.parse(ENV.fetch("DATABASE_URL", "postgres://localhost/store"))\n'
                                  'run ->(_) { [200, {}, ["up"]] }\n'}
TWEMPROXY: Tree = {
    "var/log/nutcracker/nutcracker.log": "->/dev/stderr",
    "etc/nutcracker/nutcracker.yml": "cache:\n  listen: 0.0.0.0:22121\n  redis: true\n  servers:\n    - 127.0.0.1:6379:1\n"}
H2O: Tree = {
    "var/www/html/index.html": "<p>up</p>\n",
    "etc/h2o/h2o.conf": 'user: h2o\nlisten: 80\nhosts:\n  default:\n    paths:\n      "/": {file.dir: /var/www/html}\n'}
DNSDIST: Tree = entrypoint("dnsdist") | {
    "etc/dnsdist/conf.d": (0, 0o755),
    "etc/dnsdist/dnsdist.conf": 'setLocal("0.0.0.0:53")\nsetSecurityPollSuffix("")\nincludeDirectory("/etc/dnsdist/conf.d")\n'}


def uvicorn(user: str) -> Image:
    return Image("debian", UVICORN_PACKAGES, UVICORN, "api:1000", User=user, WorkingDir="/code", Cmd=SERVE, ExposedPorts={"8000/tcp": {}})


def puma(start: str) -> Image:
    return Image("debian", PUMA_PACKAGES, PUMA | {"usr/local/bin/docker-entrypoint": start}, "rails:1000", User="1000:1000",
                 WorkingDir="/home/rails/store", Entrypoint=["/usr/local/bin/docker-entrypoint"], Cmd=["puma", "-C", "config/puma.rb"],
                 ExposedPorts={"3000/tcp": {}})


def twemproxy(base: str, without: str = "^$") -> Image:
    return Image(base, "nutcracker", TWEMPROXY, without=without, User="65534", Entrypoint=["/usr/sbin/nutcracker"],
                 Cmd=["-c", "/etc/nutcracker/nutcracker.yml"], ExposedPorts={"22121/tcp": {}, "22222/tcp": {}})


def h2o(more: Tree) -> Image:
    return Image("busybox", "h2o", H2O | more, "h2o:100", Cmd=["h2o", "--conf", "/etc/h2o/h2o.conf"], ExposedPorts={"80/tcp": {}})


IMAGES = {
    "tomcat": Image("debian", "tomcat10-common libtomcat10-java libeclipse-jdt-core-java", TOMCAT, WorkingDir="/usr/local/tomcat",
                    Env=[f"{PATH}:/usr/local/tomcat/bin:/opt/java/openjdk/bin", "JAVA_HOME=/opt/java/openjdk",
                         "CATALINA_HOME=/usr/local/tomcat"], Cmd=["catalina.sh", "run"], ExposedPorts={"8080/tcp": {}}),
    "squid": Image("debian", "squid squid-common squid-langpack", SQUID, "proxy:13", Entrypoint=["entrypoint.sh"],
                   Cmd=["-f", "/etc/squid/squid.conf", "-NYCd1"], Volumes={"/var/log/squid": {}, "/var/spool/squid": {}},
                   ExposedPorts={"3128/tcp": {}}),
    "uwsgi": Image("debian", f"uwsgi-core uwsgi-plugin-python3 {PYTHON}", UWSGI, "www-data:33", User="33", WorkingDir="/srv/blog",
                   Cmd=["uwsgi", "--ini", "/etc/uwsgi/uwsgi.ini"], ExposedPorts={"8000/tcp": {}}),
    "uvicorn": uvicorn("1000"), "uvicorn-appuser": uvicorn("appuser"),
    "puma": puma(PUMA_START), "puma-windows": puma(PUMA_START.replace("\n", "\r\n")),
    "twemproxy": twemproxy("busybox"), "twemproxy-distroless": twemproxy("distroless", "libyaml"),
    "twemproxy-scratch": twemproxy("scratch", "."),
    "h2o": h2o({}), "h2o-crossbuilt": h2o({"usr/bin/h2o": ARM_H2O}),
    "dnsdist": Image("debian", "dnsdist libperl5.36", DNSDIST, "pdns:953", User="pdns", Entrypoint=SCRIPT,
                     Cmd=["dnsdist", "--supervised", "--disable-syslog"], ExposedPorts={"53/tcp": {}, "53/udp": {}})}


def build() -> None:
    """A Java runtime for Tomcat, and a copy of h2o that is marked for arm64."""
    if not JRE.exists():
        run("jlink", f"--add-modules={MODULES}", "--no-header-files", "--no-man-pages", f"--output={JRE}/opt/java/openjdk")
    program = (CACHE / "packages/h2o/usr/bin/h2o").read_bytes()
    ARM_H2O.write_bytes(program[:18] + struct.pack("<H", 183) + program[20:])
    ARM_H2O.chmod(0o755)


if __name__ == "__main__":
    main(IMAGES)
    if sys.argv[1] == "push":
        push_with_capabilities("dnsdist-setcap", IMAGES["dnsdist"], "usr/bin/dnsdist", NET_BIND_SERVICE)
    else:
        build()
