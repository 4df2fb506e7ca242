//! Whether the kubelet can reach a program at one port, where the program table does not tell its ports. None of it can deny.

use super::container::ContainerKind;
use super::files::mount::Mount;
use super::files::view::TextSource;
use super::guess::config::pairs_in_image;
use super::guess::dropped::{self, Dropped};
use super::guess::layout::{is_configuration, names_of_server};
use super::guess::ports::{Named, mentions_tls, named_values};
use super::launch::arguments;
use super::listening::{Listener, address, is_loopback};
use super::path_role::{has_word, name_words};
use super::path_use::PathUse;
use super::pod_files::FileView;
use crate::k8s::kind::Kind;
use crate::paths;
use crate::text::{is_one_of, numbers};

/// Words that say nothing of which listener a setting is for.
const GENERAL_WORDS: &str = "port listen listening listener listeners bind addr address ip host interface http web server app tcp local default main";
const MAX_MOUNTED_FILES: usize = 16;

fn first_word(value: &str) -> &str {
    value
        .split(' ')
        .next()
        .unwrap_or_default()
        .trim_matches(['"', '\''])
}

fn port_of(value: &str) -> Option<i64> {
    Some(address(first_word(value))?.1).filter(|port| *port > 0)
}

/// Flags, variables, and the keys of the configuration that has been read.
fn settings<'v>(files: FileView<'v>) -> impl Iterator<Item = Named<'v>> {
    let container = files.container;
    let configured = container.usage.configured.iter().map(|setting| Named {
        name: &setting.name,
        value: &setting.value.text,
        file: setting.value.file.as_deref(),
    });
    named_values(
        container.spec,
        &container.run,
        &container.launch.environment,
    )
    .chain(configured)
}

/// Whether a name is made only of general words and the program's own name.
fn is_general(files: FileView, words: &[String]) -> bool {
    let own = files
        .container
        .run
        .main()
        .map(|main| names_of_server(*files, main))
        .unwrap_or_default();
    words
        .iter()
        .all(|word| is_one_of(word, GENERAL_WORDS) || own.contains(word))
}

/// A setting that binds this port to the loopback address alone.
pub fn on_loopback(files: FileView, port: i64) -> Option<Listener> {
    settings(files)
        .find(|named| named.value.contains("127.") || named.value.contains("localhost"))?;
    let mut found: Vec<_> = settings(files)
        .filter_map(|named| Some((named, host_with_port(named, port)?)))
        .collect();
    if found.is_empty() && has_one_port(files, port) {
        found.extend(
            settings(files).filter_map(|named| Some((named, host_alone(files, named, port)?))),
        );
    }
    let (named, host) = found.first().filter(|_| {
        found
            .iter()
            .all(|(_, host)| host.split([' ', ',']).all(is_loopback))
    })?;
    // A flag, a variable or an included file may override a file in ways that we do not recognise.
    let overrides = |other: Named| match other.file {
        None => {
            other.value.starts_with("0.0.0.0")
                || other.value.starts_with("[::]")
                || other.value == "*"
        }
        Some(_) => other.name.to_lowercase().contains("include"),
    };
    let is_final = named.file.is_none_or(|file| {
        !settings(files).any(overrides)
            && (file.source != TextSource::Image || files.spec.env_from.is_empty())
    });
    is_final.then(|| Listener {
        loopback: Some(host.to_string()),
        ..named.listener(port)
    })
}

/// As in `listen: 127.0.0.1:8080`.
fn host_with_port<'v>(named: Named<'v>, port: i64) -> Option<&'v str> {
    let value = first_word(named.value);
    let (host, ..) =
        address(value).filter(|(_, bound, _)| *bound == port && value.contains(':'))?;
    let words = name_words(named.name);
    let is_variable = named.file.is_none() && !named.name.starts_with('-');
    // A URL, or a variable such as `VAULT_ADDR`, is mostly for a client.
    let is_address = has_word(&words, "addr address socket local interface")
        && !is_variable
        && !value.contains("://");
    let is_of_another = has_word(
        &words,
        "advertise advertised external public upstream backend target proxy remote peer",
    );
    (has_word(&words, "listen listener bind") || is_address && !is_of_another).then_some(host)
}

/// As in `--bind 127.0.0.1`, or in `host` beside a `port`.
fn host_alone<'v>(files: FileView, named: Named<'v>, port: i64) -> Option<&'v str> {
    let words = name_words(named.name);
    let stem = |name: &str| {
        let is_of_place = |word: &String| is_one_of(word, "host addr address ip listen bind port");
        Vec::from_iter(
            name_words(name)
                .into_iter()
                .filter(|word| !is_of_place(word)),
        )
    };
    let has_port_beside = || {
        let is_alone = files
            .scope
            .containers
            .iter()
            .all(|other| other.is(files.container) || other.kind == ContainerKind::Init);
        // With several, we cannot tell which of them the host is for.
        let beside = settings(files).filter(|other| stem(other.name) == stem(named.name));
        is_alone
            && beside
                .filter_map(|other| other.value.parse::<i64>().ok())
                .eq([port])
    };
    let is_host = has_word(&words, "listen listening bind interface") && is_general(files, &words)
        || words
            .last()
            .is_some_and(|word| is_one_of(word, "host addr address ip listen bind"))
            && has_port_beside();
    (is_host && port_of(named.value).is_none()).then_some(named.value)
}

