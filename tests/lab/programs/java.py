from debian import CACHE, Image, PATH

IMAGES = {
    "java": Image("debian", "jre libstdc++6", {"app/app.jar": CACHE / "app.jar", "opt/agent/agent.jar": CACHE / "app.jar"},
                  "app:1000", User="1000", WorkingDir="/app", Entrypoint=["java", "-jar", "/app/app.jar"],
                  Env=[f"{PATH}:/opt/java/bin", "JAVA_HOME=/opt/java"], ExposedPorts={"8080/tcp": {}}),
}
