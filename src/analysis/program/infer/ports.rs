//! Where a program most likely listens.

use super::clues::{Clues, usual_settings};
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::TextSource;
use crate::analysis::program::listeners::{address, is_loopback};
use crate::analysis::program::settings::{Rank, Setting};
use crate::analysis::program::table::{ListenRule, Source};
use crate::analysis::program::vocabulary::{Class, Name, is_configuration};
use crate::k8s::kind::Kind;
use crate::k8s::pod::either;
use crate::paths;
use crate::text::numbers;

const GENERAL: [Class; 3] = [Class::Listen, Class::Address, Class::AnyListener];

pub fn of_settings(clues: &Clues, settings: &[Setting]) -> Vec<ListenRule> {
    let spec = clues.execution.files.spec;
    let probed: Vec<i64> = spec
        .handlers()
        .filter_map(|(_, handler)| spec.port_number(handler.endpoint()?.1))
        .collect();
    // A file may be overridden in ways that we do not recognise.
    let overrides_files = |setting: &Setting| match setting.rank {
        Rank::Config => {
            Name::of(&setting.name).has(Class::Include) || setting.value.known().is_none()
        }
        _ => setting.value.text.starts_with("0.0.0.0") || setting.value.text.starts_with("[::]"),
    };
    let are_files_final = !settings.iter().any(overrides_files);
    let counts = |setting: &&Setting| {
        let may_be_replaced = setting.value.is_from(TextSource::Image) && !spec.env_from.is_empty();
        setting.rank != Rank::Config || (are_files_final && !may_be_replaced)
    };
    let settings: Vec<_> = settings.iter().filter(counts).collect();
    let given = if probed.is_empty() {
        None
    } else {
        given_texts(clues)
    };

    let named = |setting: &Setting| ListenRule {
        settings: vec![setting.name.clone()],
        source: Source::Name,
        ..ListenRule::default()
    };
    // A listener that is not the main one matters only where it shuts a probe out.
    let mut on_loopback = Vec::new();
    for port in &probed {
        let bound: Vec<_> = settings
            .iter()
            .filter_map(|setting| Some((setting, host_of(setting, *port)?)))
            .collect();
        if bound.iter().all(|(_, host)| is_loopback(host)) {
            on_loopback.extend(bound.first().map(|(setting, _)| named(setting)));
        }
    }
    let own = settings
        .iter()
        .find_map(|setting| Some((named(setting), own_port(setting)?)));
    let Some((rule, port)) = own.or_else(|| {
        exposed(
            clues,
            &probed,
            given.as_deref().filter(|_| on_loopback.is_empty())?,
        )
    }) else {
        return on_loopback;
    };
    let hosts = settings
        .iter()
        .filter(|setting| is_own_host(setting))
        .map(|setting| setting.name.clone());
    let tls = speaks_tls(clues, &settings, port, given.as_deref());
    [
        vec![ListenRule {
            hosts: hosts.take(4).collect(),
            tls,
            ..rule
        }],
        on_loopback,
    ]
    .concat()
}

/// As in `--port=8080` or `HTTP_ADDR=:8080`, and not in `--db-port=5432`.
fn own_port(setting: &Setting) -> Option<i64> {
    let (host, port, None) = address(&setting.value.text)? else {
        return None;
    };
    let name = Name::of(&setting.label.0);
    let is_any_address =
        setting.value.text.contains(':') && matches!(host, "" | "0.0.0.0" | "[::]");
    (port > 0 && name.has_only(&GENERAL) && (name.has(Class::Listen) || is_any_address))
        .then_some(port)
}

/// As in `--bind 127.0.0.1`.
fn is_own_host(setting: &Setting) -> bool {
    let name = Name::of(&setting.label.0);
    name.has(Class::Listen) && name.has_only(&GENERAL) && address(&setting.value.text).is_none()
}

/// As in `admin.listen: 127.0.0.1:8080`.
fn host_of(setting: &Setting, port: i64) -> Option<&str> {
    let value = setting.value.text.split(' ').next()?;
    let (host, bound, _) = address(value)?;
    if bound != port || !value.contains(':') {
        return None;
    }
    let name = Name::of(&setting.label.0);
    // A URL, or a variable such as `VAULT_ADDR`, is mostly for a client.
    let is_address =
        name.has(Class::Address) && setting.rank != Rank::Variable && !value.contains("://");
    ((name.has(Class::Listen) || is_address) && !name.has(Class::Peer)).then_some(host)
}

