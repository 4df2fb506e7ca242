"""Builds images from Debian's packages, without installing any."""
import io
import os
import re
import struct
import subprocess
import tarfile
import tempfile
from pathlib import Path

import images

CACHE = Path(os.environ.get("LAB_TOOLS", Path.home() / ".cache/seaworthy-lab"), "real")
LEFT_OUT = re.compile(r"^(etc|var|usr/share/(doc|man|info|locale|lintian)|usr/lib/systemd)/|/(gconv|bitcode)/|llvmjit|sepgsql")
PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
NET_BIND_SERVICE, NET_RAW = 1 << 10, 1 << 13
# A file on disk; a directory's owner and mode; "->target" of a link; "<-path" of a packaged file to move here; or text.
Tree = dict[str, Path | tuple[int, int] | str]


class Image:
    def __init__(self, base: str, packages: str, tree: Tree, user: str = "", without: str = "^$", **config: object) -> None:
        """`user` is NAME:ID, for /etc/passwd; `without` matches the libraries that a careless build forgot."""
        self.base, self.packages, self.tree, self.user, self.without, self.config = base, packages, tree, user, without, config


def entrypoint(program: str, more: str = "") -> Tree:
    script = f'#!/bin/sh\nset -e\ncase "$1" in -* | *.conf) set -- {program} "$@" ;; esac\n{more}exec "$@"\n'
    return {"usr/local/bin/docker-entrypoint.sh": script}


def step_down(program: str, user: str, directories: str) -> str:
    return (f'if [ "$1" = {program} ] && [ "$(id -u)" = 0 ]; then\n  mkdir -p {directories}\n'
            f'  find {directories} ! -user {user} -exec chown {user} {{}} +\n  exec gosu {user} "$0" "$@"\nfi\n')


JAVA = """public class Main {
  public static void premain(String options) {}
  public static void main(String[] args) throws Exception {
    var address = new java.net.InetSocketAddress(Integer.getInteger("server.port", 8080));
    var server = com.sun.net.httpserver.HttpServer.create(address, 0);
    server.createContext("/", exchange -> { exchange.sendResponseHeaders(200, -1); exchange.close(); });
    server.start();
  }
}
"""
SCRIPT, NGINX = ["docker-entrypoint.sh"], ["nginx", "-g", "daemon off;"]
ROOT: Tree = {name: f"->usr/{name}" for name in ("bin", "sbin", "lib", "lib64")}
ROOT |= {"tmp": (0, 0o1777), "var/tmp": (0, 0o1777), "run": (0, 0o755), "var/run": "->/run", "var/log": (0, 0o755),
         "usr/sbin": (0, 0o755), "root": (0, 0o700), "etc/ssl/certs": (0, 0o755)}
APPLETS = "sh ash awk cat chmod chown cp cut date echo env find grep head hostname id ln ls mkdir mv nc rm sed sleep test touch tr"
BASES = {
    "debian": Image("", "libc6 dash bash coreutils findutils grep sed hostname gosu", ROOT | {"usr/bin/sh": "->dash"}),
    "busybox": Image("", "libc6 busybox-static", ROOT | {f"usr/bin/{name}": "->busybox" for name in APPLETS.split()}),
    "distroless": Image("", "libc6", ROOT), "scratch": Image("", "", {})}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, cwd=CACHE).stdout


def unpack(table: dict[str, Image]) -> None:
    (CACHE / "packages").mkdir(parents=True, exist_ok=True)
    named = {name for image in [*BASES.values(), *table.values()] for name in image.packages.split()} - {"jre"}
    apt = ["apt-get", "-qq", "-oDir::State::status=/dev/null", f"-oDir::Cache::pkgcache={CACHE}/apt.bin", "-oAPT::Sandbox::User=root"]
    needed = set()
    # One image at a time, since the packages of two may conflict.
    for packages in {image.packages for image in [*BASES.values(), *table.values()]}:
        plan = run(*apt, "install", "--simulate", "--no-install-recommends", *set(packages.split()) - {"jre"})
        needed |= set(re.findall(r"^Inst (\S+)", plan, re.M))
    wanted = named | {name for name in needed if re.match(r"z?lib(?!llvm|z3|perl|js-)", name)}
    if absent := [name for name in wanted if not (CACHE / "packages" / name).exists()]:
        run(*apt, "download", *absent)
    for archive in CACHE.glob("*.deb"):
        run("dpkg-deb", "-x", archive, f"packages/{archive.name.split('_')[0]}")
        archive.unlink()
    if not (CACHE / "packages/jre").exists():
        (CACHE / "Main.java").write_text(JAVA)
        (CACHE / "manifest").write_text("Main-Class: Main\nPremain-Class: Main\n")
        run("javac", "Main.java")
        run("jar", "cfm", "app.jar", "manifest", "Main.class")
        run("jlink", "--add-modules=jdk.httpserver,java.instrument", "--output=packages/jre/opt/java")


