from debian import Image, Tree

RSYSLOG: Tree = {
    "var/spool/rsyslog": (0, 0o755), "etc/rsyslog.d": (0, 0o755), "logs": (0, 0o755),
    "etc/rsyslog.conf": 'global(workDirectory="/var/spool/rsyslog")\nmodule(load="imtcp")\ninput(type="imtcp" port="514")\n'
                        'include(file="/etc/rsyslog.d/*.conf" mode="optional")\naction(type="omfile" file="/logs/messages")\n'}
IMAGES = {
    "rsyslog": Image("debian", "rsyslog libgcc-s1", RSYSLOG, Cmd=["rsyslogd", "-n"], Volumes={"/logs": {}},
                     ExposedPorts={"514/tcp": {}, "514/udp": {}}),
}
