from debian import Image, Tree

PYTHON = "python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib"
UVICORN_PACKAGES = (f"{PYTHON} uvicorn python3-uvicorn python3-asgiref python3-click python3-h11 python3-wsproto "
                    "python3-typing-extensions python3-pkg-resources")
UVICORN: Tree = {
    "usr/local/bin/python": "->/usr/bin/python3", "code/app/__init__.py": "",
    "code/app/main.py": """async def app(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"up"})
"""}
SERVE = ["uvicorn", "app.main:app", "--host", "0.0.0.0"]


def uvicorn(user: str) -> Image:
    return Image("debian", UVICORN_PACKAGES, UVICORN, "api:1000", User=user, WorkingDir="/code", Cmd=SERVE, ExposedPorts={"8000/tcp": {}})


IMAGES = {
    "uvicorn": uvicorn("1000"),
    "uvicorn-appuser": uvicorn("appuser"),
}
