use foldhash::HashSet;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::executables::{Executable, Start};
use crate::analysis::files::loading::LoadFault;
use crate::analysis::files::loading::LoaderSettings;
use crate::analysis::files::view::{FileKind, Located, Provider, TextSource};
use crate::analysis::pod_files::FileView;
use crate::analysis::process::{Starter, UNKNOWN};
use crate::evidence::lookup::Lookup;
use crate::k8s::node::Node;
use crate::k8s::pod::Hook;
use crate::k8s::selector::ARCHITECTURE_LABEL;

pub const RULE: Rule = Rule {
    name: "bad-executable",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A program is there, but the kernel or the dynamic loader cannot start it.

That is a script with no `#!` line that the runtime starts itself; a mounted script whose `#!` line ends in a carriage
return or names an absent interpreter; and a program whose loader, or one of whose shared libraries, is not in the
image, is hidden by a mount or is too old. Libraries are not checked where an injector adds some, as a GPU runtime does. A program that is built for another
CPU than its image only warns, since a node may emulate that CPU.",
    example: example!("bad-executable"),
    check: Check::Start(check),
};

fn check(
    &Start {
        files,
        ref executables,
    }: &Start,
    report: &mut Report,
) {
    let mut seen = HashSet::default();
    for run in executables
        .iter()
        .filter(|run| seen.insert((run.name(), run.hook.map(Hook::field))))
    {
        let Lookup::Present(file) = &run.file else {
            continue;
        };
        if file.file == Lookup::Present(FileKind::File { executable: true })
            && !run.may_be_changed(files, file)
        {
            report.add(|| script(files, run, file).or_else(|| program(files, run, file)));
        }
    }
}

fn script(files: FileView, run: &Executable, file: &Located) -> Option<Finding> {
    let is_mounted = matches!(file.provider, Provider::Mount { .. });
    let (fault, fix) = match files.script_fault(file, &run.process.moment.search)? {
        LoadFault::NoInterpreterLine if run.process.starter == Starter::Runtime => (
            "has no #! line".to_owned(),
            "begin it with a line such as #!/bin/sh.",
        ),
        // `command-not-found` speaks for a script in the image.
        _ if !is_mounted => return None,
        LoadFault::CarriageReturn => (
            "has a #! line that ends in a carriage return".to_owned(),
            "save it with Unix line endings.",
        ),
        LoadFault::AbsentInterpreter(name) => {
            let is_secret = files.text(file)?.source == TextSource::Secret;
            let named = if is_secret {
                "an interpreter".to_owned()
            } else {
                format!("{name:?}")
            };
            (
                format!("has a #! line that names {named}, which the image does not have"),
                "name one that the image has, such as /bin/sh.",
            )
        }
        _ => return None,
    };
    let mut finding = Finding::of_executable(
        run,
        format!("{} {fault}, so {}.", file.path, run.effect),
        fix,
    );
    if is_mounted && finding.certainty.denies() {
        finding.certainty = Certainty::Contradicted;
    }
    Some(finding)
}

