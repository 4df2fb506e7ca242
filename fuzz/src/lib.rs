//! Fuzz targets for the parsers that we wrote. They take the source files by path, so that none need be public.
#![allow(dead_code, reason = "only the parsers of these modules are used")]

#[path = "../../src/analysis/mod.rs"]
mod analysis;
#[path = "../../src/budget.rs"]
mod budget;
#[path = "../../src/registry/challenge.rs"]
mod challenge;
#[path = "../../src/registry/elf_headers.rs"]
mod elf_headers;
#[path = "../../src/evidence/mod.rs"]
mod evidence;
#[path = "../../src/registry/excerpts.rs"]
mod excerpts;
#[path = "../../src/hash.rs"]
mod hash;
#[path = "../../src/json_size.rs"]
mod json_size;
#[path = "../../src/manifests/remote_base.rs"]
mod remote_base;
#[path = "../../src/sandbox/mod.rs"]
mod sandbox;
#[path = "../../src/registry/table_formats.rs"]
mod table_formats;
#[path = "../../src/rules/custom"]
mod custom {
    pub mod expression;
    pub mod functions;
    mod libraries;
    mod meter;
    pub mod patterns;
    mod rewrite;
}
#[path = "../../src/k8s/mod.rs"]
mod k8s;
#[path = "../../src/paths.rs"]
mod paths;
#[path = "../../src/text.rs"]
mod text;
#[path = "../../src/registry/unpack.rs"]
mod unpack;

use std::sync::{Arc, LazyLock};

use analysis::files::view::TextSource;
use analysis::program::config;
use analysis::program::table::Format;
use analysis::scope::Scope;
use analysis::settings::Settings;
use evidence::cluster::Cluster;
use evidence::facts::NoFacts;
use evidence::image::NoImages;
use evidence::layer::{EntryKind, Layer, Layers};
use k8s::image_ref::ImageRef;
use k8s::quantity::{Quantity, show};
use k8s::workload::Workload;
use k8s::yaml;
use serde_json::{Value, json};

#[derive(serde::Deserialize)]
struct Table {
    programs: Vec<analysis::program::table::Program>,
}

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    for table in [
        include_str!("../../policies/tools.yaml"),
        include_str!("../../policies/programs.yaml"),
    ] {
        settings.programs.extend(
            serde_saphyr::from_str::<Table>(table)
                .unwrap()
                .programs
                .into_iter(),
        );
    }
    settings
});

fn paths_are_clean(command: Vec<&str>, env: Vec<Value>) {
    let container =
        json!({"name": "a", "image": "a", "workingDir": "/w", "command": command, "env": env});
    let pod = json!({"spec": {"containers": [container]}}).to_string();
    analyze(
        &Workload::parse("", "Pod", &pod, &[]).unwrap().unwrap(),
        |scope| {
            for used in &scope.containers[0].usage.paths {
                assert_eq!(paths::clean(&used.path), used.path);
            }
        },
    );
}

/// libFuzzer's hook aborts at any panic, even at those of the shell parser, which we catch.
fn allow_panics_of_the_shell_parser() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let abort = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !panic
                .location()
                .is_some_and(|place| place.file().contains("brush-parser"))
            {
                abort(panic);
            }
        }));
    });
}

fn analyze(workload: &Workload, check: impl FnOnce(&Scope)) {
    allow_panics_of_the_shell_parser();
    let (cluster, mut budget) = (Cluster::new(&NoFacts, "a"), budget::Budget::WHOLE);
    let mut scope = Scope::new(workload, &SETTINGS, &cluster, &NoImages);
    let _ = budget.run(|| {
        scope.analyze_pod();
        check(&scope);
    });
}

pub fn workload(data: &[u8]) {
    let json = String::from_utf8_lossy(data);
    if let Some(Ok(whole)) = Workload::parse("apps", "Deployment", &json, &[]) {
        analyze(&whole, |scope| {
            assert_eq!(
                scope.containers.len(),
                whole.pod_spec().all_containers().count()
            )
        });
        Workload::parse_outline("apps", "Deployment", &json, &[]);
    }
}

/// The first line gives the format, as a file's name does.
pub fn configuration(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (name, text) = text.split_once('\n').unwrap_or_default();
    let named = serde_json::from_value(json!(name)).ok();
    if let Some(format) = config::format_of(named.unwrap_or(Format::ByExtension), name)
        && let Ok(read) = config::read(text, format, TextSource::Secret)
        && let Err(fault) = &*read
    {
        config::may_be_template(text, format, fault);
    }
}

