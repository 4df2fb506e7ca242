from debian import Image, Tree

ICECAST: Tree = {
    "usr/bin/icecast": "<-usr/bin/icecast2", "var/log/icecast": (101, 0o755), "etc/mime.types": "text/css css\n",
    "usr/share/icecast2/web/status-json.xsl": "<-etc/icecast2/web/status-json.xsl",
    "etc/icecast.xml": """<icecast>
  <listen-socket><port>8000</port></listen-socket>
  <paths>
    <logdir>/var/log/icecast</logdir>
    <webroot>/usr/share/icecast2/web</webroot>
    <adminroot>/usr/share/icecast2/admin</adminroot>
  </paths>
  <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
</icecast>
"""}
STREAM = ["icecast", "-c", "/etc/icecast.xml"]
IMAGES = {
    "icecast": Image("busybox", "icecast2", ICECAST, "icecast:101", User="icecast", Cmd=STREAM, ExposedPorts={"8000/tcp": {}}),
    "icecast-slim": Image("distroless", "icecast2", ICECAST, "icecast:101", without="libogg", User="101", Cmd=STREAM,
                          ExposedPorts={"8000/tcp": {}}),
}
