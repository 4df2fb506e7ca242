from debian import Image, Tree

RUBY: Tree = {
    "usr/local/bin/ruby": "<-usr/bin/ruby3.1", "home/app": (1000, 0o750), "home/app/shop": (1000, 0o755),
    "home/app/shop/config/settings.json": '{"greeting": "up"}\n',
    "home/app/shop/bin/worker": "#!/usr/bin/ruby2.7\nloop { sleep 3 }\n",
    "home/app/shop/server.rb": """require "json"
require "webrick"
settings = JSON.parse(File.read("config/settings.json"))
server = WEBrick::HTTPServer.new(Port: 3000, DoNotReverseLookup: true)
server.mount_proc("/") { |_, reply| reply.body = settings["greeting"] }
server.start
"""}
IMAGES = {
    "ruby": Image("debian", "ruby3.1 libruby3.1 ruby-rubygems rubygems-integration ruby-webrick", RUBY, "app:1000", User="1000",
                  WorkingDir="/home/app/shop", Cmd=["ruby", "/home/app/shop/server.rb"], ExposedPorts={"3000/tcp": {}}),
}
