//! Imports in `src/` point down the list of layers, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

/// Directories on one line may use each other, but not in a circle.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["webhook", "check", "audit", "fix", "doctor", "output"],
    &["certs", "storm", "edits", "history"],
    &["resolve"],
    &["cluster", "registry", "manifests", "rehearsal"],
    &["engine", "policy"],
    &["rules"],
    &["analysis"],
    &["evidence"],
    &["k8s"],
    &["sandbox"],
    &[
        "budget",
        "hash",
        "json_size",
        "paths",
        "slots",
        "text",
        "tls",
        "user_cache",
    ],
];

type Module = Vec<String>;

/// The paths that a file names, outside its tests.
#[derive(Default)]
struct Paths {
    prefix: Module,
    found: Vec<Module>,
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.found.push(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        syn::visit::visit_path(self, path);
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        self.visit_use_tree(&path.tree);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.found
            .push([&self.prefix[..], &[name.ident.to_string()]].concat());
    }
}

fn read(directory: &Path, module: &Module, files: &mut BTreeMap<Module, Vec<Module>>) {
    for path in directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let inner = if name == "mod" {
            module.clone()
        } else {
            [&module[..], &[name]].concat()
        };
        if ["lib", "main", "bin", "testing"].contains(&inner[0].as_str()) {
            continue;
        }
        if path.is_dir() {
            read(&path, &inner, files);
        } else if path.extension().unwrap() == "rs" {
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap());
            files.insert(inner, paths.found);
        }
    }
}

/// For each file, the other files that it uses.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut files = BTreeMap::new();
    read(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &Module::new(),
        &mut files,
    );
    let file_of = |from: &Module, path: &Module| {
        let mut whole = from.clone();
        for part in path {
            match part.as_str() {
                "crate" => whole.clear(),
                "super" => drop(whole.pop()),
                _ => whole.push(part.clone()),
            }
        }
        (1..=whole.len())
            .rev()
            .map(|length| whole[..length].to_vec())
            .find(|module| files.contains_key(module))
    };
    let used = |from, paths: &[Module]| {
        paths
            .iter()
            .filter_map(|path| file_of(from, path))
            .filter(|to| to != from)
            .collect()
    };
    files
        .iter()
        .map(|(from, paths)| (from.clone(), used(from, paths)))
        .collect()
}

#[test]
fn imports_point_down() {
    let layer = |module: &Module| {
        let found = LAYERS
            .iter()
            .position(|names| names.contains(&module[0].as_str()));
        found.unwrap_or_else(|| panic!("add {} to LAYERS", module[0]))
    };
    let imports = imports();
    assert!(
        imports[&vec!["engine".to_owned()]]
            .contains(&vec!["engine".to_owned(), "verdict".to_owned()])
    );
    for (from, used) in &imports {
        for to in used {
            assert!(
                layer(from) <= layer(to),
                "{} uses {}",
                from.join("::"),
                to.join("::")
            );
        }
    }
}

#[test]
fn imports_form_no_cycle() {
    let mut left = imports();
    // Only files on a cycle both use and are used by the others that are left.
    while let Some(end) = left.iter().find_map(|(file, used)| {
        let is_end = !used.iter().any(|to| left.contains_key(to))
            || !left.values().any(|others| others.contains(file));
        is_end.then(|| file.clone())
    }) {
        left.remove(&end);
    }
    let cycle: Vec<_> = left.keys().map(|file| file.join("::")).collect();
    assert!(cycle.is_empty(), "these use each other: {cycle:?}");
}