def contents(package: Path) -> dict[str, Path]:
    files = (path for path in package.rglob("*") if path.is_symlink() or path.is_file())
    return {re.sub(r"^(?=(s?bin|lib|lib64)/)", "usr/", str(path.relative_to(package))): path for path in files}


def gather(image: Image, packaged: dict[str, Path], below: Tree) -> Tree:
    """The files of the image's packages, its own tree, and the shared libraries that these need and `below` lacks."""
    tree: Tree = {name: path for package in image.packages.split()
                  for name, path in contents(CACHE / "packages" / package).items() if not LEFT_OUT.search(name)}
    for name, item in image.tree.items():
        tree[name] = tree.pop(item[2:], packaged[item[2:]]) if isinstance(item, str) and item.startswith("<-") else item
    queue = [item for item in tree.values() if isinstance(item, Path)]
    for path in queue:
        if path.is_symlink():
            needs = [os.readlink(path)]
        else:
            needs = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", path)) if path.read_bytes()[:4] == b"\x7fELF" else []
        for name in (f"usr/lib/x86_64-linux-gnu/{need}" for need in needs if not re.search(image.without, need)):
            if name in packaged and name not in tree and name not in below:
                tree[name] = packaged[name]
                queue.append(packaged[name])
    return tree


def tar(tree: Tree) -> bytes:
    parents: Tree = {str(parent): (0, 0o755) for name in tree for parent in Path(name).parents[:-1]}
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, item in sorted((parents | tree).items()):
            entry, data = tarfile.TarInfo(name), b""
            if isinstance(item, tuple):
                entry.type, entry.uid, entry.gid, entry.mode = tarfile.DIRTYPE, item[0], item[0], item[1]
            elif item.is_symlink() if isinstance(item, Path) else item.startswith("->"):
                entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(item) if isinstance(item, Path) else item[2:]
            elif isinstance(item, Path):
                data, entry.mode = item.read_bytes(), item.stat().st_mode & 0o777
            else:
                data, entry.mode = item.encode(), 0o755 if item.startswith("#!") else 0o644
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def push(table: dict[str, Image]) -> None:
    packaged = {name: path for package in (CACHE / "packages").iterdir() for name, path in contents(package).items()}
    bases = {name: gather(base, packaged, {}) for name, base in BASES.items()}
    for name, image in table.items():
        users = [user.split(":") for user in f"root:0 nobody:65534 {image.user}".split()]
        accounts: Tree = {"etc/passwd": "".join(f"{user}:x:{n}:{n}::/:/bin/sh\n" for user, n in users),
                          "etc/group": "".join(f"{user}:x:{n}:\n" for user, n in users)}
        trees = [bases[image.base], gather(image, packaged, bases[image.base]) | accounts]
        images.push(f"public.test/real/{name}:1", [tar(tree) for tree in trees if tree], ("amd64",), **{"Env": [PATH], **image.config})


def push_with_capabilities(name: str, image: Image, program: str, capabilities: int) -> None:
    """The image as its own user, after `setcap …=ep PROGRAM`, which goes in a last layer."""
    packaged = {name: path for package in (CACHE / "packages").iterdir() for name, path in contents(package).items()}
    base, (user, uid) = gather(BASES[image.base], packaged, {}), image.user.split(":")
    accounts: Tree = {"etc/passwd": f"root:x:0:0::/:/bin/sh\n{user}:x:{uid}:{uid}::/:/bin/sh\n",
                      "etc/group": f"root:x:0:\n{user}:x:{uid}:\n"}
    data, entry, out = packaged[program].read_bytes(), tarfile.TarInfo(program), io.BytesIO()
    entry.size, entry.mode = len(data), 0o755
    entry.pax_headers = {"SCHILY.xattr.security.capability": struct.pack("<5I", 0x02000001, capabilities, 0, 0, 0).decode()}
    with tarfile.open(fileobj=out, mode="w", format=tarfile.PAX_FORMAT) as archive:
        archive.addfile(entry, io.BytesIO(data))
    images.push(f"public.test/real/{name}:1", [tar(base), tar(gather(image, packaged, base) | accounts), out.getvalue()],
                ("amd64",), **{"Env": [PATH], "User": uid, **image.config})


def push_for_another_cpu(name: str, image: Image, program: str) -> None:
    """The image, still labelled amd64, with its program's ELF header marked for arm64."""
    data = (CACHE / "packages" / image.packages.split()[0] / program).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        marked = Path(folder, "program")
        marked.write_bytes(data[:18] + b"\xb7\x00" + data[20:])
        marked.chmod(0o755)
        push({name: Image(image.base, image.packages, image.tree | {program: marked}, image.user, image.without, **image.config)})
