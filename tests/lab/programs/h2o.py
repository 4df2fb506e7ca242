from debian import Image, Tree

H2O: Tree = {
    "var/www/html/index.html": "<p>up</p>\n",
    "etc/h2o/h2o.conf": 'user: h2o\nlisten: 80\nhosts:\n  default:\n    paths:\n      "/": {file.dir: /var/www/html}\n'}


def h2o(more: Tree) -> Image:
    return Image("busybox", "h2o", H2O | more, "h2o:100", Cmd=["h2o", "--conf", "/etc/h2o/h2o.conf"], ExposedPorts={"80/tcp": {}})


IMAGES = {
    "h2o": h2o({}),
}
FOR_ANOTHER_CPU = [("h2o-crossbuilt", IMAGES["h2o"], "usr/bin/h2o")]
