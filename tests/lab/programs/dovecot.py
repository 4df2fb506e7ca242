from debian import Image, Tree

DOVECOT: Tree = {
    "srv/mail": (1000, 0o755), "var/lib/dovecot": (0, 0o755), "etc/dovecot/conf.d": (0, 0o755),
    "etc/dovecot/dovecot.conf": """protocols = imap
listen = *
log_path = /dev/stdout
ssl = no
mail_location = maildir:/srv/mail/%u
mail_uid = vmail
mail_gid = vmail
passdb {
  driver = passwd-file
  args = /etc/dovecot/users
}
!include_try /etc/dovecot/conf.d/*.conf
""", "etc/dovecot/users": ""}
IMAGES = {
    "dovecot": Image("debian", "dovecot-core dovecot-imapd libgcc-s1", DOVECOT, "dovecot:101 dovenull:102 vmail:1000",
                     Cmd=["/usr/sbin/dovecot", "-F"], Volumes={"/srv/mail": {}}, ExposedPorts={"143/tcp": {}, "993/tcp": {}}),
}
