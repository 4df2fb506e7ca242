//! The port that a flag, variable or key with a plain name gives.

use crate::analysis::launch::arguments;
use crate::analysis::listening::{Listener, address, is_loopback};
use crate::analysis::path_role::{has_word, name_words};
use crate::analysis::process::{Run, SourceFile};
use crate::analysis::variables::Environment;
use crate::k8s::pod::Container;
use crate::text::is_one_of;

/// A flag with its dashes, a variable, or a key of a file.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub file: Option<&'a SourceFile>,
}

impl Named<'_> {
    pub fn listener(&self, port: i64) -> Listener {
        let place = self
            .file
            .map(|file| format!(" in {}", file.path))
            .unwrap_or_default();
        Listener {
            port,
            loopback: None,
            tls: None,
            cause: format!("{}={}{place}", self.name, self.value),
            is_certain: false,
        }
    }
}

/// The flags of the programs that run, the last one first, and then the variables.
pub fn named_values<'a>(
    spec: &'a Container,
    run: &'a Run,
    environment: &'a Environment,
) -> impl Iterator<Item = Named<'a>> {
    let processes = run.processes.iter().rev().filter(|process| {
        process.tool().is_none() && (process.moment.is_last || process.moment.is_reached)
    });
    let flags = processes
        .flat_map(|process| arguments(&process.argv))
        .filter_map(|argument| Some((argument.flag?, argument.value)));
    let variables = spec
        .env
        .iter()
        .filter_map(|variable| Some((variable.name.as_str(), environment.value(&variable.name)?)));
    flags.chain(variables).map(|(name, value)| Named {
        name,
        value,
        file: None,
    })
}

pub fn of_launch(spec: &Container, run: &Run, environment: &Environment) -> Option<Listener> {
    named_values(spec, run, environment).find_map(own_port)
}

fn own_port(named: Named) -> Option<Listener> {
    let (host, port, _) =
        address(named.value).filter(|(_, port, scheme)| *port > 0 && scheme.is_none())?;
    let words = name_words(named.name);
    let is_general =
        |word: &String| is_one_of(word, "port listen bind addr address http web server app");
    let is_own = has_word(&words, "port listen bind")
        || (named.value.contains(':') && matches!(host, "" | "0.0.0.0" | "[::]"));
    (words.iter().all(is_general) && is_own).then(|| Listener {
        loopback: is_loopback(host).then(|| host.to_owned()),
        ..named.listener(port)
    })
}

/// In a configuration file, the address may have a key of its own.
pub fn of_pairs(pairs: &[(String, String)], file: &SourceFile) -> Option<Listener> {
    let mut listener = pairs.iter().find_map(|(name, value)| {
        own_port(Named {
            name,
            value,
            file: Some(file),
        })
    })?;
    let is_address = |key: &str| {
        let words = name_words(key);
        words
            .iter()
            .all(|word| is_one_of(word, "listen bind addr address interface server"))
            && has_word(&words, "listen bind interface")
    };
    let hosts: Vec<_> = pairs
        .iter()
        .filter(|(key, _)| is_address(key))
        .map(|(_, value)| value)
        .collect();
    listener.loopback = hosts
        .first()
        .filter(|_| hosts.iter().all(|host| is_loopback(host)))
        .map(ToString::to_string);
    Some(listener)
}

/// For a switch such as `--metrics-tls=false`: its other words, which say for what TLS is off.
pub fn turns_tls_off(named: Named) -> Option<Vec<String>> {
    let is_false = ["false", "0", "off", "no"]
        .iter()
        .any(|word| named.value.eq_ignore_ascii_case(word));
    let mut words = is_false.then(|| name_words(named.name))?;
    words
        .iter()
        .find(|word| is_one_of(word, "tls ssl https secure"))?;
    words.retain(|word| !is_one_of(word, "tls ssl https secure enable enabled use serving"));
    Some(words)
}

/// Whether it may be about serving TLS. A URL, or a word on verifying, is about another server.
pub fn mentions_tls(text: &str) -> bool {
    let text = text.to_lowercase();
    let is_of_client = |word: &str| {
        let host = word.split_once("https://").map_or("", |(_, host)| host);
        word.contains("skip") && word.contains("verif")
            || host.starts_with(char::is_alphabetic) && !host.starts_with("localhost")
    };
    let mut words = text.split_whitespace().filter(|word| !is_of_client(word));
    words.any(|word| {
        ["tls", "ssl", "cert", "https", "acme", "secure"]
            .iter()
            .any(|part| word.contains(part))
    })
}
