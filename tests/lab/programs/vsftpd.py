from debian import Image, Tree

VSFTPD: Tree = {
    "srv/ftp": (0, 0o755), "run/vsftpd/empty": (0, 0o555),
    # No exec: as the first process, vsftpd crashes when it inherits an orphan.
    "usr/sbin/run-vsftpd.sh": "#!/bin/bash\n/usr/sbin/vsftpd /etc/vsftpd/vsftpd.conf 0>&1\n",
    "etc/vsftpd/vsftpd.conf": "listen=YES\nbackground=NO\nanonymous_enable=YES\nanon_root=/srv/ftp\nseccomp_sandbox=NO\n"}
IMAGES = {
    "vsftpd": Image("debian", "vsftpd", VSFTPD, "ftp:14", Cmd=["/usr/sbin/run-vsftpd.sh"],
                    Volumes={"/srv/ftp": {}}, ExposedPorts={"20/tcp": {}, "21/tcp": {}}),
}
