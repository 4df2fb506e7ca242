//! Runs beside a rehearsed workload with no rights. It counts packets, lists the ports that listen, and makes the probes.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

/// The other end of the link that the seal makes. All that the Pod sends arrives there.
pub const FAR_END: &str = "nowhere0";
const TICK: Duration = Duration::from_millis(100);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// One of the workload's HTTP, TCP and gRPC probes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Probe {
    pub container: String,
    /// Such as `readinessProbe`.
    pub field: String,
    pub port: u16,
    pub request: ProbeRequest,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub enum ProbeRequest {
    #[default]
    Tcp,
    Http {
        scheme: String,
        path: String,
        headers: Vec<(String, String)>,
    },
    Grpc {
        service: String,
    },
}

/// One line of the observer's log.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Observation {
    pub sequence: u64,
    pub packets: u64,
    pub listening: Vec<SocketAddr>,
    pub probes: Vec<ProbeState>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub enum ProbeState {
    /// Nothing listens there.
    #[default]
    Closed,
    /// With its HTTP status, if it got one. No text, since a container that shares the process namespace could forge it.
    Failing(Option<u16>),
    Passed,
}

#[derive(Default)]
struct Shared {
    states: BTreeMap<usize, ProbeState>,
    /// The kernel counts these with the workload's.
    own_refusals: u64,
}

/// Prints a line ten times a second, for as long as the Pod lives.
pub async fn observe(pod_address: IpAddr, probes: Vec<Probe>) -> io::Result<()> {
    let shared = Arc::<Mutex<Shared>>::default();
    for (index, probe) in probes.iter().enumerate() {
        tokio::spawn(keep_probing(
            SocketAddr::new(pod_address, probe.port),
            probe.request.clone(),
            index,
            shared.clone(),
        ));
    }
    for sequence in 0.. {
        let (counted, listening) = (packets_sent()?, listening());
        let observation = {
            let shared = shared.lock();
            let probes = (0..probes.len())
                .map(|index| shared.states.get(&index).cloned().unwrap_or_default())
                .collect();
            Observation {
                sequence,
                packets: counted.saturating_sub(shared.own_refusals),
                listening,
                probes,
            }
        };
        println!("{}", serde_json::to_string(&observation)?);
        sleep(TICK).await;
    }
    Ok(())
}

/// Those on the sealed link, those that found no route, and those that loopback refused.
pub fn packets_sent() -> io::Result<u64> {
    let devices = std::fs::read_to_string("/proc/net/dev")?;
    let of_far_end = devices
        .lines()
        .find_map(|line| line.trim_start().strip_prefix(FAR_END)?.strip_prefix(':'));
    let arrived =
        of_far_end.and_then(|counts| counts.split_whitespace().nth(1)?.parse::<u64>().ok());
    let mut total = arrived.ok_or_else(|| io::Error::other("the Pod is not sealed"))?;
    let snmp = std::fs::read_to_string("/proc/net/snmp")?;
    let lines: Vec<_> = snmp.lines().collect();
    let of_ipv4 = lines
        .chunks_exact(2)
        .flat_map(|pair| pair[0].split_whitespace().zip(pair[1].split_whitespace()));
    let snmp6 = std::fs::read_to_string("/proc/net/snmp6").unwrap_or_default();
    for (name, count) in of_ipv4.chain(
        snmp6
            .lines()
            .filter_map(|line| line.split_once(char::is_whitespace)),
    ) {
        if matches!(
            name,
            "OutNoRoutes" | "NoPorts" | "AttemptFails" | "Ip6OutNoRoutes" | "Udp6NoPorts"
        ) {
            total += count.trim().parse::<u64>().map_err(io::Error::other)?;
        }
    }
    Ok(total)
}

fn listening() -> Vec<SocketAddr> {
    const LISTEN: &str = "0A";
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
        .map(|path| std::fs::read_to_string(path).unwrap_or_default());
    let sockets = tables
        .iter()
        .flat_map(|table| table.lines())
        .map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut found: Vec<_> = sockets
        .filter(|fields| fields.get(3) == Some(&LISTEN))
        .filter_map(|fields| socket_address(fields[1]))
        .collect();
    found.sort();
    found.dedup();
    found.truncate(64);
    found
}

/// The kernel prints each 32 bits of the address in the machine's own byte order.
fn socket_address(text: &str) -> Option<SocketAddr> {
    let (address, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..address.len()).step_by(8) {
        bytes.extend(
            u32::from_str_radix(address.get(start..start + 8)?, 16)
                .ok()?
                .to_ne_bytes(),
        );
    }
    let address = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(bytes) => Ipv4Addr::from(bytes).into(),
        Err(_) => Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some(SocketAddr::new(
        address,
        u16::from_str_radix(port, 16).ok()?,
    ))
}

