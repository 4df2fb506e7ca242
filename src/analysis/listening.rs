//! Where a container's own settings say that it serves.

use super::launch::arguments;
use super::path_role::name_words;
use super::process::Run;
use super::programs::invocation::Invocation;
use super::programs::options::{Rank, Setting};
use super::variables::Environment;
use crate::k8s::pod::Container;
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
fn address(text: &str) -> Option<(&str, i64, Option<bool>)> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
    let (host, port) = rest.trim_end_matches('/').rsplit_once(':').unwrap_or(("", rest));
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
        let hosts =
            invocation.find_or(&rule.hosts, rule.default_host.as_deref()).present().and_then(|mut found| found.pop());
        let is_all_loopback = |setting: &&Setting| setting.value.text.split([' ', ',']).all(is_loopback);
        let is_plain = !rule.plain_unless.is_empty() && invocation.meeting(&rule.plain_unless).is_absent();
        let bound = hosts.as_ref().filter(is_all_loopback);
        for setting in found.present()? {
            let mut words = setting.value.text.split(' ');
            for item in words.next()?.split(',').filter(|item| !item.starts_with("unix") && !item.is_empty()) {
                let (host, port, scheme) = address(item)?;
                let cause = bound.filter(|_| host.is_empty()).unwrap_or(&setting);
                listeners.push(Listener {
                    port,
                    loopback: is_loopback(host)
                        .then(|| host.to_owned())
                        .or(bound.filter(|_| host.is_empty()).map(|bound| bound.value.text.clone())),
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

/// The flags of the programs that run, the last one first, and then the variables.
fn named_values<'a>(
    spec: &'a Container,
    run: &'a Run,
    environment: &'a Environment,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let processes = run
        .processes
        .iter()
        .rev()
        .filter(|process| process.tool().is_none() && (process.moment.is_last || process.moment.is_reached));
    let flags = processes
        .flat_map(|process| arguments(&process.argv))
        .filter_map(|argument| Some((argument.flag?, argument.value)));
    flags.chain(
        spec.env.iter().filter_map(|variable| Some((variable.name.as_str(), environment.value(&variable.name)?))),
    )
}

/// For any program: the port that a flag or variable with a plain name, such as `--port`, gives.
pub fn guess(spec: &Container, run: &Run, environment: &Environment) -> Option<Listener> {
    named_values(spec, run, environment).find_map(setting)
}

/// For any program: a setting that binds this port, whatever it serves there, to the loopback address alone.
pub fn on_loopback(spec: &Container, run: &Run, environment: &Environment, port: i64) -> Option<Listener> {
    let binds_it = |(name, value)| {
        let (host, ..) = address(value).filter(|(_, bound, _)| *bound == port)?;
        name_words(name).iter().any(|word| is_one_of(word, "listen bind")).then_some((name, value, host))
    };
    let found: Vec<_> = named_values(spec, run, environment).filter_map(binds_it).collect();
    let (name, value, host) = found.first().filter(|_| found.iter().all(|(.., host)| is_loopback(host)))?;
    Some(Listener {
        port,
        loopback: Some(host.to_string()),
        tls: None,
        cause: format!("{name}={value}"),
        is_certain: false,
    })
}

fn setting((name, value): (&str, &str)) -> Option<Listener> {
    let (host, port, _) = address(value).filter(|(_, port, scheme)| *port > 0 && scheme.is_none())?;
    let words = name_words(name);
    let is_general = |word: &String| is_one_of(word, "port listen bind addr address http web server app");
    let is_own = words.iter().any(|word| is_one_of(word, "port listen bind"))
        || (value.contains(':') && matches!(host, "" | "0.0.0.0" | "[::]"));
    (words.iter().all(is_general) && is_own).then(|| Listener {
        port,
        loopback: is_loopback(host).then(|| host.to_owned()),
        tls: None,
        cause: format!("{name}={value}"),
        is_certain: false,
    })
}

/// The same from the keys of a configuration file, where the address may have a key of its own.
pub fn of_pairs(pairs: &[(String, String)], file: &str) -> Option<Listener> {
    let mut listener = pairs.iter().find_map(|(key, value)| setting((key, value)))?;
    let is_address = |key: &str| {
        let words = name_words(key);
        words.iter().all(|word| is_one_of(word, "listen bind addr address interface server"))
            && words.iter().any(|word| is_one_of(word, "listen bind interface"))
    };
    let hosts: Vec<_> = pairs.iter().filter(|(key, _)| is_address(key)).map(|(_, value)| value).collect();
    listener.loopback = hosts.first().filter(|_| hosts.iter().all(|host| is_loopback(host))).map(ToString::to_string);
    listener.cause += &format!(" in {file}");
    Some(listener)
}
