from debian import Image, PATH, Tree

HTTPD: Tree = {
    "usr/local/apache2/bin/httpd": "<-usr/sbin/apache2", "usr/local/apache2/modules": "->/usr/lib/apache2/modules",
    "usr/local/apache2/logs": (0, 0o755), "usr/local/apache2/conf/extra": (0, 0o755),
    "usr/local/apache2/htdocs/index.html": "<p>up</p>\n",
    "usr/local/bin/httpd-foreground": '#!/bin/sh\nset -e\nrm -f /usr/local/apache2/logs/httpd.pid\n'
                                      'exec httpd -f /usr/local/apache2/conf/httpd.conf -DFOREGROUND "$@"\n',
    "usr/local/apache2/conf/httpd.conf": """ServerRoot /usr/local/apache2
ServerName localhost
Listen 80
LoadModule mpm_event_module modules/mod_mpm_event.so
LoadModule authz_core_module modules/mod_authz_core.so
LoadModule dir_module modules/mod_dir.so
User www-data
Group www-data
PidFile logs/httpd.pid
ErrorLog /proc/self/fd/2
DocumentRoot /usr/local/apache2/htdocs
DirectoryIndex index.html
IncludeOptional conf/extra/*.conf
"""}
IMAGES = {
    "httpd": Image("debian", "apache2-bin libgcc-s1", HTTPD, "www-data:33", Env=[f"{PATH}:/usr/local/apache2/bin"],
                   WorkingDir="/usr/local/apache2", Cmd=["httpd-foreground"], ExposedPorts={"80/tcp": {}}),
}
