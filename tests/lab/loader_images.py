#!/usr/bin/env python3
"""Builds and pushes the images that try the dynamic loader, and unusual layers. Runs inside the lab, after more_images.py."""
import os
import struct
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from images import Files, push
from more_images import Member, archive, capability

LOADER, LIBC = "/lib64/ld-linux-x86-64.so.2", "/usr/lib/x86_64-linux-gnu/libc.so.6"
MUSL = "/lib/ld-musl-x86_64.so.1"
SU_EXEC = """#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) { return count < 3 || setuid(atoi(words[1])) || execv(words[2], words + 2); }"""
FOLDER: dict[str, Any] = {"type": tarfile.DIRTYPE}


def build(work: Path, source: str, *flags: str, compiler: str = "gcc") -> bytes:
    subprocess.run([compiler, "-s", "-xc", "-", "-xnone", "-o", "out", *flags], input=source.encode(), cwd=work, check=True)
    return (work / "out").read_bytes()


def library(work: Path, version: str) -> bytes:
    (work / "versions").write_text(f"{version} {{ global: x; }};")
    return build(work, "int x(void) { return 0; }", "-shared", "-fPIC", "-Wl,-soname,libx.so.1", "-Wl,--version-script=versions")


def sparse(work: Path, program: bytes) -> bytes:
    (work / "app").mkdir()
    with (work / "app/server").open("wb") as file:
        file.write(program)
        file.truncate(len(program) + (1 << 20))
    (work / "app/server").chmod(0o755)
    return subprocess.run(["tar", "-c", "--sparse", "--format=posix", "app"], cwd=work, check=True, capture_output=True).stdout


def main() -> None:
    server = Path(os.environ["LAB_STATE"], "app").read_bytes()
    busybox = Path("/bin/busybox").read_bytes()
    base: Files = {"tmp/.keep": b"", "etc/passwd": b"root:x:0:0::/:/bin/sh\napp:x:1000:1000::/:/bin/sh\n", "bin/busybox": busybox}
    base |= {f"bin/{name}": "busybox" for name in "sh ln mkdir cp".split()}
    glibc: Files = {LOADER[1:]: Path(LOADER).read_bytes(), LIBC[1:]: Path(LIBC).read_bytes()}

    def image(tag: str, *layers: Files | bytes, **config: Any) -> None:
        push(f"public.test/loader:{tag}", [base, *layers], **{"Entrypoint": ["/app/server"], **config})

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        old, new = library(work, "X_1"), library(work, "X_2")
        (work / "libx.so").write_bytes(new)
        source = "int x(void), pause(void); int main(void) { x(); return pause(); }"
        needs_x: Files = {"app/server": build(work, source, "-L.", "-lx")}
        of_musl = build(work, "int x(void) { return 0; }", "-shared", "-fPIC", "-Wl,-soname,libx.so.1", compiler="musl-gcc")
        (work / "libx.so").write_bytes(of_musl)
        musl: Files = {"app/server": build(work, source, "-L.", "-lx", compiler="musl-gcc"), MUSL[1:]: Path(MUSL).read_bytes()}
        image("musl-path-file", musl, {"etc/ld-musl-x86_64.path": b"/opt/vendor\n"})
        image("musl-library", {"opt/libx.so.1": of_musl})
        image("glibc-missing-library", glibc, needs_x)
        su_exec = build(work, SU_EXEC, "-static", compiler="musl-gcc")
        image("setuid-su-exec", archive(("app/server", server, {}), ("bin/su-exec", su_exec, {"mode": 0o4755})))
        image("pax-sparse", sparse(work, server))

    image("newer-library", glibc, needs_x, {"usr/lib/libx.so.3": new})
    image("old-symbols", glibc, needs_x, {"usr/lib/libx.so.1": old})
    image("dangling-library", glibc, needs_x, {"usr/lib/libx.so.1": "libx.so.1.2.3"})
    image("own-library-path", glibc, needs_x, {"opt/vendor/libx.so.1": new}, Env=["PATH=/bin", "LD_LIBRARY_PATH=/opt/vendor"])
    image("other-loader", needs_x, {"lib/ld.so": glibc[LOADER[1:]], LIBC[1:]: glibc[LIBC[1:]], "usr/lib/libx.so.1": new})

    program: Member = ("app/server", server, {})
    other_root = struct.pack("<6I", 0x3000001, 1 << 12, 0, 0, 0, 65536).decode(errors="surrogateescape")
    image("capability-v3", archive(("app/server", server, {"pax_headers": {"SCHILY.xattr.security.capability": other_root}})))
    image("root-0700", archive(("./", b"", {**FOLDER, "mode": 0o700}), program, ("app/config.yaml", b"a: 1", {})))
    image("group-root", archive(program, ("data", b"", {**FOLDER, "mode": 0o775})))
    image("capable-chown", archive(program, ("usr/bin/chown", busybox, capability(0))))
    linked = archive(("opt/build", server, {}), ("app/server", b"", {"type": tarfile.LNKTYPE, "linkname": "opt/build"}))
    image("first-name-removed", linked, {"opt/.wh.build": b""})


if __name__ == "__main__":
    main()