/// An image has little reason to name every address, unless its server would otherwise take the loopback one.
pub fn on_default_address(files: FileView, port: i64) -> Option<Listener> {
    let (container, config) = (files.container, files.container.config()?);
    let main = container
        .run
        .main()
        .filter(|_| config.exposes(port, "tcp") || container.declares_port(port))?;
    let with_port = format!("0.0.0.0:{port}");
    // A file often repeats the default address, so there it counts only together with the port.
    let opens_it = |lost: &Dropped| {
        first_word(&lost.value) == with_port || lost.value == "0.0.0.0" && lost.file.is_none()
    };
    let mut lost = dropped::flags(*files, main)
        .into_iter()
        .chain(dropped::keys(*files, &container.usage.configured));
    let Dropped { name, value, file } = lost.find(opens_it)?;

    let may_open_it = |text: &str| {
        ["0.0.0.0", "::", &format!(":{port}")]
            .iter()
            .any(|part| text.contains(part))
    };
    let variables = container
        .spec
        .env
        .iter()
        .map(|variable| variable.name.as_str());
    let mut names = settings(files).map(|named| named.name).chain(variables);
    let names_address = |name: &str| {
        has_word(
            &name_words(name),
            "listen bind host hosts addr address interface ip",
        )
    };
    let is_unread = |used: &PathUse| {
        used.is_read()
            && is_one_of(&used.name, "-c -C --config")
            && files.mount_at(&used.path).is_none()
    };
    let is_told = names.any(names_address) || container.usage.paths.iter().any(is_unread);
    (!is_told && is_told_nothing(files, &may_open_it)).then(|| Listener {
        port,
        loopback: Some("the loopback address".to_owned()),
        tls: None,
        cause: format!(
            "The image's own {} has `{name} {value}`. Leaving that out most likely",
            file.as_deref().unwrap_or("command")
        ),
        is_certain: false,
    })
}

fn has_one_port(files: FileView, port: i64) -> bool {
    let guessed = files
        .container
        .guessed_listener
        .as_ref()
        .map(|listener| listener.port);
    guessed.map_or_else(
        || {
            files
                .spec
                .ports
                .iter()
                .all(|declared| declared.container_port == port)
        },
        |guessed| guessed == port,
    )
}

/// A setting that has moved the program away from the port at which its image serves.
pub fn moved_from(files: FileView, port: i64) -> Option<Listener> {
    let (container, config) = (files.container, files.container.config()?);
    config.exposes(port, "tcp").then_some(())?;
    let command: Vec<_> = config.command().collect();
    let flags = arguments(&command).filter_map(|argument| Some((argument.flag?, argument.value)));
    let of_image: Vec<_> = flags
        .chain(config.env.iter().filter_map(|pair| pair.split_once('=')))
        .collect();
    let replaces_it = |named: &Named| match named.file {
        Some(file) => pairs_in_image(*files, &file.path)
            .iter()
            .any(|(key, value)| key == named.name && port_of(value) == Some(port)),
        None => of_image
            .iter()
            .any(|(name, value)| *name == named.name && port_of(value) == Some(port)),
    };
    let is_own = |named: &Named| {
        let words = name_words(named.name);
        let is_client = container
            .run
            .main()
            .is_none_or(|main| main.has(|word| is_one_of(word, "-h -H --host")));
        let is_wildcard = [":", "0.0.0.0:", "[::]:"]
            .iter()
            .any(|host| named.value.starts_with(host));
        match named.name {
            "-p" | "-P" => !is_client,
            name if name.len() == 2 => is_wildcard,
            _ => {
                is_general(files, &words)
                    && (is_wildcard
                        || has_word(&words, "port listen listening listener listeners bind"))
            }
        }
    };
    let is_written = |named: &Named| {
        named
            .file
            .is_none_or(|file| file.source != TextSource::Image)
    };
    let mut moved = settings(files)
        .filter(is_written)
        .filter_map(|named| Some((named, port_of(named.value).filter(|new| *new != port)?)))
        .take(16);
    moved
        .find(|(named, _)| is_own(named) || replaces_it(named))
        .map(|(named, new)| named.listener(new))
}

