from debian import Image, Tree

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
IMAGES = {
    "sshd": Image("debian", "openssh-server openssh-client", SSHD, "sshd:100", Entrypoint=["/entrypoint.sh"], ExposedPorts={"22/tcp": {}}),
}
