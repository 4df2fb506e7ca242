from debian import Image, SCRIPT, entrypoint

IMAGES = {
    "node": Image("debian", "nodejs node-acorn node-cjs-module-lexer node-undici", entrypoint("node") | {
        "usr/src/app/dist/server.js": "require('http').createServer((_, reply) => reply.end('up')).listen(process.env.API_PORT || 3000);\n",
        "usr/src/app/package.json": '{"name": "api", "main": "dist/server.js"}\n', "home/node": (1000, 0o755)}, "node:1000",
        User="node", WorkingDir="/usr/src/app", Entrypoint=SCRIPT, Cmd=["node", "dist/server.js"], ExposedPorts={"3000/tcp": {}}),
}
