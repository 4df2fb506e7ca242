//! Registries on loopback: Debian's real one, and a mock for what a real one will not do on demand.

use std::collections::HashMap;
use std::io::Read;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{ReservedPort, eventually, merged, run, tool};

/// For `lab:lab`.
const HTPASSWD: &str = "lab:$2y$04$l9etTt4fB2XK2Cthu/i2buWikXGNbtyLgKv1ToXjAtNkVxWYzy0uq\n";
pub const BASIC: &str = "Basic bGFiOmxhYg==";
const OCI: &str = "application/vnd.oci.image";

pub fn digest(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes)
        .as_ref()
        .iter()
        .fold("sha256:".to_owned(), |text, byte| {
            format!("{text}{byte:02x}")
        })
}

/// A tar archive of programs.
pub fn archive(paths: &[&str]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for path in paths {
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        header.set_mode(0o755);
        builder
            .append_data(&mut header, path, std::io::empty())
            .unwrap();
    }
    builder.into_inner().unwrap()
}

/// An image whose entrypoint is `/app/server`.
#[derive(Clone)]
pub struct Image {
    pub blobs: HashMap<String, Vec<u8>>,
    pub manifest: Value,
}

impl Image {
    pub fn new(layers: &[Vec<u8>]) -> Self {
        let config = json!({"os": "linux", "architecture": "amd64", "config": {"Entrypoint": ["/app/server"], "Cmd": null}}).to_string().into_bytes();
        let describe = |kind: &str, bytes: &[u8]| json!({"mediaType": format!("{OCI}.{kind}"), "digest": digest(bytes), "size": bytes.len()});
        let described: Value = layers
            .iter()
            .map(|layer| describe("layer.v1.tar+gzip", layer))
            .collect();
        let manifest = json!({"schemaVersion": 2, "mediaType": format!("{OCI}.manifest.v1+json"), "config": describe("config.v1+json", &config), "layers": described});
        Self {
            blobs: layers
                .iter()
                .chain([&config])
                .map(|bytes| (digest(bytes), bytes.clone()))
                .collect(),
            manifest,
        }
    }

    pub fn in_docker_format(mut self) -> Self {
        let text = self
            .manifest
            .to_string()
            .replace("oci.image.manifest.v1", "docker.distribution.manifest.v2");
        let text = text
            .replace("oci.image.config.v1", "docker.container.image.v1")
            .replace(
                "oci.image.layer.v1.tar+gzip",
                "docker.image.rootfs.diff.tar.gzip",
            );
        self.manifest = serde_json::from_str(&text).unwrap();
        self
    }

