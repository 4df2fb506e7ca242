from debian import Image, SCRIPT, Tree, entrypoint

ZABBIX: Tree = entrypoint("/usr/sbin/zabbix_agentd") | {
    "var/lib/zabbix": (1997, 0o775), "var/lib/zabbix/enc": (1997, 0o775), "etc/zabbix/zabbix_agentd.d": (1997, 0o775),
    "etc/zabbix/zabbix_agentd.conf": "LogType=console\nPidFile=/tmp/zabbix_agentd.pid\nServer=127.0.0.1\n"
                                     "Include=/etc/zabbix/zabbix_agentd.d/*.conf\n"}
IMAGES = {
    "zabbix-agent": Image("debian", "zabbix-agent", ZABBIX, "zabbix:1997", User="1997", WorkingDir="/var/lib/zabbix", Entrypoint=SCRIPT,
                          Cmd=["/usr/sbin/zabbix_agentd", "--foreground", "-c", "/etc/zabbix/zabbix_agentd.conf"],
                          ExposedPorts={"10050/tcp": {}}),
}
