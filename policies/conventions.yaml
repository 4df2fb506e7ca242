# How programs usually name their settings, and where images keep their files. seaworthy goes by these for a program that
# the program table does not describe: see docs/programs.md. A name is split into words, and only whole words match.

# What a path is for
config: [config, conf, cfg, configuration, configs, settings, properties, rule, rules, policy, policies]
credential: [cert, certificate, crt, ca, cacert, cacerts, pem, key, privatekey, apikey, jwks, token, secret, password, passwd, htpasswd,
             keystore, truststore, keytab, kubeconfig, tlscert, tlskey, tlscacert, tlspsk, psk, sslcert, sslkey, sslrootcert, license]
credentials: [certs, certificates, keys, tls, ssl, secrets, credential, credentials, creds, tokens]
# Of all credentials, only lists of these are written by hand, and so can have a typing mistake.
password: [password, passwords]
# A variable of this name is a required file, though it does not say "file".
requiredVariable: [credentials, kubeconfig]
written: [out, output, keyout, dump, save, dest, destination, dst, generate, generated, export]
output: [log, logs, logging, pid, cache, tmp, temp, lock, wal, scratch, spool, history]
data: [data, storage, db, database, tsdb, state, work, report, reports, result, results, backup, upload, uploads, checkpoint, snapshot,
       target, status, position, positions]
include: [include]
# Keys of a configuration file that name one file to write.
outputKey: [errorlog, accesslog, logfile, pidfile, pid]
# The program starts without the file.
optional: [optional, try, local, default, fallback, override, host, watch]

# What shape it has
file: [file, files, filename, filepath, bundle]
directory: [dir, dirs, directory, folder, root, home]
path: [path, paths, location, locations]

# What is no file in the container
notAFile: [url, uri, prefix, route, endpoint, metrics, telemetry, base, context, redirect, health, healthz, ready, readiness, liveness,
           ping, callback, api, http, web, pattern, regex, regexp, exclude, include, ignore, filter, match, cgroup, cgroups, socket, sock,
           address, addr, listen, mount, subject, subj, topic]
remote: [vault, consul, etcd, zk, zookeeper, znode, ssm, parameter, s3, gcs, hdfs, remote, url, uri, route, endpoint, oauth, oidc]
node: [host, hostpath, kubelet]
searchPathVariable: [PATH, HOME, SHELL, CLASSPATH, PYTHONPATH, GOPATH, NODE_PATH, LD_LIBRARY_PATH, LD_PRELOAD]

# Where a program serves
listen: [port, listen, listener, listening, bind]
address: [addr, address, interface, socket]
# These do not say which of several listeners is meant.
anyListener: [http, web, server, app]
# The address is somebody else's.
peer: [advertise, advertised, external, public, upstream, backend, target, proxy, remote, peer, client]
# A variable that may hold any flag.
options: [opts, options, args]
tls: [tls, ssl, https, secure, acme, cert, certs, certificate, certificates, crt, pem, keystore]
switch: [enable, enabled, use, serving]
off: ["false", "0", "off", "no"]

# How it starts. These match a whole name, with its words joined.
foreground: [foreground, dforeground, keepinforeground, nodaemon, nodaemonize, nodetach, nofork, dontfork, startfg]
foregroundLetter: [f, F, "n", "N", d, D]

# The ends of file names
linesExtension: [conf, cfg, cnf, ini, properties]
configExtension: [yaml, yml, json, toml, xml, hcl, rego]
certificateExtension: [pem, crt, cert]
keyExtension: [key, jks, p12, pfx, keystore, keytab]
programExtension: [sh, py, js, rb, log, pid]

# Directories, each with all that is below it
fileSystemRoot: [/etc, /var, /opt, /usr, /run, /home, /root, /mnt, /srv, /tmp, /app, /data, /conf, /config, /configs, /cert, /certs, /tls,
                 /ssl, /secrets, /credentials]
scratchDirectory: [/tmp, /var/tmp, /run, /var/run]
stateDirectory: [/data, /var/lib]
# A server's own directory is in one of these, under its name.
serverDirectory: [/var/lib, /run]

# Files that most images have
usualFile: [ca-certificates.crt, ca-bundle.crt, ca-bundle.pem, tls-ca-bundle.pem, cacerts, openssl.cnf, ssl-cert-snakeoil.pem,
            ssl-cert-snakeoil.key, /etc/ssl/cert.pem, /etc/pki/tls/cert.pem, /etc/pki/tls/certs, /etc/passwd, /etc/group, /etc/os-release]

# Names that say nothing of one volume or image
filler: [volume, vol, cm, configmap, etc, var, mnt, run]
anyProgram: [app, api, web, server, service, config]
