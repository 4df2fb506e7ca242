from debian import Image, Tree

SNMP_EXPORTER: Tree = {
    "usr/bin/snmp_exporter": "<-usr/bin/prometheus-snmp-exporter",
    "etc/snmp_exporter/snmp.yml": "uptime:\n  get: [1.3.6.1.2.1.1.3.0]\n"
                                  "  metrics: [{name: sysUpTime, oid: 1.3.6.1.2.1.1.3, type: gauge}]\n"}
SNMP_CMD = ["--config.file=/etc/snmp_exporter/snmp.yml"]
IMAGES = {
    "snmp-exporter": Image("busybox", "prometheus-snmp-exporter", SNMP_EXPORTER, Entrypoint=["/bin/snmp_exporter"], Cmd=SNMP_CMD,
                           ExposedPorts={"9116/tcp": {}}),
    "snmp-exporter-scratch": Image("scratch", "prometheus-snmp-exporter", SNMP_EXPORTER, without=".", User="65534",
                                   Entrypoint=["/usr/bin/snmp_exporter"], Cmd=SNMP_CMD, ExposedPorts={"9116/tcp": {}}),
}
