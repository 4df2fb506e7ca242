//! A real API server, shared by the tests one at a time, and a seaworthy registered with it.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpSocket;

pub const SEAWORTHY: &str = env!("CARGO_BIN_EXE_seaworthy");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn tool(name: &str) -> String {
    static ONE_INSTALL_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_INSTALL_AT_A_TIME.lock();
    run(Command::new(format!("{ROOT}/scripts/tool")).arg(name), "")
        .ok()
        .stdout
        .trim()
        .to_owned()
}

#[derive(Debug)]
pub struct Reply {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn silent(self) -> Self {
        assert_eq!(self.stderr, "");
        self.ok()
    }

    #[track_caller]
    pub fn warned(self, text: &str) -> Self {
        assert!(
            self.stderr
                .lines()
                .any(|line| line.starts_with("Warning:") && line.contains(text)),
            "{self:#?}"
        );
        self.ok()
    }

    #[track_caller]
    pub fn denied(self, text: &str) -> Self {
        assert!(
            self.code != 0
                && self
                    .stderr
                    .split_once("denied the request")
                    .is_some_and(|(_, why)| why.contains(text)),
            "{self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

pub fn run(command: &mut Command, input: &str) -> Reply {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Reply {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let end = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < end, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A loopback port for a child process to listen on. Keep this until the child listens.
///
/// The socket is bound and does not listen. So the kernel gives its port to no other test, and a
/// server that sets SO_REUSEADDR, as all of ours do, can still take it.
pub struct ReservedPort(TcpSocket);

impl ReservedPort {
    pub fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}

struct ControlPlane(Child);

impl ControlPlane {
    fn await_ready(&mut self) {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        assert_eq!(line, "ready\n", "the control plane did not start");
    }
}

static STATE: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());
static KUBECTL: LazyLock<String> = LazyLock::new(|| tool("kubectl"));
static CONTROL_PLANE: LazyLock<Mutex<ControlPlane>> = LazyLock::new(|| {
    LazyLock::force(&KUBECTL);
    let mut command = Command::new(format!("{ROOT}/scripts/control-plane"));
    let mut plane = ControlPlane(
        command
            .arg(SEAWORTHY)
            .arg(&*STATE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    plane.await_ready();
    Mutex::new(plane)
});

/// The cluster, with a fresh namespace.
pub struct Cluster {
    plane: MutexGuard<'static, ControlPlane>,
    pub namespace: String,
    pub kubeconfig: PathBuf,
}

impl Cluster {
    pub fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let plane = CONTROL_PLANE
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut cluster = Self {
            plane,
            namespace: String::new(),
            kubeconfig: STATE.join("kubeconfig"),
        };
        cluster.enter(&format!("test-{}", COUNT.fetch_add(1, Ordering::Relaxed)));
        cluster
    }

    pub fn enter(&mut self, namespace: &str) {
        self.namespace = namespace.to_owned();
        let objects = [("Namespace", namespace), ("ServiceAccount", "default")]
            .map(|(kind, name)| object(kind, name, json!({})));
        self.apply(&list(objects)).ok();
    }

    /// CRDs that take any object, and have no scale subresource.
    pub fn define(&self, api_version: &str, kinds: &[&str]) {
        let (group, version) = api_version.split_once('/').unwrap();
        for kind in kinds {
            let mut definition = definition(group, version, kind);
            definition["spec"]["versions"][0]["subresources"] = json!({});
            self.install(&definition);
        }
    }

    pub fn install(&self, definition: &Value) {
        self.apply(definition).ok();
        let name = definition["metadata"]["name"].as_str().unwrap();
        eventually("the kind is served", || {
            self.kubectl(&format!("get {name}")).code == 0
        });
    }

    /// `stop` or `start` the API server.
    pub fn order(&mut self, order: &str) {
        writeln!(self.plane.0.stdin.as_mut().unwrap(), "{order}").unwrap();
        self.plane.await_ready();
    }

    pub fn kubectl_with(&self, args: &str, input: &str) -> Reply {
        let mut command = Command::new(&*KUBECTL);
        command
            .env("KUBECONFIG", &self.kubeconfig)
            .env("KUBECACHEDIR", STATE.join("cache"));
        run(
            command
                .args(["-n", &self.namespace])
                .args(args.split_whitespace()),
            input,
        )
    }

    pub fn kubectl(&self, args: &str) -> Reply {
        self.kubectl_with(args, "")
    }

    /// As Helm does, which puts ConfigMaps and Secrets first.
    pub fn apply(&self, object: &Value) -> Reply {
        self.kubectl_with(
            "apply --server-side --field-manager=helm --force-conflicts --validate=false -f- -ojson",
            &object.to_string(),
        )
    }

    /// With every right, under another name.
    pub fn create_as(&self, user: &str, object: &Value) -> Reply {
        self.kubectl_with(
            &format!("create --validate=false -f- -ojson {}", acting_as(user)),
            &object.to_string(),
        )
    }

    pub fn dry_run(&self, object: &Value) -> Reply {
        self.kubectl_with(
            "create --dry-run=server --validate=false -f- -ojson",
            &object.to_string(),
        )
    }

    pub fn seaworthy(&self, args: &str, input: &str) -> Reply {
        run(
            Command::new(SEAWORTHY)
                .env("KUBECONFIG", &self.kubeconfig)
                .args(args.split_whitespace()),
            input,
        )
    }

    /// Creates the objects from so many clients at once, and returns how many were admitted and the refusals.
    pub fn create_all(&self, objects: &[Value], clients: usize) -> (usize, String) {
        self.create_all_as("", objects, clients)
    }

    pub fn create_all_as(&self, user: &str, objects: &[Value], clients: usize) -> (usize, String) {
        let create = |share: &[Value]| {
            self.kubectl_with(
                &format!("create --validate=false -f- -oname {}", acting_as(user)),
                &list(share.to_vec()).to_string(),
            )
        };
        let replies: Vec<Reply> = std::thread::scope(|scope| {
            let threads: Vec<_> = objects
                .chunks(objects.len().div_ceil(clients))
                .map(|share| scope.spawn(move || create(share)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .collect()
        });
        (
            replies
                .iter()
                .map(|reply| reply.stdout.lines().count())
                .sum(),
            replies.into_iter().map(|reply| reply.stderr).collect(),
        )
    }

    /// Sets the status of every pod in the namespace, as a kubelet would.
    pub fn set_pod_status(&self, status: Value) {
        let names = self.kubectl("get pods -oname").stdout;
        let pods = names
            .lines()
            .map(|name| object("Pod", &name["pod/".len()..], json!({"status": status})));
        self.kubectl_with(
            "apply --server-side --force-conflicts --validate=false --subresource=status -f-",
            &list(pods).to_string(),
        )
        .ok();
    }

    /// A kubeconfig for a ServiceAccount of this namespace.
    pub fn kubeconfig_for(&self, account: &str) -> PathBuf {
        let mut config = self.kubectl("config view --raw -ojson").json();
        config["users"][0]["user"]["token"] = self
            .kubectl(&format!("create token {account}"))
            .ok()
            .stdout
            .trim()
            .into();
        let path = STATE.join(format!("{}-{account}", self.namespace));
        std::fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// Registered, and with no image look-ups.
    pub fn serve(&self, policy: &str) -> Server {
        Server::start(policy, "--no-images --register URL", |command| {
            command.env("KUBECONFIG", &self.kubeconfig)
        })
    }
}

pub struct Server {
    child: Child,
    pub directory: TempDir,
    pub url: String,
}

impl Server {
    /// In `flags`, `URL` stands for its own.
    pub fn start(
        policy: &str,
        flags: &str,
        prepare: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let reserved = ReservedPort::new();
        let address = reserved.address().to_string();
        let url = format!("https://{address}");
        std::fs::write(directory.path().join("policy.yaml"), policy).unwrap();
        let mut command = Command::new(SEAWORTHY);
        command
            .current_dir(&directory)
            .args(["serve", "--listen", &address, "--policy", "policy.yaml"])
            .args(flags.replace("URL", &url).split_whitespace());
        let child = prepare(&mut command)
            .stderr(std::fs::File::create(directory.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self {
            child,
            directory,
            url,
        };
        eventually("the server is ready", || {
            assert!(
                server.child.try_wait().unwrap().is_none(),
                "{}",
                server.log()
            );
            server.log().contains(r#""message":"ready""#)
        });
        server
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.directory.path().join("log")).unwrap()
    }

    pub fn log_lines(&self, message: &str) -> Vec<Value> {
        self.log()
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|line| line["message"] == message)
            .collect()
    }

    /// The status and the body.
    pub fn curl(&self, path: &str, body: Option<&str>) -> (u16, String) {
        let mut command = Command::new("curl");
        command.args([
            "-sk",
            "--noproxy",
            "*",
            "-w",
            "%{http_code}",
            &format!("{}{path}", self.url),
        ]);
        command.args(body.iter().flat_map(|_| ["--data-binary", "@-"]));
        let mut text = run(&mut command, body.unwrap_or_default()).stdout;
        (text.split_off(text.len() - 3).parse().unwrap(), text)
    }

    /// The response to a CREATE, straight from the server.
    pub fn review(&self, namespace: &str, object: &Value) -> Value {
        self.send("/validate", namespace, object)
    }

    pub fn send(&self, path: &str, namespace: &str, object: &Value) -> Value {
        let (group, version) = object["apiVersion"]
            .as_str()
            .unwrap()
            .rsplit_once('/')
            .unwrap_or(("", "v1"));
        let kind = json!({"group": group, "version": version, "kind": object["kind"]});
        let request = json!({"uid": "u", "kind": kind, "namespace": namespace, "operation": "CREATE", "object": object});
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        serde_json::from_str::<Value>(&self.curl(path, Some(&review.to_string())).1).unwrap()["response"].take()
    }

    pub fn metrics(&self) -> String {
        self.curl("/metrics", None).1
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        Command::new("kill")
            .arg(self.pid().to_string())
            .status()
            .unwrap();
        self.child.wait().unwrap();
    }
}

pub fn controller(name: &str) -> String {
    format!("system:serviceaccount:kube-system:{name}-controller")
}

/// The flags for kubectl. None for the administrator, `""`.
pub fn acting_as(user: &str) -> String {
    if user.is_empty() {
        String::new()
    } else {
        format!("--as={user} --as-group=system:masters")
    }
}

pub fn merged(mut base: Value, changes: Value) -> Value {
    json_patch::merge(&mut base, &changes);
    base
}

/// An object of the core group.
pub fn object(kind: &str, name: &str, rest: Value) -> Value {
    merged(
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}),
        rest,
    )
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(items)})
}

pub fn pod(name: &str, container: Value) -> Value {
    object(
        "Pod",
        name,
        json!({"spec": {"containers": [merged(json!({"name": "app", "image": "r.test/app:1"}), container)]}}),
    )
}

pub fn deployment(name: &str, container: Value) -> Value {
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": pod(name, container)["spec"]});
    object(
        "Deployment",
        name,
        json!({"apiVersion": "apps/v1", "spec": {"selector": {"matchLabels": {"app": name}}, "template": template}}),
    )
}

pub fn owned_by(object: Value, version: &str, kind: &str, name: &str) -> Value {
    let owner = json!({"apiVersion": version, "kind": kind, "name": name, "uid": format!("uid-{name}"), "controller": true});
    merged(object, json!({"metadata": {"ownerReferences": [owner]}}))
}

/// A container that `resource-unit` denies.
pub fn doomed() -> Value {
    json!({"resources": {"limits": {"memory": "128"}}})
}

/// A container that needs a key of a Secret.
pub fn reading(secret: &str, key: &str) -> Value {
    json!({"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}]})
}

pub fn secret(name: &str, key: &str) -> Value {
    object("Secret", name, json!({"data": {key: "aHVudGVyMg=="}}))
}

/// An object whose controller is this stored one.
pub fn under(object: Value, owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true});
    merged(
        object,
        json!({"metadata": {"ownerReferences": [reference]}}),
    )
}

pub fn custom(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    object(kind, name, json!({"apiVersion": api_version, "spec": spec}))
}

pub fn annotated(object: Value, key: &str, value: &str) -> Value {
    merged(
        object,
        json!({"metadata": {"annotations": {format!("seaworthy.dev/{key}"): value}}}),
    )
}

pub fn job(name: &str, container: Value) -> Value {
    let spec = merged(
        pod(name, container)["spec"].take(),
        json!({"restartPolicy": "Never"}),
    );
    custom("batch/v1", "Job", name, json!({"template": {"spec": spec}}))
}

/// A CRD that takes any object, and has a scale subresource.
pub fn definition(group: &str, version: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let scale = json!({"scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}});
    let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema, "subresources": scale}]);
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions});
    object(
        "CustomResourceDefinition",
        &format!("{plural}.{group}"),
        json!({"apiVersion": "apiextensions.k8s.io/v1", "spec": spec}),
    )
}

/// Removes a namespace's pods and workloads, which later tests would have to index.
pub struct Tidy<'a>(pub &'a Cluster);

impl Drop for Tidy<'_> {
    fn drop(&mut self) {
        for (group, resource) in [
            ("api/v1", "pods"),
            ("apis/batch/v1", "jobs"),
            ("apis/apps/v1", "deployments"),
        ] {
            let path = format!("/{group}/namespaces/{}/{resource}", self.0.namespace);
            self.0.kubectl(&format!(
                "delete --raw {path}?gracePeriodSeconds=0&propagationPolicy=Background"
            ));
        }
    }
}