fn program(files: FileView, run: &Executable, file: &Located) -> Option<Finding> {
    let (moment, effect) = (&run.process.moment, run.effect);
    let library_path = match moment.variable(
        "LD_LIBRARY_PATH",
        &files.container.inherited(&files.scope.injected),
    ) {
        Lookup::Absent => Some(String::new()),
        found => found.present().filter(|list| !list.contains(UNKNOWN)),
    };
    let is_made = |path: &str| run.run.has_made(path, moment.changes);
    let settings = LoaderSettings {
        search: &moment.search,
        library_path: library_path.as_deref(),
        is_made: &is_made,
    };
    // A library that is loaded beforehand answers to the name inside it.
    let is_preloaded = !moment
        .variable(
            "LD_PRELOAD",
            &files.container.inherited(&files.scope.injected),
        )
        .is_absent()
        || !files.locate("/etc/ld.so.preload").file.is_absent();
    let of_library = |evidence: String, fix: &str, is_sure: bool| {
        let finding = Finding::of_executable(run, evidence, fix);
        if is_sure && !is_preloaded {
            finding
        } else {
            Finding {
                certainty: Certainty::Probable,
                ..finding
            }
        }
    };
    Some(match files.program_fault(file, &settings)? {
        LoadFault::UnsearchedLibrary { path } => {
            let evidence = format!(
                "It needs {path}, and the container replaces the image's LD_LIBRARY_PATH, which leads there."
            );
            of_library(
                evidence,
                "add the image's own directories to LD_LIBRARY_PATH.",
                false,
            )
        }
        LoadFault::AbsentVersion {
            version,
            library,
            needed_by,
        } => {
            let evidence = format!(
                "{needed_by} needs version {version} of {library}, which is too old to have it, so {effect}."
            );
            of_library(
                evidence,
                "use a newer base image, or build the program on this one.",
                true,
            )
        }
        LoadFault::OtherMachine(built_for) => {
            // Where all nodes have the program's CPU, it is the image's label that is wrong, and `image-platform` says so.
            let is_native = |node: &Node| node.label(ARCHITECTURE_LABEL) == Some(built_for);
            let cluster = files.cluster;
            if cluster.any(is_native).is_present()
                && cluster.any(|node: &Node| !is_native(node)).is_absent()
            {
                return None;
            }
            let evidence = format!(
                "{} is built for {built_for}, but the image is for {}. Unless the node emulates that CPU, {effect}.",
                file.path, files.image?.architecture
            );
            Finding {
                certainty: Certainty::Probable,
                ..Finding::of_executable(
                    run,
                    evidence,
                    "build the program for the image's platform.",
                )
            }
        }
        LoadFault::AbsentLoader(loader) => {
            let evidence =
                format!("It needs the dynamic loader {loader}, which is not there, so {effect}.");
            Finding::of_executable(
                run,
                evidence,
                "link it statically, or use a base image with the C library that it was built for.",
            )
        }
        LoadFault::AbsentLibrary { name, needed_by } => {
            let evidence =
                format!("{needed_by} needs the library {name}, which is not there, so {effect}.");
            of_library(
                evidence,
                "install that library in the image, where no mount hides it.",
                true,
            )
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Image,
            "volumeMounts: [{name: s, mountPath: /s}], volumes: [{name: s, configMap: {name: s, defaultMode: 0755}}]",
            &[
                (Deny("/lib/ld.so"), "image: public.test/app:no-loader"),
                (
                    Deny("liba.so needs the library libb.so"),
                    "image: public.test/app:no-library",
                ),
                (
                    Silent,
                    "image: public.test/app:no-library, resourceClaims: [{name: gpu}]",
                ),
                (Warn("arm64"), "image: public.test/app:arm-binary"),
                (
                    Deny("no #! line"),
                    r#"command: [/s/run], given: [{configmap: s, data: {run: "app"}}]"#,
                ),
                (
                    Deny("carriage"),
                    r##"command: [/s/run], given: [{configmap: s, data: {run: "#!/bin/sh\r\napp"}}]"##,
                ),
                (
                    Warn("carriage"),
                    r##"dryRun: true, command: [/s/run], given: [{configmap: s, data: {run: "#!/bin/sh\r\napp"}}]"##,
                ),
                (
                    Deny("/bin/bash"),
                    r##"command: [/s/run], given: [{configmap: s, data: {run: "#!/bin/bash\napp"}}]"##,
                ),
                (
                    Silent,
                    r##"image: public.test/shell:1, command: [/s/run], given: [{configmap: s, data: {run: "#!/bin/sh\napp"}}]"##,
                ),
                (
                    Silent,
                    "image: public.test/shell:1, command: [sh, -c, /s/run], given: [{configmap: s, data: {run: app}}]",
                ),
            ],
        );
    }
}
