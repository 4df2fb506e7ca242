from debian import Image, PATH, Tree

CACHER: Tree = {
    "var/cache/apt-cacher-ng": (101, 0o755), "var/log/apt-cacher-ng": (101, 0o755),
    "etc/apt-cacher-ng/acng.conf": "CacheDir: /var/cache/apt-cacher-ng\nLogDir: /var/log/apt-cacher-ng\n"
                                   "SupportDir: /usr/lib/apt-cacher-ng\nReportPage: acng-report.html\nForeGround: 1\n",
    "usr/sbin/entrypoint.sh": """#!/bin/bash
set -e
for directory in /run/apt-cacher-ng "$APT_CACHER_NG_CACHE_DIR" "$APT_CACHER_NG_LOG_DIR"; do
  mkdir -p "$directory"
  chown -R "$APT_CACHER_NG_USER" "$directory"
done
if [[ $# == 0 || $1 == -* ]]; then
  exec gosu "$APT_CACHER_NG_USER" apt-cacher-ng -c /etc/apt-cacher-ng "$@"
fi
exec "$@"
"""}
IMAGES = {
    "apt-cacher-ng": Image("debian", "apt-cacher-ng", CACHER, "apt-cacher-ng:101", Entrypoint=["/sbin/entrypoint.sh"],
                           Env=[PATH, "APT_CACHER_NG_CACHE_DIR=/var/cache/apt-cacher-ng", "APT_CACHER_NG_LOG_DIR=/var/log/apt-cacher-ng",
                                "APT_CACHER_NG_USER=apt-cacher-ng"], ExposedPorts={"3142/tcp": {}}),
}
