# The part of the program table that is about standard tools and wrappers: see docs/programs.md.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
programs:
  - {name: quick tools, tool: quick, executables: [echo, printf, "true", "false", test, "[", ls, pwd, date, hostname, whoami, printenv, tty]}
  - {name: uname, tool: uname, executables: [uname]}
  - {name: sort, tool: sort, executables: [sort]}
  - name: harmless tools
    tool: harmless
    executables: [grep, egrep, awk, cut, tr, head, wc, uniq, seq, expr, stat, readlink, realpath, which, base64, md5sum, sha256sum,
                  envsubst, df, du, ps, pgrep, pidof, getent, nslookup, dig, nproc, sync, cmp, diff, pg_isready, inotifywait,
                  sha1sum, sha512sum, dpkg-query, mountpoint, getconf, od, comm, paste, rev, tac, logger]
  - {name: nc, tool: client, executables: [nc, ncat, netcat]}
  - {name: sleep, tool: sleep, executables: [sleep]}
  - {name: tail, tool: tail, executables: [tail]}
  - {name: cat, tool: cat, executables: [cat]}
  - {name: editors, tool: edit, executables: [mkfifo, mknod, truncate]}
  - {name: sed, tool: sed, executables: [sed]}
  - {name: mktemp, tool: mktemp, executables: [mktemp]}
  - {name: rm, tool: remove, executables: [rm, rmdir]}
  - {name: cp, tool: copy, executables: [cp]}
  - {name: ln, tool: link, executables: [ln, mv, install]}
  - {name: mkdir, tool: makeDirectory, executables: [mkdir]}
  - {name: touch, tool: touch, executables: [touch]}
  - {name: tee, tool: tee, executables: [tee]}
  - {name: chown, tool: changeOwner, executables: [chown]}
  - {name: chmod, tool: changeMode, executables: [chmod, chgrp]}
  - {name: find, tool: find, executables: [find]}
  - {name: sysctl, tool: sysctl, executables: [sysctl]}
  - {name: id, tool: id, executables: [id]}
  - {name: dirname, tool: dirname, executables: [dirname]}
  - {name: basename, tool: basename, executables: [basename]}
  - {name: pkill, tool: signal, executables: [kill, pkill, killall]}
  - name: installers
    tool: installer
    otherModes: [manifest, info, list, version]
    executables: [apk, apt, apt-get, dpkg, yum, dnf, microdnf, zypper, rpm, install_packages, pip, pip3, pipx, uv, poetry, conda, npm,
                  yarn, pnpm, gem, bundle, go, cargo, composer, make, tar, unzip, git, update-alternatives]
  - name: tools whose paths are elsewhere, or of their own making
    tool: opaque
    executables: [ssh, scp, docker, podman, nerdctl, ctr, crictl, kubectl, oc, systemd-run, mount, umount,
                  keytool, ssh-keygen, runuser, sudo, watch, xargs]
  - {name: curl, executables: [curl], paths: [{settings: [c, cookie-jar], role: optional}]}

  - {name: su, tool: opaque, executables: [su], wrapper: {operands: 1, user: "@1", switches: [p, m], flagsAnywhere: true}}
  - {name: nsenter, tool: opaque, executables: [nsenter], changesRoot: true}
  - name: chroot
    changesRoot: true
    tool: opaque
    executables: [chroot]
    syntax: {valueFlags: [userspec]}
    wrapper: {operands: 1, onlyOperand: /, user: userspec}
  - {name: nice, executables: [nice], syntax: {valueFlags: ["n", adjustment]}, wrapper: {}}
  - {name: numactl, executables: [numactl], syntax: {valueFlags: [interleave]}, wrapper: {}}
  - {name: nohup, executables: [nohup, with-contenv], wrapper: {}}
  - {name: env, executables: [env], wrapper: {setsVariables: true}}
  - {name: gosu, executables: [gosu, su-exec, s6-setuidgid], wrapper: {operands: 1, user: "@1"}}
  - name: setpriv
    executables: [setpriv]
    syntax: {valueFlags: [reuid, regid]}
    wrapper: {switches: [clear-groups, init-groups, nnp, no-new-privs], user: reuid}
  - name: tini
    executables: [tini, tini-static, docker-init, dumb-init, catatonit]
    syntax: {valueFlags: [p, e, r, rewrite]}
    wrapper: {switches: [g, s, v, vv, w, c, single-child, verbose]}
  - {name: timeout, executables: [timeout], syntax: {valueFlags: [s, signal, k, kill-after, t]}, wrapper: {operands: 1, limitsTime: true}}
  - name: busybox
    executables: [busybox]
    wrapper: {}
    builtIns:
      ["[", "[[", acpid, adjtimex, ar, arch, arp, arping, ascii, ash, awk, base64, basename, bc, blkdiscard, blockdev, brctl,
       bunzip2, busybox, bzcat, bzip2, cal, cat, chgrp, chmod, chown, chroot, chvt, clear, cmp, cp, cpio, crc32, crond, crontab,
       cttyhack, cut, date, dc, dd, deallocvt, depmod, devmem, df, diff, dirname, dmesg, dnsdomainname, dos2unix, dpkg, dpkg-deb,
       du, dumpkmap, dumpleases, echo, ed, egrep, env, expand, expr, factor, fallocate, "false", fatattr, fdisk, fgrep, find,
       findfs, fold, free, freeramdisk, fsfreeze, fstrim, ftpget, ftpput, getopt, getty, grep, groups, gunzip, gzip, halt, head,
       hexdump, hostid, hostname, httpd, hwclock, i2cdetect, i2cdump, i2cget, i2cset, i2ctransfer, id, ifconfig, ifdown, ifup,
       init, insmod, ionice, ip, ipcalc, ipneigh, kill, killall, klogd, last, less, link, linux32, linux64, linuxrc, ln, loadfont,
       loadkmap, logger, login, logname, logread, losetup, ls, lsmod, lsscsi, lzcat, lzma, lzop, md5sum, mdev, microcom, mim,
       mkdir, mkdosfs, mke2fs, mkfifo, mknod, mkpasswd, mkswap, mktemp, modinfo, modprobe, more, mount, mt, mv, nameif, nc,
       netstat, nl, nologin, nproc, nsenter, nslookup, nuke, od, openvt, partprobe, passwd, paste, patch, pidof, ping, ping6,
       pivot_root, poweroff, printf, ps, pwd, rdate, readlink, realpath, reboot, renice, reset, resume, rev, rm, rmdir, rmmod,
       route, rpm, rpm2cpio, run-init, run-parts, sed, seq, setkeycodes, setpriv, setsid, sh, sha1sum, sha256sum, sha3sum,
       sha512sum, shred, shuf, sleep, sort, ssl_client, start-stop-daemon, stat, strings, stty, su, sulogin, svc, svok, swapoff,
       swapon, switch_root, sync, sysctl, syslogd, tac, tail, tar, taskset, tc, tee, telnet, telnetd, test, tftp, time, timeout,
       top, touch, tr, traceroute, traceroute6, "true", truncate, ts, tty, tunctl, ubirename, udhcpc, udhcpd, uevent, umount,
       uname, uncompress, unexpand, uniq, unix2dos, unlink, unlzma, unshare, unxz, unzip, uptime, usleep, uudecode, uuencode,
       vconfig, vi, w, watch, watchdog, wc, wget, which, who, whoami, xargs, xxd, xz, xzcat, "yes", zcat]
