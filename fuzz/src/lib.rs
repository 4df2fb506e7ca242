//! Fuzz targets for the parsers that we wrote. They take the source files by path, so that none need be public.
#![allow(dead_code, reason = "only the parsers of these modules are used")]

#[path = "../../src/analysis/mod.rs"]
mod analysis;
#[path = "../../src/budget.rs"]
mod budget;
#[path = "../../src/evidence/mod.rs"]
mod evidence;
#[path = "../../src/hash.rs"]
mod hash;
#[path = "../../src/k8s/mod.rs"]
mod k8s;
#[path = "../../src/paths.rs"]
mod paths;
#[path = "../../src/text.rs"]
mod text;
#[path = "../../src/registry/elf_headers.rs"]
mod elf_headers;
#[path = "../../src/registry/excerpts.rs"]
mod excerpts;
#[path = "../../src/registry/unpack.rs"]
mod unpack;

use std::sync::Arc;

use analysis::launch::Launch;
use evidence::layer::{EntryKind, Layer, Layers};
use k8s::image_ref::ImageRef;
use k8s::pod::{Container, EnvVar};
use k8s::yaml;
use k8s::quantity::{Quantity, show};

fn paths_are_clean(container: &Container) {
    for used in analysis::path_use::collect(container, &Launch::of(container, None)) {
        assert_eq!(paths::clean(&used.path), used.path);
    }
}

/// One line is one argument, and a variable too if it has an `=`.
pub fn arguments(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let variable = |(name, value): (&str, &str)| EnvVar { name: name.into(), value: value.into(), value_from: None };
    let env = text.lines().filter_map(|line| line.split_once('=')).map(variable).collect();
    paths_are_clean(&Container {
        command: text.lines().map(Into::into).collect(),
        env,
        working_dir: "/w".into(),
        ..Container::default()
    });
}

pub fn shell(data: &[u8]) {
    paths_are_clean(&Container {
        command: vec!["sh".into(), "-c".into(), String::from_utf8_lossy(data).into()],
        ..Container::default()
    });
}

pub fn quantity(data: &[u8]) {
    if let Some(parsed) =
        Quantity::parse(&String::from_utf8_lossy(data)).filter(|parsed| parsed.millis.abs() < u64::MAX.into())
    {
        assert_eq!(Quantity::parse(&show("memory", parsed.millis)), Some(parsed));
    }
}

pub fn image_name(data: &[u8]) {
    if let Some(parsed) =
        ImageRef::parse(&String::from_utf8_lossy(data)).ok().filter(|parsed| parsed.repository.len() <= 255)
    {
        assert_eq!(ImageRef::parse(&parsed.to_string()).unwrap().to_string(), parsed.to_string());
    }
}

/// As an archive, and as lines of entries, since checksums keep a fuzzer from making many of the first.
pub fn layer(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let mut layers =
        Vec::from_iter(unpack::index_layer(data, &unpack::Hasher::digest_of("sha256", data), &mut |_| Ok(())).ok().map(Arc::new));
    for part in text.split("\n\n").take(8) {
        let mut layer = Layer::default();
        for line in part.lines() {
            let (path, target) = line.split_once(' ').unwrap_or((line, ""));
            let kinds = [EntryKind::Directory, EntryKind::File, EntryKind::Symlink, EntryKind::HardLink];
            layer.add(path, kinds[line.len() % kinds.len()], target, None);
        }
        layers.push(Arc::new(layer.finish()));
    }
    let layers = Layers(layers);
    for path in text.split_whitespace().take(16) {
        layers.entry(&analysis::files::mount::follow_links(Some(&layers), &paths::clean(path), &|_| false));
    }
}

pub fn yaml(data: &[u8]) {
    let text = encoding_rs::UTF_8.decode(data).0;
    for (_, position) in
        yaml::chunks(&text).into_iter().flat_map(|(range, line)| yaml::chunk(&text, range, line)).flatten()
    {
        assert!(position.line_of("spec.containers[0]") >= 1);
    }
}
