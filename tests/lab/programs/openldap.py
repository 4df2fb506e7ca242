from debian import Image, PATH, SCRIPT, Tree, entrypoint

SET_UP_LDAP = """if [ "$1" = slapd ]; then
  ulimit -n 1024
  cat >/run/slapd/slapd.conf <<CONF
include /etc/ldap/schema/core.schema
pidfile /run/slapd/slapd.pid
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
directory /var/lib/ldap
suffix "$LDAP_ROOT"
rootdn "cn=admin,$LDAP_ROOT"
rootpw "${LDAP_ADMIN_PASSWORD:?the directory needs a password}"
CONF
  set -- "$@" -f /run/slapd/slapd.conf -h "ldap://:${LDAP_PORT:-389}/"
  if [ "$(id -u)" = 0 ]; then
    chown -R openldap:openldap /var/lib/ldap /run/slapd
    set -- "$@" -u openldap -g openldap
  fi
fi
"""
OPENLDAP: Tree = entrypoint("slapd", SET_UP_LDAP) | {
    "etc/ldap/schema/core.schema": "<-etc/ldap/schema/core.schema", "var/lib/ldap": (911, 0o700), "run/slapd": (911, 0o755)}
IMAGES = {
    "openldap": Image("debian", "slapd", OPENLDAP, "openldap:911", without="libperl|libodbc", Entrypoint=SCRIPT,
                      Cmd=["slapd", "-d", "256"], Env=[PATH, "LDAP_ROOT=dc=example,dc=test"], Volumes={"/var/lib/ldap": {}},
                      ExposedPorts={"389/tcp": {}, "636/tcp": {}}),
}