/// The port that the image exposes, if nothing can have told the program to serve the probed one.
pub fn exposed_instead(files: FileView, port: i64) -> Option<Listener> {
    let (container, config) = (files.container, files.container.config()?);
    // The table knows of settings that we could not read.
    container
        .usage
        .server
        .as_ref()
        .is_none_or(|program| program.listens.is_empty())
        .then_some(())?;
    let exposed: Vec<_> = config.exposed("tcp").collect();
    let first = *exposed
        .first()
        .filter(|_| config.has_own_ports && !exposed.contains(&port))?;
    // Beside a declared port of the image, an unusual one is mostly a built-in health port.
    let is_slip = matches!(port, 80 | 443 | 8080) && !container.declares_port(port);
    let declared = exposed
        .iter()
        .copied()
        .find(|exposed| container.declares_port(*exposed));
    let may_set_it = |text: &str| numbers(text).any(|number| number == port);
    let is_own_command = || {
        let mut command = config.command();
        container.launch.argv.first().is_some_and(|program| {
            container.spec.command.is_empty() && container.spec.args.is_empty()
                || command.any(|word| paths::base_name(word) == paths::base_name(program))
        })
    };
    ((declared.is_none() || is_slip) && is_own_command() && is_told_nothing(files, &may_set_it))
        .then(|| Listener {
            port: declared.unwrap_or(first),
            loopback: None,
            tls: None,
            cause: "Going by its EXPOSE, the image".to_owned(),
            is_certain: false,
        })
}

/// Whether the port is declared, and exposed by the image, for UDP alone.
pub fn is_only_udp(files: FileView, port: i64) -> bool {
    let declared = files
        .spec
        .ports
        .iter()
        .filter(|declared| declared.container_port == port);
    files
        .container
        .config()
        .is_some_and(|config| config.exposes(port, "udp") && !config.exposes(port, "tcp"))
        && declared.map(|declared| declared.protocol()).eq(["UDP"])
}

/// Whether the program serves an ordinary port, and has been given no certificate and no word of TLS.
pub fn is_plain_text(files: FileView, port: i64) -> bool {
    let container = files.container;
    let is_served = container
        .config()
        .is_some_and(|config| config.exposes(port, "tcp"))
        || container
            .guessed_listener
            .as_ref()
            .is_some_and(|listener| listener.port == port);
    let is_key = |path: &str| {
        paths::extension(path).is_some_and(|end| is_one_of(end, "key p12 pfx jks keystore"))
            && !paths::is_within(path, "/usr/lib")
    };
    is_served
        && port % 1000 != 443
        && !files.mounts.iter().any(Mount::holds_a_secret)
        && !settings(files).any(|named| mentions_tls(named.name))
        && is_told_nothing(files, &mentions_tls)
        && files
            .layers()
            .is_some_and(|layers| layers.paths_where(is_key).next().is_none())
}

/// Whether all that the program is given is known, and none of it passes the test.
fn is_told_nothing(files: FileView, test: &dyn Fn(&str) -> bool) -> bool {
    let container = files.container;
    let may_be_address = |name: &str| {
        test(name)
            || has_word(
                &name_words(name),
                "port addr address listen bind socket opts options args",
            )
    };
    let is_harmless_variable = |name: &str| match container.launch.environment.value(name) {
        Some(value) => !test(name) && !test(value),
        None => !may_be_address(name),
    };
    let is_harmless_config_map = |name: &str| {
        let is_harmless = |key: &str| {
            files
                .cluster
                .text(&Kind::ConfigMap, name, key)
                .is_some_and(|text| !test(&text))
        };
        files
            .cluster
            .keys(&Kind::ConfigMap, name)
            .present()
            .is_some_and(|keys| keys.all().all(is_harmless))
    };
    let mut of_run = container
        .run
        .processes
        .iter()
        .filter(|process| process.moment.is_last)
        .flat_map(|process| &process.argv);
    container.layers().is_some()
        && container
            .launch
            .argv
            .iter()
            .all(|word| !test(word) && !word.contains("$("))
        && of_run.all(|word| !test(&word.text))
        && container
            .config()
            .is_some_and(|config| !config.env.iter().any(|pair| test(pair)))
        && container
            .spec
            .env
            .iter()
            .all(|variable| is_harmless_variable(&variable.name))
        && container
            .env_from
            .names()
            .is_some_and(|names| !names.iter().any(|name| may_be_address(name)))
        && container.env_sources().all(|(_, _, kind, source)| {
            kind == Kind::Secret || is_harmless_config_map(&source.name)
        })
        && files
            .mounts
            .iter()
            .all(|mount| holds_nothing(files, mount, test))
}

fn holds_nothing(files: FileView, mount: &Mount, test: &dyn Fn(&str) -> bool) -> bool {
    let Some(listing) = &mount.listing else {
        return !files.is_shared_for_writing(mount);
    };
    let mounted = mount.files();
    let is_harmless = |path: &String| match mount.holds_a_secret() {
        true => !is_configuration(path),
        false => files
            .text(&files.locate(path))
            .is_some_and(|file| !test(&file.text)),
    };
    !listing.open_ended && mounted.len() <= MAX_MOUNTED_FILES && mounted.iter().all(is_harmless)
}
