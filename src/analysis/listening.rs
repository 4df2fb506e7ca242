//! Where a program serves, as the program table reads its settings.

use super::programs::invocation::Invocation;
use super::programs::options::{Rank, Setting};
use crate::text::is_one_of;

#[derive(Clone, Debug)]
pub struct Listener {
    pub port: i64,
    /// The address, if it can be reached only from within the Pod.
    pub loopback: Option<String>,
    pub tls: Option<bool>,
    /// What says so, as the subject of a sentence.
    pub cause: String,
    /// An argument says so, to a program that is proved to obey it.
    pub is_certain: bool,
}

pub fn is_loopback(host: &str) -> bool {
    host.starts_with("127.") || is_one_of(host, "localhost ::1 [::1] -::1")
}

/// The host, port and scheme of `80`, `:80`, `[::]:80` or `https://host:80`.
pub fn address(text: &str) -> Option<(&str, i64, Option<bool>)> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
    let (host, port) = rest
        .trim_end_matches('/')
        .rsplit_once(':')
        .unwrap_or(("", rest));
    Some((
        host,
        port.parse().ok().filter(|port| (0..65536).contains(port))?,
        scheme.starts_with("http").then_some(scheme == "https"),
    ))
}

/// All the ports of a program that the table knows, unless some setting is unknown.
pub fn of_invocation(invocation: &Invocation) -> Option<Vec<Listener>> {
    let mut listeners = Vec::new();
    for rule in &invocation.program.listens {
        let found = invocation.find_or(&rule.settings, rule.default.as_deref());
        if !invocation.holds(&rule.when, &rule.unless)? || found.is_absent() {
            continue;
        }
        let hosts = invocation
            .find_or(&rule.hosts, rule.default_host.as_deref())
            .present()
            .and_then(|mut found| found.pop());
        let is_all_loopback =
            |setting: &&Setting| setting.value.text.split([' ', ',']).all(is_loopback);
        let is_plain =
            !rule.plain_unless.is_empty() && invocation.meeting(&rule.plain_unless).is_absent();
        let bound = hosts.as_ref().filter(is_all_loopback);
        for setting in found.present()? {
            let mut words = setting.value.text.split(' ');
            for item in words
                .next()?
                .split(',')
                .filter(|item| !item.starts_with("unix") && !item.is_empty())
            {
                let (host, port, scheme) = address(item)?;
                let cause = bound.filter(|_| host.is_empty()).unwrap_or(&setting);
                listeners.push(Listener {
                    port,
                    loopback: is_loopback(host).then(|| host.to_owned()).or(bound
                        .filter(|_| host.is_empty())
                        .map(|bound| bound.value.text.clone())),
                    tls: scheme
                        .or(words.clone().any(|word| word == "ssl").then_some(true))
                        .or(rule.tls)
                        .or(is_plain.then_some(false)),
                    cause: match (&cause.value.file, cause.rank) {
                        (_, Rank::Default) => format!("The default of {}", invocation.program.name),
                        (Some(file), _) => format!("`{}` in {}", cause.text(), file.path),
                        _ => cause.text(),
                    },
                    is_certain: rule.certain && cause.rank == Rank::Flag,
                });
            }
        }
    }
    listeners.retain(|listener| listener.port > 0);
    Some(listeners).filter(|listeners| invocation.serves() && !listeners.is_empty())
}
