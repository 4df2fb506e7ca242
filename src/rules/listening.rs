//! The port on which a container's own settings say that it serves.

use crate::model::launch::arguments;
use crate::model::path_role::name_words;
use crate::model::scope::Subject;

/// The port, and the flag or variable that sets it, as written.
pub fn main_port(container: &Subject) -> Option<(i64, String)> {
    let launch = &container.launch;
    let commands = launch.commands();
    let mut flags = commands
        .last()
        .into_iter()
        .flat_map(|(words, _)| arguments(words))
        .filter_map(|argument| Some((argument.flag?, argument.value)));
    let mut variables = container
        .spec
        .env
        .iter()
        .filter_map(|variable| Some((variable.name.as_str(), launch.environment.value(&variable.name)?)));
    flags.find_map(setting).or_else(|| variables.find_map(setting))
}

fn setting((name, value): (&str, &str)) -> Option<(i64, String)> {
    let (host, port) = value.rsplit_once(':').map_or((None, value), |(host, port)| (Some(host), port));
    let port = port.parse().ok().filter(|port| (1..65536).contains(port))?;
    let words = name_words(name);
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let is_general = |word: &String| {
        matches!(word.as_str(), "port" | "listen" | "bind" | "addr" | "address" | "http" | "web" | "server" | "app")
    };
    let is_own_address = host.is_some_and(|host| matches!(host, "" | "0.0.0.0" | "[::]"));
    (words.iter().all(is_general) && (has(&["port", "listen"]) || is_own_address))
        .then(|| (port, format!("{name}={value}")))
}

/// Whether the number stands anywhere in the container's command line or variables.
pub fn mentions(container: &Subject, port: i64) -> bool {
    let texts = container.launch.argv.iter().chain(container.spec.env.iter().map(|variable| &variable.value));
    texts
        .flat_map(|text| text.split(|c: char| !c.is_ascii_digit()))
        .any(|number| !number.is_empty() && number.parse() == Ok(port))
}