pub fn elf(data: &[u8]) {
    let (start, rest) = data.split_at(data.len().min(256));
    let _ = elf_headers::read_elf(start.to_vec(), rest);
}

pub fn contents_table(data: &[u8]) {
    let _ = table_formats::index_json(data, &mut |_| Ok(()));
    let _ = table_formats::index_chunked_table(data, "sha256:", &mut |_| Ok(()));
    let _ = table_formats::index_estargz_table(data, "sha256:", &mut |_| Ok(()));
}

pub fn expression(data: &[u8]) {
    let source = String::from_utf8_lossy(data);
    custom::patterns::compiled(&source);
    if let Ok(compiled) = custom::expression::Expression::compile(&source, &[], &[]) {
        analyze(&Workload::default(), |scope| {
            drop(custom::functions::Run::new().evaluate(&compiled, scope))
        });
    }
}

/// As a registry's challenge, and as a Docker config in a pull secret.
pub fn login(data: &[u8]) {
    let (text, image) = (
        String::from_utf8_lossy(data),
        ImageRef::parse("r.test/a").unwrap(),
    );
    challenge::Challenge::parse(text.lines());
    let secret = json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": text}}).to_string();
    let has_password = !k8s::keyring::Credentials::of_secret(&secret)
        .for_image(&image)
        .is_empty();
    assert!(!has_password || k8s::keyring::Keyring::of_secret(&secret).covers(&image));
}

/// One line is one argument, and a variable too if it has an `=`.
pub fn arguments(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    paths_are_clean(
        text.lines().collect(),
        pairs
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect(),
    );
}

pub fn shell(data: &[u8]) {
    let script = String::from_utf8_lossy(data);
    // The parser's time doubles with each level of nesting. A child's limits end that, and here there is no child.
    if script.matches(['(', '{', '[']).count() <= 8 {
        paths_are_clean(vec!["bash", "-c", &script], Vec::new());
    }
}

pub fn quantity(data: &[u8]) {
    if let Some(parsed) = Quantity::parse(&String::from_utf8_lossy(data))
        .filter(|parsed| parsed.millis.abs() < u64::MAX.into())
    {
        assert_eq!(
            Quantity::parse(&show("memory", parsed.millis)),
            Some(parsed)
        );
    }
}

pub fn image_name(data: &[u8]) {
    remote_base::RemoteBase::parse(&String::from_utf8_lossy(data));
    if let Some(parsed) = ImageRef::parse(&String::from_utf8_lossy(data))
        .ok()
        .filter(|parsed| parsed.repository.len() <= 255)
    {
        assert_eq!(
            ImageRef::parse(&parsed.to_string()).unwrap().to_string(),
            parsed.to_string()
        );
    }
}

/// As an archive, and as lines of entries, since checksums keep a fuzzer from making many of the first.
pub fn layer(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let mut layers = Vec::from_iter(
        unpack::index_layer(
            data,
            &unpack::Hasher::digest_of("sha256", data),
            &mut |_| Ok(()),
        )
        .ok()
        .map(Arc::new),
    );
    for part in text.split("\n\n").take(8) {
        let mut layer = Layer::default();
        for line in part.lines() {
            let (path, target) = line.split_once(' ').unwrap_or((line, ""));
            let kinds = [
                EntryKind::Directory,
                EntryKind::File,
                EntryKind::Symlink,
                EntryKind::HardLink,
            ];
            layer.add(path, kinds[line.len() % kinds.len()], target, None);
        }
        layers.push(Arc::new(layer.finish()));
    }
    let layers = Layers(layers);
    for path in text.split_whitespace().take(16) {
        layers.entry(&analysis::files::mount::follow_links(
            Some(&layers),
            &paths::clean(path),
            &|_| false,
        ));
    }
}

pub fn yaml(data: &[u8]) {
    let text = encoding_rs::UTF_8.decode(data).0;
    for (_, position) in yaml::chunks(&text)
        .into_iter()
        .flat_map(|(range, line)| yaml::chunk(&text, range, line))
        .flatten()
    {
        assert!(position.line_of("spec.containers[0]") >= 1);
    }
}
