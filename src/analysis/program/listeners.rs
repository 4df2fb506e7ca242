//! Where a program serves, as an entry reads its settings.

use super::invocation::Invocation;
use super::settings::{Rank, Setting};
use super::table::{ListenRule, Source};

#[derive(Clone, Debug)]
pub struct Listener {
    pub port: i64,
    /// The address, if it can be reached only from within the Pod.
    pub loopback: Option<String>,
    pub tls: Option<bool>,
    /// What says so, as the subject of a sentence.
    pub cause: String,
    pub source: Source,
}

pub fn is_loopback(host: &str) -> bool {
    host.starts_with("127.") || matches!(host, "localhost" | "::1" | "[::1]" | "-::1")
}

/// The host and port of `80`, `:80`, `[::]:80` or `https://host:80`, and whether its scheme is for TLS.
pub fn address(text: &str) -> Option<(&str, i64, Option<bool>)> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
    let (host, port) = rest
        .trim_end_matches('/')
        .rsplit_once(':')
        .unwrap_or(("", rest));
    let port: u16 = port.parse().ok()?;
    Some((
        host,
        port.into(),
        scheme.starts_with("http").then_some(scheme == "https"),
    ))
}

/// All the ports that the entry tells. None if some setting is unknown.
pub fn of_invocation(invocation: &Invocation) -> Vec<Listener> {
    let found: Option<Vec<_>> = invocation
        .program
        .listens
        .iter()
        .map(|rule| of_rule(invocation, rule))
        .collect();
    found
        .into_iter()
        .flatten()
        .flatten()
        .filter(|listener| listener.port > 0)
        .collect()
}

fn of_rule(invocation: &Invocation, rule: &ListenRule) -> Option<Vec<Listener>> {
    let mut listeners = Vec::new();
    let found = invocation.find_or(&rule.settings, rule.default.as_deref());
    if !invocation.holds(&rule.when, &rule.unless)? || found.is_absent() {
        return Some(listeners);
    }
    let hosts = invocation
        .find_or(&rule.hosts, rule.default_host.as_deref())
        .present()
        .unwrap_or_default();
    let loopback_hosts = hosts
        .last()
        .filter(|hosts| hosts.value.text.split([' ', ',']).all(is_loopback));
    let is_plain =
        !rule.plain_unless.is_empty() && invocation.meeting(&rule.plain_unless).is_absent();
    for setting in found.present()? {
        let mut words = setting.value.text.split(' ');
        let items = words
            .next()?
            .split(',')
            .filter(|item| !item.starts_with("unix") && !item.is_empty());
        let says_tls = words.any(|word| word == "ssl");
        for item in items {
            let (host, port, scheme) = address(item)?;
            let (cause, loopback) = match loopback_hosts {
                Some(hosts) if host.is_empty() => (hosts, Some(hosts.value.text.clone())),
                _ => (&setting, is_loopback(host).then(|| host.to_owned())),
            };
            listeners.push(Listener {
                port,
                loopback,
                tls: scheme
                    .or(says_tls.then_some(true))
                    .or(rule.tls)
                    .or(is_plain.then_some(false)),
                cause: describe(invocation, rule, cause),
                source: if rule.certain && cause.rank == Rank::Flag {
                    Source::Proved
                } else {
                    rule.source
                },
            });
        }
    }
    Some(listeners)
}

fn describe(invocation: &Invocation, rule: &ListenRule, setting: &Setting) -> String {
    match (&setting.value.file, setting.rank) {
        (_, Rank::Default) if rule.source == Source::Layout => "The image's EXPOSE".to_owned(),
        (_, Rank::Default) => format!("The default of {}", invocation.program.name),
        (Some(file), _) => format!("`{}` in {}", setting.text(), file.path),
        _ => setting.text(),
    }
}
