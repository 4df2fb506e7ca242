//! Accepts TLS connections, and drains them at the end.

use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, timeout};
use tokio_rustls::TlsAcceptor;

use super::connections::{Activity, Connections, SWEEP_INTERVAL};
use super::routes::router;
use super::server::Server;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Serves until `stop` is done, and then until the requests in flight are.
pub async fn serve(server: Arc<Server>, listener: TcpListener, stop: impl Future<Output = ()>) {
    let (stopping, stopped) = watch::channel(false);
    let shared = Shared {
        tls: server.serving.acceptor(),
        routes: TowerToHyperService::new(router(server)),
        stopped,
    };
    let mut tasks = JoinSet::new();
    let (mut open, mut stop) = (Connections::default(), std::pin::pin!(stop));
    let mut sweeps = tokio::time::interval(SWEEP_INTERVAL);
    sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = &mut stop => break,
            _ = sweeps.tick() => open.close_idle(),
            Some(ended) = tasks.join_next_with_id() => open.forget(ended.map_or_else(|error| error.id(), |(id, ())| id)),
            incoming = listener.accept() => {
                if open.is_full() || incoming.is_err() {
                    open.close_quietest();
                }
                let Ok((stream, _)) = incoming else {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                    continue;
                };
                let activity = Activity::default();
                open.add(tasks.spawn(shared.clone().connection(stream, activity.clone())), activity);
            }
        }
    }
    drop(listener);
    let _ = stopping.send(true);
    let _ = timeout(DRAIN_TIMEOUT, async {
        while tasks.join_next().await.is_some() {}
    })
    .await;
}

#[derive(Clone)]
struct Shared {
    routes: TowerToHyperService<axum::Router>,
    tls: TlsAcceptor,
    stopped: watch::Receiver<bool>,
}

impl Shared {
    async fn connection(self, stream: TcpStream, activity: Activity) {
        let Self {
            routes,
            tls,
            mut stopped,
        } = self;
        let _ = stream.set_nodelay(true);
        let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await else {
            return;
        };
        let service = service_fn(|request| {
            activity.note_request();
            routes.call(request)
        });
        let mut builder = http1::Builder::new();
        builder.header_read_timeout(None).max_buf_size(64 << 10);
        let mut connection =
            std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            biased;
            _ = &mut connection => return,
            _ = stopped.changed() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }
}
