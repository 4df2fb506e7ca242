from debian import CACHE, Image, PATH, Tree, contents, run

JRE = CACHE / "tomcat-jre"
TOMCAT: Tree = {f"usr/local/tomcat/bin/{name}": f"<-usr/share/tomcat10/bin/{name}" for name in ("catalina.sh", "setclasspath.sh")}
TOMCAT |= {f"usr/local/tomcat/{name}": f"->/usr/share/tomcat10/{name}" for name in ("bin/bootstrap.jar", "bin/tomcat-juli.jar", "lib")}
TOMCAT |= {f"usr/local/tomcat/{name}": (0, 0o1777) for name in ("logs", "temp", "work")}
TOMCAT |= contents(JRE)
TOMCAT |= {
    "usr/local/tomcat/webapps/ROOT/index.html": "<p>up</p>\n",
    "usr/local/tomcat/conf/catalina.properties": 'common.loader="${catalina.home}/lib/*.jar"\n'
                                                 "tomcat.util.scan.StandardJarScanFilter.jarsToSkip=*.jar\n",
    "usr/local/tomcat/conf/logging.properties": "handlers = java.util.logging.ConsoleHandler\n",
    "usr/local/tomcat/conf/server.xml": """<Server port="8005" shutdown="SHUTDOWN">
  <Service name="Catalina">
    <Connector port="8080" protocol="HTTP/1.1"/>
    <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
  </Service>
</Server>
""",
    "usr/local/tomcat/conf/web.xml": """<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
  <servlet><servlet-name>files</servlet-name><servlet-class>org.apache.catalina.servlets.DefaultServlet</servlet-class></servlet>
  <servlet-mapping><servlet-name>files</servlet-name><url-pattern>/</url-pattern></servlet-mapping>
  <welcome-file-list><welcome-file>index.html</welcome-file></welcome-file-list>
</web-app>
"""}
IMAGES = {
    "tomcat": Image("debian", "tomcat10-common libtomcat10-java libeclipse-jdt-core-java", TOMCAT, WorkingDir="/usr/local/tomcat",
                    Env=[f"{PATH}:/usr/local/tomcat/bin:/opt/java/openjdk/bin", "JAVA_HOME=/opt/java/openjdk",
                         "CATALINA_HOME=/usr/local/tomcat"], Cmd=["catalina.sh", "run"], ExposedPorts={"8080/tcp": {}}),
}


def build() -> None:
    """A Java runtime with the modules that Tomcat needs."""
    modules = "java.desktop,java.instrument,java.management,java.naming,java.security.jgss,java.sql,jdk.unsupported"
    if not JRE.exists():
        run("jlink", f"--add-modules={modules}", "--no-header-files", "--no-man-pages", f"--output={JRE}/opt/java/openjdk")