    /// As a registry would answer a request under `/v2/NAME/`.
    pub fn answer(&self, path: &str) -> Answer {
        let manifest = self.manifest.to_string().into_bytes();
        match self
            .blobs
            .get(path.split('?').next().unwrap().rsplit('/').next().unwrap())
        {
            Some(blob) => Answer::Send(200, String::new(), blob.clone()),
            None => Answer::Send(
                200,
                format!("Docker-Content-Digest: {}\r\n", digest(&manifest)),
                manifest,
            ),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Asked {
    pub method: String,
    pub path: String,
    pub authorization: Option<String>,
    pub range: Option<std::ops::Range<usize>>,
    /// The header lines, and then the body.
    pub text: String,
}

pub enum Answer {
    /// A status, header lines and a body.
    Send(u16, String, Vec<u8>),
    Close,
}

pub fn status(code: u16, headers: &str) -> Answer {
    Answer::Send(code, headers.to_owned(), Vec::new())
}

pub struct Mock {
    pub host: String,
    log: Arc<Mutex<Vec<Asked>>>,
}

impl Mock {
    pub fn start(answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        Self::with_link(None, answer)
    }

    /// As slow as a real registry: 30 ms a request, and 50 MB/s for all clients together.
    #[allow(dead_code, reason = "the benchmarks use it")]
    pub fn start_slow(answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        Self::with_link(Some(Arc::new(Mutex::new(Instant::now()))), answer)
    }

    /// `link`: when all that has been sent so far will have arrived.
    fn with_link(
        link: Option<Arc<Mutex<Instant>>>,
        answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            host: listener.local_addr().unwrap().to_string(),
            log: Arc::default(),
        };
        let (log, answer) = (mock.log.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, answer, link) = (log.clone(), answer.clone(), link.clone());
                std::thread::spawn(move || {
                    let asked = read_request(&stream)?;
                    log.lock().unwrap().push(asked.clone());
                    link.iter()
                        .for_each(|_| std::thread::sleep(Duration::from_millis(30)));
                    let Answer::Send(code, headers, body) = answer(&asked) else {
                        return None;
                    };
                    let head = format!(
                        "HTTP/1.1 {code} X\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n",
                        body.len()
                    );
                    stream.write_all(head.as_bytes()).ok()?;
                    for chunk in body.chunks(1 << 18).filter(|_| asked.method != "HEAD") {
                        link.iter().for_each(|link| await_turn(link, chunk.len()));
                        stream.write_all(chunk).ok()?;
                    }
                    Some(())
                });
            }
        });
        mock
    }

    pub fn asked(&self, method: &str, part_of_path: &str) -> Vec<Asked> {
        self.log
            .lock()
            .unwrap()
            .iter()
            .filter(|asked| asked.method == method && asked.path.contains(part_of_path))
            .cloned()
            .collect()
    }
}

fn await_turn(link: &Mutex<Instant>, bytes: usize) {
    let mut free_at = link.lock().unwrap();
    let due = Instant::now().max(*free_at) + Duration::from_secs_f64(bytes as f64 / 50e6);
    *free_at = due;
    drop(free_at);
    std::thread::sleep(due.saturating_duration_since(Instant::now()));
}

fn read_request(stream: &TcpStream) -> Option<Asked> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = lines
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut text = lines.join("\n");
    reader
        .take(length.unwrap_or(0))
        .read_to_string(&mut text)
        .ok()?;
    let mut words = lines.first()?.split(' ').map(str::to_owned);
    let authorization = lines
        .iter()
        .find_map(|line| Some(line.strip_prefix("authorization: ")?.to_owned()));
    let range = lines
        .iter()
        .find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
    let range =
        range.map(|(first, last)| first.parse().unwrap()..last.parse::<usize>().unwrap() + 1);
    Some(Asked {
        method: words.next()?,
        path: words.next()?,
        authorization,
        range,
        text,
    })
}

/// Three servers over one store: an open one, one with Basic auth, and one with a token service.
pub struct Real {
    servers: Vec<Child>,
    directory: TempDir,
    pub open: String,
    pub basic: String,
    pub bearer: String,
    pub tokens: Mock,
}