/// The port that the image exposes, if nothing can have told the program to serve a probed one in its place.
fn exposed(clues: &Clues, probed: &[i64], given: &[String]) -> Option<(ListenRule, i64)> {
    let (files, process) = (clues.execution.files, clues.execution.process);
    let (spec, config) = (files.spec, &files.image?.config);
    let exposed: Vec<_> = config.exposed("tcp").collect();
    let declares = |port: &i64| {
        spec.ports
            .iter()
            .any(|declared| declared.container_port == *port)
    };
    let port = *probed
        .iter()
        .find(|port| exposed.contains(port))
        .or(exposed.iter().find(|port| declares(port)))
        .or(exposed.first())?;
    let is_as_built = spec.command.is_empty()
        || config
            .command()
            .any(|word| paths::base_name(word) == paths::base_name(process.name()));
    let is_given_something =
        !spec.args.is_empty() || !spec.env.is_empty() || !spec.env_from.is_empty();
    let may_be_served = |other: &i64| {
        // An unusual port is mostly a built-in one for health checks, or one that a switch turns on.
        let is_second_port = match other {
            80 | 443 | 8080 => declares(other) && declares(&port),
            _ => declares(&port) || is_given_something,
        };
        let is_mentioned = given
            .iter()
            .chain(&config.env)
            .any(|text| numbers(text).any(|number| number == *other));
        is_mentioned || exposed.contains(other) || is_second_port
    };
    let has_other_port = probed
        .iter()
        .any(|other| *other != port && may_be_served(other));
    // A container that is told to listen elsewhere has left the image's defaults behind, as in `address: ":8000"`.
    let is_other_listener = |word: &str| {
        word.contains(':')
            && address(word).is_some_and(|(host, port, _)| {
                matches!(host, "" | "0.0.0.0" | "[::]") && !exposed.contains(&port)
            })
    };
    let has_own_ports = given.iter().any(|text| {
        text.split([' ', '\n', '=', '"', '\''])
            .any(is_other_listener)
    });
    // The table knows of settings that we could not read.
    if has_other_port
        || has_own_ports
        || !is_as_built
        || !config.has_own_ports
        || clues.is_told(|entry| !entry.listens.is_empty())
    {
        return None;
    }
    Some((
        ListenRule {
            default: Some(port.to_string()),
            source: Source::Layout,
            ..ListenRule::default()
        },
        port,
    ))
}

fn speaks_tls(
    clues: &Clues,
    settings: &[&Setting],
    port: i64,
    given: Option<&[String]>,
) -> Option<bool> {
    let files = clues.execution.files;
    let is_named_https = port % 1000 == 443
        || files
            .spec
            .ports
            .iter()
            .any(|own| own.container_port == port && own.name == "https");
    if is_named_https {
        let is_certificate = |setting: &Setting| {
            let name = Name::of(&setting.name);
            name.has(Class::Tls)
                && !name.has(Class::Peer)
                && Class::CertificateExtension.ends(&setting.value.text)
        };
        let flags = usual_settings(&clues.execution.run.processes[0].argv[1..]);
        return settings
            .iter()
            .copied()
            .chain(&flags)
            .any(is_certificate)
            .then_some(true);
    }
    let mut texts = given?
        .iter()
        .chain(&files.image?.config.env)
        .chain(settings.iter().map(|setting| &setting.name));
    // A URL is about another server.
    let mentions_tls = |text: &String| {
        text.split_whitespace()
            .any(|word| !word.contains("https://") && Name::of(word).has(Class::Tls))
    };
    let is_key = |path: &str| Class::KeyExtension.ends(path) && !paths::is_within(path, "/usr/lib");
    let may_have_key = files.mounts.iter().any(Mount::holds_a_secret)
        || files.layers()?.paths_where(is_key).next().is_some();
    (!may_have_key && !texts.any(mentions_tls)).then_some(false)
}

/// All that the container gives the program. `None` if something that we cannot see may hold an address.
fn given_texts(clues: &Clues) -> Option<Vec<String>> {
    let (files, variables) = (clues.execution.files, clues.execution.inherited);
    if files.layers().is_none()
        || files
            .spec
            .command
            .iter()
            .chain(&files.spec.args)
            .any(|word| word.contains("$("))
    {
        return None;
    }
    let mut texts = Vec::new();
    texts.extend(
        clues
            .execution
            .process
            .argv
            .iter()
            .map(|word| word.text.clone()),
    );
    texts.extend(files.spec.command.iter().chain(&files.spec.args).cloned());
    for name in files
        .spec
        .env
        .iter()
        .map(|variable| variable.name.clone())
        .chain(variables.env_from.names()?)
    {
        match variables.environment.value(&name) {
            Some(value) => texts.push(value.to_owned()),
            None if [Class::Listen, Class::Address, Class::Options]
                .iter()
                .any(|class| Name::of(&name).has(*class)) =>
            {
                return None;
            }
            None => {}
        }
        texts.push(name);
    }
    for (kind, source) in files
        .spec
        .env_from
        .iter()
        .filter_map(|from| either(&from.config_map_ref, &from.secret_ref))
    {
        for key in files
            .cluster
            .keys(&kind, &source.name)
            .present()?
            .all()
            .filter(|_| kind == Kind::ConfigMap)
        {
            texts.push(files.cluster.text(&kind, &source.name, key)?.to_string());
        }
    }
    for mount in files.mounts {
        let mounted = mount.files();
        let is_unseen = match &mount.listing {
            Some(listing) => listing.open_ended || mounted.len() > 16,
            None => !files.is_only_mount_of_its_volume(mount),
        };
        if is_unseen
            || (mount.holds_a_secret() && mounted.iter().any(|path| is_configuration(path)))
        {
            return None;
        }
        for path in mounted.iter().filter(|_| !mount.holds_a_secret()) {
            texts.push(files.text(&files.locate(path))?.text.to_string());
        }
    }
    Some(texts)
}
