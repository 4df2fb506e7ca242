//! Which other namespaces' crashes a user may be told of.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, timeout_at};

use crate::cluster::access::may;
use crate::cluster::connection::Connection;
use crate::engine::request::Request;
use crate::evidence::cluster::Cluster;
use crate::evidence::spec_summary::launch_key;

const MAX_ASKED: usize = 8;
const ASK_TIMEOUT: Duration = Duration::from_secs(1);

/// Of those where one of the workload's containers crash-loops, which are mostly none.
pub async fn visible_namespaces(connection: &Connection, request: &Request) -> Vec<String> {
    let mut crashing: BTreeSet<_> = {
        let cluster = Cluster::new(&*connection.index, &request.namespace);
        let containers = request.workload.pod_spec().all_containers().take(MAX_ASKED);
        containers
            .flat_map(|container| cluster.crashes_of(launch_key(container), 0).into_keys())
            .collect()
    };
    crashing.remove(&request.namespace);
    let deadline = request
        .clock
        .end_of_preparation()
        .min(Instant::now() + ASK_TIMEOUT);
    let asks = crashing
        .into_iter()
        .take(MAX_ASKED)
        .map(|namespace| async move {
            let answer = timeout_at(
                deadline,
                may(
                    &connection.live.0,
                    &request.user,
                    "list",
                    "pods",
                    &namespace,
                    "",
                ),
            )
            .await;
            answer.unwrap_or(false).then_some(namespace)
        });
    join_all(asks).await.into_iter().flatten().collect()
}
