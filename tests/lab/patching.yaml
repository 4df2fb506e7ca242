rules: {read-only-write: patch, no-permission: patch, bad-variable: patch, host-network-dns: patch, probe-port: patch}
