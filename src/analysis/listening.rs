//! The port on which a container's own settings say that it serves.

use super::container::ContainerContext;
use super::launch::arguments;
use super::path_role::name_words;

/// The port, and the flag or variable that sets it, as written.
pub fn main_port(container: &ContainerContext) -> Option<(i64, String)> {
    let launch = &container.launch;
    let mut flags = launch
        .commands()
        .next_back()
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
pub fn mentions(container: &ContainerContext, port: i64) -> bool {
    let (words, variables) = (&container.launch.argv, &container.spec.env);
    let mut texts = words.iter().map(String::as_str).chain(variables.iter().map(|variable| variable.value.as_str()));
    texts.any(|text| text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.parse() == Ok(port)))
}