impl Real {
    pub fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let signing_key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let signer = rcgen::CertifiedKey {
            cert: rcgen::CertificateParams::default()
                .self_signed(&signing_key)
                .unwrap(),
            signing_key,
        };
        std::fs::write(directory.path().join("signer.crt"), signer.cert.pem()).unwrap();
        std::fs::write(directory.path().join("htpasswd"), HTPASSWD).unwrap();
        let (certificate, key) = (
            BASE64_STANDARD.encode(signer.cert.der()),
            signer.signing_key.serialize_der(),
        );
        let tokens = Mock::start(move |asked| match asked.authorization.as_deref() {
            Some(BASIC) => token(&certificate, &key, asked),
            Some(_) => status(401, ""),
            None => token(
                &certificate,
                &key,
                &Asked {
                    path: asked.path.replace("team", "none"),
                    ..asked.clone()
                },
            ),
        });
        let token_auth = json!({"token": {"realm": format!("http://{}/token", tokens.host), "service": "test", "issuer": "test", "rootcertbundle": "signer.crt"}});
        let mut servers = Vec::new();
        let [open, basic, bearer] = [None, Some(json!({"htpasswd": {"realm": "test", "path": "htpasswd"}})), Some(token_auth)].map(|auth| {
            let reserved = ReservedPort::new();
            let host = reserved.address().to_string();
            let auth = auth.map(|auth| format!("auth: {auth}")).unwrap_or_default();
            std::fs::write(directory.path().join(&host), format!("version: 0.1\nstorage: {{filesystem: {{rootdirectory: store}}}}\nhttp: {{addr: '{host}'}}\n{auth}")).unwrap();
            servers.push(Command::new(tool("docker-registry")).current_dir(&directory).args(["serve", &host]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
            eventually("the registry listens", || TcpStream::connect(&host).is_ok());
            host
        });
        Self {
            servers,
            directory,
            open,
            basic,
            bearer,
            tokens,
        }
    }

    pub fn policy(&self) -> String {
        policy(&[&self.open, &self.basic, &self.bearer, &self.tokens.host])
    }

    fn send(&self, method: &str, url: &str, kind: &str, body: &[u8]) -> String {
        let file = self.directory.path().join("body");
        std::fs::write(&file, body).unwrap();
        let mut curl = Command::new("curl");
        curl.args([
            "-sSf",
            "--noproxy",
            "*",
            "-X",
            method,
            "-H",
            &format!("Content-Type: {kind}"),
            "-w",
            "%header{location}",
            url,
        ]);
        run(
            curl.arg("--data-binary")
                .arg(format!("@{}", file.display())),
            "",
        )
        .ok()
        .stdout
    }

    pub fn push(&self, repository: &str, tag: &str, image: &Image) {
        let base = format!("http://{}/v2/{repository}", self.open);
        for (digest, blob) in &image.blobs {
            let upload = self.send(
                "POST",
                &format!("{base}/blobs/uploads/"),
                "application/octet-stream",
                b"",
            );
            self.send(
                "PUT",
                &format!("{upload}&digest={digest}"),
                "application/octet-stream",
                blob,
            );
        }
        self.send(
            "PUT",
            &format!("{base}/manifests/{tag}"),
            image.manifest["mediaType"].as_str().unwrap(),
            image.manifest.to_string().as_bytes(),
        );
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        for server in &mut self.servers {
            server.kill().unwrap();
            server.wait().unwrap();
        }
    }
}

/// Lists the hosts, which lets them be on loopback.
pub fn policy(hosts: &[&str]) -> String {
    format!(
        "registries: {}\n",
        Value::from_iter(
            hosts
                .iter()
                .map(|host| json!({"host": host, "plainHttp": true}))
        )
    )
}

/// For a server with a cluster, whose workloads name other registries too: it may contact only those that the policy lists.
pub fn confined(policy: &str) -> String {
    let policy: Value = serde_saphyr::from_str(policy).unwrap();
    let hosts: Value = policy["registries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["host"].clone())
        .collect();
    merged(policy, json!({"images": {"only": hosts}})).to_string()
}

fn token(certificate: &str, key: &[u8], asked: &Asked) -> Answer {
    let url = url::Url::parse(&format!("http://tokens{}", asked.path)).unwrap();
    let scope = url
        .query_pairs()
        .find(|(name, _)| name == "scope")
        .unwrap()
        .1;
    let now = jiff::Timestamp::now().as_second();
    let access =
        json!([{"type": "repository", "name": scope.split(':').nth(1), "actions": ["pull"]}]);
    let parts = [
        json!({"typ": "JWT", "alg": "ES256", "x5c": [certificate]}),
        json!({"iss": "test", "aud": "test", "nbf": now - 60, "exp": now + 300, "access": access}),
    ];
    let signed = parts
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let random = ring::rand::SystemRandom::new();
    let signature = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, key, &random)
        .unwrap()
        .sign(&random, signed.as_bytes())
        .unwrap();
    Answer::Send(
        200,
        String::new(),
        json!({"access_token": format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))})
            .to_string()
            .into_bytes(),
    )
}
