from debian import Image, Tree

PUMA_PACKAGES = "ruby ruby3.1 libruby3.1 ruby-rubygems rubygems-integration puma ruby-nio4r ruby-rack"
PUMA_START = '#!/bin/bash\nset -e\nmkdir -p tmp/pids\nexec "$@"\n'
PUMA: Tree = {
    "home/rails": (1000, 0o750), "home/rails/store/tmp": (1000, 0o755), "home/rails/store/tmp/pids": (1000, 0o755),
    "usr/local/bin/docker-entrypoint": PUMA_START,
    "home/rails/store/config/puma.rb": 'port ENV.fetch("PORT", 3000)\nthreads 1, 3\npidfile "tmp/pids/server.pid"\n',
    "home/rails/store/config.ru": 'require "uri"\nDATABASE = URI.parse(ENV.fetch("DATABASE_URL", "postgres://localhost/store"))\n'
                                  'run ->(_) { [200, {}, ["up"]] }\n'}


def puma(start: str) -> Image:
    return Image("debian", PUMA_PACKAGES, PUMA | {"usr/local/bin/docker-entrypoint": start}, "rails:1000", User="1000:1000",
                 WorkingDir="/home/rails/store", Entrypoint=["/usr/local/bin/docker-entrypoint"], Cmd=["puma", "-C", "config/puma.rb"],
                 ExposedPorts={"3000/tcp": {}})


IMAGES = {
    "puma": puma(PUMA_START),
    "puma-windows": puma(PUMA_START.replace("\n", "\r\n")),
}