async fn keep_probing(
    target: SocketAddr,
    request: ProbeRequest,
    index: usize,
    shared: Arc<Mutex<Shared>>,
) {
    loop {
        // A refused probe would look like a packet of the workload's.
        let is_open = listening().iter().any(|own| {
            own.port() == target.port() && (own.ip().is_unspecified() || own.ip() == target.ip())
        });
        if is_open {
            let state = match timeout(PROBE_TIMEOUT, probe(target, &request)).await {
                Ok(Ok(state)) => state,
                Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused => {
                    shared.lock().own_refusals += 1;
                    ProbeState::Closed
                }
                Ok(Err(_)) => ProbeState::Failing(None),
                Err(_) => ProbeState::Failing(None),
            };
            shared.lock().states.insert(index, state.clone());
            if state == ProbeState::Passed {
                return;
            }
        }
        sleep(TICK).await;
    }
}

async fn probe(target: SocketAddr, request: &ProbeRequest) -> io::Result<ProbeState> {
    // As the kubelet does, it verifies no certificate.
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_danger_accept_invalid_certs(true)
        .user_agent("kube-probe/1");
    let cause = |error: reqwest::Error| {
        let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
            cause.source()
        });
        io::Error::from(
            causes
                .find_map(|cause| cause.downcast_ref::<io::Error>())
                .map_or(io::ErrorKind::Other, io::Error::kind),
        )
    };
    let failure = match request {
        ProbeRequest::Tcp => tokio::net::TcpStream::connect(target).await.map(|_| None)?,
        ProbeRequest::Http {
            scheme,
            path,
            headers,
        } => {
            let get = client.build().map_err(cause)?.get(format!(
                "{scheme}://{target}/{}",
                path.trim_start_matches('/')
            ));
            let status = headers
                .iter()
                .fold(get, |get, (name, value)| get.header(name, value))
                .send()
                .await
                .map_err(cause)?
                .status();
            (!status.is_success() && !status.is_redirection()).then_some(Some(status.as_u16()))
        }
        ProbeRequest::Grpc { service } => {
            // One uncompressed message each way, of one field: the service's name, and the status SERVING.
            let name = &service.as_bytes()[..service.len().min(125)];
            let asked = [
                &[0, 0, 0, 0, name.len() as u8 + 2, 0x0a, name.len() as u8],
                name,
            ]
            .concat();
            let post = client
                .http2_prior_knowledge()
                .build()
                .map_err(cause)?
                .post(format!("http://{target}/grpc.health.v1.Health/Check"));
            let answer = post
                .header("content-type", "application/grpc")
                .header("te", "trailers")
                .body(asked)
                .send()
                .await
                .map_err(cause)?;
            (answer.bytes().await.map_err(cause)?.get(5..) != Some(&[0x08, 1])).then_some(None)
        }
    };
    Ok(failure.map_or(ProbeState::Passed, ProbeState::Failing))
}

#[cfg(test)]
mod tests {
    use hyper_util::rt::{TokioExecutor, TokioIo};
    use hyper_util::service::TowerToHyperService;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_grpc_probe_passes_only_for_a_service_that_is_serving() {
        let _ = (*crate::tls::provider()).clone().install_default();
        let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = server.local_addr().unwrap();
        let health = async |asked: axum::body::Bytes| {
            let status = if asked == b"\0\0\0\0\x04\x0a\x02up"[..] {
                1
            } else {
                2
            };
            vec![0, 0, 0, 0, 2, 0x08, status]
        };
        let routes =
            axum::Router::new().route("/grpc.health.v1.Health/Check", axum::routing::post(health));
        tokio::spawn(async move {
            while let Ok((stream, _)) = server.accept().await {
                let service = TowerToHyperService::new(routes.clone());
                let http2 = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
                tokio::spawn(http2.serve_connection(TokioIo::new(stream), service));
            }
        });
        for (service, expected) in [
            ("up", ProbeState::Passed),
            ("down", ProbeState::Failing(None)),
        ] {
            let request = ProbeRequest::Grpc {
                service: service.into(),
            };
            assert_eq!(probe(address, &request).await.unwrap(), expected);
        }
    }

    #[tokio::test]
    async fn a_listener_is_found_and_probed_as_the_kubelet_would() {
        let _ = (*crate::tls::provider()).clone().install_default();
        for (status, expected) in [
            (302, ProbeState::Passed),
            (404, ProbeState::Failing(Some(404))),
        ] {
            let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = server.local_addr().unwrap();
            tokio::spawn(async move {
                let mut stream = server.accept().await.unwrap().0;
                let _ = stream.read(&mut [0; 1024]).await;
                stream
                    .write_all(
                        format!("HTTP/1.1 {status} X\r\nlocation: /\r\ncontent-length: 0\r\n\r\n")
                            .as_bytes(),
                    )
                    .await
            });
            let request = ProbeRequest::Http {
                scheme: "http".into(),
                path: "/".into(),
                headers: Vec::new(),
            };
            assert_eq!(probe(address, &request).await.unwrap(), expected);
        }
        assert_eq!(
            socket_address("0100007F:1F90"),
            "127.0.0.1:8080".parse().ok()
        );
        assert_eq!(
            socket_address("00000000000000000000000001000000:0050"),
            "[::1]:80".parse().ok()
        );
    }
}
