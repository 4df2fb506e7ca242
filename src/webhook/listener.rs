//! Accepts TLS connections, keeps their number bounded, and drains them at the end.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::Server;
use super::routes::router;

/// Past this many, each new connection closes the one that has been quiet for longest.
const MAX_CONNECTIONS: usize = 768;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the API server keeps an idle connection, so that it never sends on one that we are closing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Orders connections by their last request, without reading a clock.
static REQUESTS: AtomicU64 = AtomicU64::new(1);

/// Serves until `stop` is done, and then until the requests in flight are.
pub async fn serve(server: Arc<Server>, listener: TcpListener, stop: impl Future<Output = ()>) {
    let (stopping, stopped) = watch::channel(false);
    let shared = Shared {
        routes: TowerToHyperService::new(router(server.clone())),
        tls: server.serving.acceptor(),
        server,
        stopped,
    };
    let mut tasks = JoinSet::new();
    let mut open: HashMap<Id, (AbortHandle, Arc<AtomicU64>, u64)> = HashMap::new();
    let (mut stop, mut accepted) = (std::pin::pin!(stop), 0);
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some(ended) = tasks.join_next_with_id() => drop(open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id))),
            incoming = listener.accept() => {
                if open.len() >= MAX_CONNECTIONS || incoming.is_err() {
                    let quietest = open.iter().min_by_key(|(_, (_, last, order))| (last.load(Ordering::Relaxed), *order)).map(|(id, _)| *id);
                    quietest.and_then(|id| open.remove(&id)).into_iter().for_each(|(task, ..)| task.abort());
                }
                let Ok((stream, _)) = incoming else {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                    continue;
                };
                let last_request = Arc::new(AtomicU64::new(0));
                let task = tasks.spawn(shared.clone().connection(stream, last_request.clone()));
                accepted += 1;
                open.insert(task.id(), (task, last_request, accepted));
            }
        }
    }
    drop(listener);
    let _ = stopping.send(true);
    let _ = timeout(DRAIN_TIMEOUT, async { while tasks.join_next().await.is_some() {} }).await;
}

#[derive(Clone)]
struct Shared {
    server: Arc<Server>,
    routes: TowerToHyperService<axum::Router>,
    tls: TlsAcceptor,
    stopped: watch::Receiver<bool>,
}

impl Shared {
    async fn connection(self, stream: TcpStream, last_request: Arc<AtomicU64>) {
        let Self { server, routes, tls, mut stopped } = self;
        let _ = stream.set_nodelay(true);
        let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await else { return };
        let service = service_fn(|request| {
            last_request.store(REQUESTS.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
            let (answer, server) = (routes.call(request), &server);
            async move {
                let mut response = answer.await?;
                // This moves the API server's kept connections to other replicas before we stop.
                if !server.is_ready.load(Ordering::Relaxed) {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, std::convert::Infallible>(response)
            }
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(64 << 10);
        let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            biased;
            _ = &mut connection => return,
            _ = stopped.changed() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }
}
