//! Server CPU for a review, and peak memory, beside a do-nothing server and OPA.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::harness::{ROOT, ReservedPort, SEAWORTHY, eventually, tool};
use crate::load::{self, cpu_a_review, hold_to, mebibytes, percentile};
use crate::synthetic::Synthetic;

/// A neighbour on the machine can slow any one round by half.
const ROUNDS: usize = 15;

/// axum and rustls, reading no more of a review than the uid that an answer needs.
pub fn do_nothing(port: u16, directory: &Path) {
    #[derive(serde::Deserialize)]
    struct Review {
        request: Uid,
    }
    #[derive(serde::Deserialize)]
    struct Uid {
        uid: String,
    }
    let admit = async |body: axum::body::Bytes| {
        let uid = serde_json::from_slice::<Review>(&body).unwrap().request.uid;
        (
            [("content-type", "application/json")],
            format!(
                r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{{"uid":"{uid}","allowed":true}}}}"#
            ),
        )
    };
    let service =
        hyper_util::service::TowerToHyperService::new(axum::Router::new().fallback(admit));
    let (certificate, key) = (
        CertificateDer::from_pem_file(directory.join("tls.crt")).unwrap(),
        PrivateKeyDer::from_pem_file(directory.join("tls.key")).unwrap(),
    );
    let config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::CryptoProvider::get_default()
            .unwrap()
            .clone(),
    )
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_no_client_auth()
    .with_single_cert(vec![certificate], key)
    .unwrap();
    let tls = tokio_rustls::TlsAcceptor::from(std::sync::Arc::new(config));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", port))
            .await
            .unwrap();
        while let Ok((stream, _)) = listener.accept().await {
            let (_, handshake, service) = (
                stream.set_nodelay(true),
                tls.accept(stream),
                service.clone(),
            );
            tokio::spawn(async move {
                hyper::server::conn::http1::Builder::new()
                    .serve_connection(hyper_util::rt::TokioIo::new(handshake.await.ok()?), service)
                    .await
                    .ok()
            });
        }
    });
}

pub struct Peer {
    child: Child,
    pub url: String,
    pub directory: tempfile::TempDir,
}

impl Peer {
    /// In `args`, `PORT` stands for a free one. It starts in a directory with a certificate.
    fn start(program: impl AsRef<std::ffi::OsStr>, args: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let reserved = ReservedPort::new();
        let port = reserved.address().port();
        crate::harness::run(
            Command::new(SEAWORTHY)
                .args(["certs", "--out"])
                .arg(directory.path()),
            "",
        )
        .ok();
        std::fs::copy(
            format!("{ROOT}/benches/peer.rego"),
            directory.path().join("peer.rego"),
        )
        .unwrap();
        let child = Command::new(program)
            .current_dir(&directory)
            .args(args.replace("PORT", &port.to_string()).split(' '))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the peer listens", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self {
            child,
            url: format!("https://127.0.0.1:{port}/"),
            directory,
        }
    }

    pub fn do_nothing() -> Self {
        Self::start(std::env::current_exe().unwrap(), "do-nothing PORT .")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub fn run() {
    let (source, registry) = (Synthetic::start(10, 300, 100), load::registry());
    let server = load::seaworthy(&source.kubeconfig, &registry, "");
    let opa_flags = "run --server --addr=127.0.0.1:PORT --skip-version-check --log-level=error --tls-cert-file=tls.crt --tls-private-key-file=tls.key peer.rego";
    let (idle, opa) = (Peer::do_nothing(), Peer::start(tool("opa"), opa_flags));
    let (deployment, pod) = (
        load::review(load::workload(&registry.host)),
        load::review(load::controllers_pod(&registry.host)),
    );
    let (validate, mutate) = (
        format!("{}/validate", server.url),
        format!("{}/mutate", server.url),
    );
    let subjects = [
        ("do-nothing", idle.child.id(), &idle.url, 30_000),
        ("seaworthy", server.pid(), &validate, 30_000),
        ("OPA", opa.child.id(), &opa.url, 3000),
    ];
    subjects
        .iter()
        .for_each(|(_, _, url, _)| load::send(url, &deployment, 1000));
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| subjects.map(|(_, pid, url, count)| cpu_a_review(pid, url, &deployment, count)))
        .collect();
    let median = |subject: usize| {
        percentile(
            &mut rounds
                .iter()
                .map(|round| round[subject])
                .collect::<Vec<_>>(),
            0.5,
        )
    };
    println!(
        "A Deployment's review of {} bytes; the median of {ROUNDS} rounds.",
        deployment.len()
    );
    for (index, (name, pid, ..)) in subjects.iter().enumerate() {
        println!(
            "{name}: {:.0} µs of CPU a review, peak {:.0} MiB",
            median(index),
            mebibytes(*pid, "VmHWM")
        );
    }
    let ratios = rounds.iter().map(|round| round[1] / round[2]);
    println!("times OPA, round by round: {:.2?}", Vec::from_iter(ratios));
    hold_to("times OPA", median(1) / median(2), 1.0 / 3.0);
    hold_to("peak MiB", mebibytes(server.pid(), "VmHWM"), 64.0);
    println!(
        "a controller's Pod: {:.0} µs",
        cpu_a_review(server.pid(), &mutate, &pod, 30_000)
    );
}
