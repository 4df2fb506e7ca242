//! Where Python and Node look for what they are told to load.

use crate::analysis::files::view::FileSystem;
use crate::paths;

/// The path that a Node script has, or would have.
pub fn node_script(files: FileSystem, path: &str) -> String {
    let mut candidates = ["", ".js", ".json", ".node", ".mjs", ".cjs", ".ts"]
        .iter()
        .map(|end| format!("{path}{end}"));
    candidates
        .find(|candidate| !files.locate(candidate).file.is_absent())
        .unwrap_or_else(|| path.to_owned())
}

/// The path at which a Python module is looked for in vain, and whether it can be nowhere else.
/// `roots` are the directories that come before the installed packages.
pub fn absent_python_module(
    files: FileSystem,
    module: &str,
    roots: &[String],
) -> Option<(String, bool)> {
    let names: Vec<&str> = module.split('.').collect();
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let layers = files.layers().filter(|_| names.iter().all(is_name))?;
    let is_module = |path: &str, name: &str| {
        paths::base_name(path)
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(".py") || rest.ends_with(".so"))
    };
    let holds = |directory: &str, name: &str| {
        files
            .list(directory)
            .map(|paths| paths.iter().any(|path| is_module(path, name)))
    };
    let mut top_level = roots
        .iter()
        .map(|root| paths::join(root, names[0]))
        .flat_map(|path| [format!("{path}.py"), path]);
    let hidden = top_level.find(|path| files.in_image(path).is_present());
    for root in roots {
        match holds(root, names[0]) {
            Some(true) => {}
            Some(false) => continue,
            // Whether a writable volume has it is for the rule to say.
            None => {
                return hidden
                    .filter(|path| paths::is_below(path, root))
                    .map(|path| (path, false));
            }
        }
        let mut directory = paths::join(root, names[0]);
        for name in &names[1..] {
            // A package without this file may go on in another directory, and one that is a module has no directory.
            files
                .locate(&format!("{directory}/__init__.py"))
                .file
                .present()?;
            if !holds(&directory, name)? {
                return Some((format!("{directory}/{name}.py"), true));
            }
            directory = paths::join(&directory, name);
        }
        return None;
    }
    // An editable install or an archive can supply a module with no file of that name.
    let may_supply = |path: &str| {
        let directory = paths::base_name(paths::parent(path));
        let is_searched = || {
            directory.ends_with("-packages")
                || directory == "lib-dynload"
                || directory.starts_with("python")
                || directory.starts_with("pypy")
        };
        is_module(path, names[0]) && is_searched()
            || path.ends_with(".pth")
                && is_searched()
                && !path.ends_with("distutils-precedence.pth")
            || path.contains("__editable__")
            || path.ends_with(".egg")
            || (path.contains("python") && path.ends_with(".zip"))
    };
    let may_be_mounted = files.mounts.iter().any(|mount| {
        mount.path.contains("python")
            || mount.path.contains("venv")
            || mount.path.contains(".local")
    });
    let is_nowhere = !may_be_mounted && layers.paths_where(may_supply).next().is_none();
    hidden
        .or_else(|| {
            is_nowhere.then(|| {
                Some(format!(
                    "{}/{}.py",
                    roots.first()?.trim_end_matches('/'),
                    names.join("/")
                ))
            })?
        })
        .map(|path| (path, false))
}
