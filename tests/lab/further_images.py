#!/usr/bin/env python3
"""Further images of real programs, from Debian's packages, for the cases in fresh/further.yaml.

    ./further_images.py fetch                 unpack the packages into the lab's cache; installs nothing
    ./cluster exec ./further_images.py push   push public.test/real/NAME:1
"""
import io
import struct
import sys
import tarfile

import images
from real_images import BASES, CACHE, PATH, SCRIPT, Image, Tree, contents, entrypoint, gather, main, step_down, tar

DNSMASQ: Tree = {
    "etc/dnsmasq.d": (0, 0o755),
    "etc/dnsmasq.conf": "no-resolv\nlog-facility=-\nuser=dnsmasq\ngroup=dnsmasq\npid-file=\nconf-dir=/etc/dnsmasq.d,*.conf\n"}
STUNNEL: Tree = {"usr/local/bin/stunnel": "<-usr/bin/stunnel4", "etc/stunnel": (0, 0o755)}
PUSHGATEWAY: Tree = {"usr/bin/pushgateway": "<-usr/bin/prometheus-pushgateway", "pushgateway": (65534, 0o755)}
REGISTRY: Tree = {
    "usr/bin/registry": "<-usr/bin/docker-registry", "var/lib/registry": (0, 0o755),
    "etc/docker/registry/config.yml": "version: 0.1\nstorage: {filesystem: {rootdirectory: /var/lib/registry}}\nhttp: {addr: ':5000'}\n"}
SERVE = ["serve", "/etc/docker/registry/config.yml"]
RUBY: Tree = {
    "usr/local/bin/ruby": "<-usr/bin/ruby3.1", "home/app": (1000, 0o750), "home/app/shop": (1000, 0o755),
    "home/app/shop/config/settings.json": '{"greeting": "up"}\n',
    "home/app/shop/bin/worker": "#!/usr/bin/ruby2.7\nloop { sleep 3 }\n",
    "home/app/shop/server.rb": """require "json"
require "webrick"
settings = JSON.parse(File.read("config/settings.json"))
server = WEBrick::HTTPServer.new(Port: 3000, DoNotReverseLookup: true)
server.mount_proc("/") { |_, reply| reply.body = settings["greeting"] }
server.start
"""}
SSHD: Tree = {
    "run/sshd": (0, 0o755),
    "etc/ssh/sshd_config": "HostKey /etc/ssh/keys/host_key\nPasswordAuthentication no\nPidFile none\nSubsystem sftp internal-sftp\n",
    "entrypoint.sh": """#!/bin/sh
set -e
if [ ! -f /etc/ssh/keys/host_key ]; then
  mkdir -p /etc/ssh/keys
  ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/keys/host_key
fi
for script in /etc/sftp.d/*.sh; do
  [ ! -f "$script" ] || . "$script"
done
exec /usr/sbin/sshd -D -e -p "${SFTP_PORT:-22}"
"""}
RSYNC: Tree = {"data": (0, 0o755), "usr/bin/sysctl": "->busybox",
               "etc/rsyncd.conf": "log file = /dev/stdout\nuse chroot = no\nreverse lookup = no\n[data]\npath = /data\n"}
INFLUXDB: Tree = entrypoint("influxd", step_down("influxd", "influxdb", "/var/lib/influxdb/data")) | {
    "var/lib/influxdb": (1500, 0o755),
    "etc/influxdb/influxdb.conf": '[meta]\ndir = "/var/lib/influxdb/meta"\n'
                                  '[data]\ndir = "/var/lib/influxdb/data"\nwal-dir = "/var/lib/influxdb/wal"\n'}
IMAGES = {
    "dnsmasq": Image("busybox", "dnsmasq-base", DNSMASQ, "dnsmasq:100", Entrypoint=["dnsmasq"], Cmd=["--keep-in-foreground"],
                     ExposedPorts={"53/tcp": {}, "53/udp": {}}),
    "stunnel": Image("debian", "stunnel4 libgcc-s1", STUNNEL, "stunnel:100", Cmd=["stunnel", "/etc/stunnel/stunnel.conf"]),
    "stunnel-slim": Image("distroless", "stunnel4 libgcc-s1", STUNNEL, without="libwrap",
                          Entrypoint=["/usr/local/bin/stunnel", "/etc/stunnel/stunnel.conf"]),
    "pushgateway": Image("busybox", "prometheus-pushgateway", PUSHGATEWAY, User="65534", WorkingDir="/pushgateway",
                         Entrypoint=["/bin/pushgateway"], ExposedPorts={"9091/tcp": {}}),
    "pushgateway-distroless": Image("distroless", "prometheus-pushgateway", PUSHGATEWAY, User="prometheus",
                                    Entrypoint=["/bin/pushgateway"], ExposedPorts={"9091/tcp": {}}),
    "registry": Image("busybox", "docker-registry", REGISTRY, Entrypoint=["registry"], Cmd=SERVE,
                      Volumes={"/var/lib/registry": {}}, ExposedPorts={"5000/tcp": {}}),
    "registry-scratch": Image("scratch", "docker-registry", REGISTRY, without=".", Entrypoint=["/usr/bin/registry"], Cmd=SERVE),
    "ruby": Image("debian", "ruby3.1 libruby3.1 ruby-rubygems rubygems-integration ruby-webrick", RUBY, "app:1000", User="1000",
                  WorkingDir="/home/app/shop", Cmd=["ruby", "/home/app/shop/server.rb"], ExposedPorts={"3000/tcp": {}}),
    "sshd": Image("debian", "openssh-server openssh-client", SSHD, "sshd:100", Entrypoint=["/entrypoint.sh"], ExposedPorts={"22/tcp": {}}),
    "rsync": Image("busybox", "rsync", RSYNC, Cmd=["rsync", "--daemon", "--no-detach"], ExposedPorts={"873/tcp": {}}),
    "influxdb": Image("debian", "influxdb", INFLUXDB, "influxdb:1500", Env=[PATH, "INFLUXDB_REPORTING_DISABLED=true"],
                      Entrypoint=SCRIPT, Cmd=["influxd"], ExposedPorts={"8086/tcp": {}})}


def push_setcap() -> None:
    """dnsmasq as a user, after `setcap cap_net_bind_service=ep`. A Tree holds no attributes, so the program has its own layer."""
    packaged = {name: path for package in (CACHE / "packages").iterdir() for name, path in contents(package).items()}
    base = gather(BASES["busybox"], packaged, {})
    accounts: Tree = {"etc/passwd": "root:x:0:0::/:/bin/sh\ndnsmasq:x:100:100::/:/bin/sh\n", "etc/group": "root:x:0:\ndnsmasq:x:100:\n"}
    program, entry, out = packaged["usr/sbin/dnsmasq"].read_bytes(), tarfile.TarInfo("usr/sbin/dnsmasq"), io.BytesIO()
    entry.size, entry.mode = len(program), 0o755
    entry.pax_headers = {"SCHILY.xattr.security.capability": struct.pack("<5I", 0x02000001, 1 << 10, 0, 0, 0).decode()}
    with tarfile.open(fileobj=out, mode="w", format=tarfile.PAX_FORMAT) as archive:
        archive.addfile(entry, io.BytesIO(program))
    image = IMAGES["dnsmasq"]
    images.push("public.test/real/dnsmasq-setcap:1", [tar(base), tar(gather(image, packaged, base) | accounts), out.getvalue()],
                ("amd64",), Env=[PATH], User="100", **image.config)


if __name__ == "__main__":
    main(IMAGES)
    if sys.argv[1] == "push":
        push_setcap()
