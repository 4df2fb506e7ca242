//! The server's access to its cluster.

use super::index::SecretAccess;
use std::sync::Arc;

use super::events::Events;
use super::index::Index;
use super::live::Live;
use super::watch::{self, Observer};

pub struct Connection {
    pub index: Arc<Index>,
    pub live: Live,
    pub events: Events,
}

impl Connection {
    /// Starts the watches that fill the index.
    pub fn start(client: kube::Client, secrets: SecretAccess, observer: Arc<dyn Observer>) -> Self {
        let index = Arc::new(Index::new(secrets));
        watch::start(&index, &observer, &client, "");
        for (namespace, part) in index.secret_parts() {
            watch::start(part, &observer, &client, namespace);
        }
        Self {
            index,
            live: Live(client.clone()),
            events: Events::start(client),
        }
    }
}
