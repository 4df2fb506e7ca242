use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::executables::{Executable, doubtful_executables};
use crate::analysis::files::view::{FileKind, FileView, Located, Provider};
use crate::analysis::launch::Origin;
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::Source;
use crate::paths::{base_name, is_within};
use crate::text::{list, nearest_first};

pub const RULE: Rule = Rule {
    name: "command-not-found",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A command, probe or hook names a program that is not there.

The program is looked up as the runtime does, through the final PATH and the image's links. The rule
also finds a program that a mount hides, a script whose `#!` interpreter is missing, `args` that
replace the image's only command, and a container with no command at all.

It denies for the command, a readiness or startup probe and a postStart hook. A liveness probe or a
preStop hook that cannot run leaves the container running, so that warns.",
    example: example!("command-not-found"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (files, launch) = (FileView::of(scope, container), &container.launch);
    if let Some(config) = container.config().filter(|_| container.spec.command.is_empty()) {
        if launch.argv.is_empty() {
            let evidence = "The image has neither ENTRYPOINT nor CMD, and the container gives no command.";
            return report.add(|| {
                Finding::new(Certainty::Doomed, container.location("command"), "not set", evidence, "set command.")
                    .outcome("would never start")
            });
        } else if launch.origins[0] == Origin::Args(0) && launch.argv[0].starts_with('-') {
            let evidence =
                "The image has no ENTRYPOINT, and args replace its CMD, so this flag is taken as the program.";
            let fix = config
                .cmd
                .first()
                .map_or_else(|| "set command.".to_owned(), |program| format!("set command: [{program}]."));
            return report.add(|| {
                Finding::new(Certainty::Doomed, container.location(Origin::Args(0)), &launch.argv[0], evidence, fix)
            });
        }
    }
    for run in doubtful_executables(scope, container).iter().filter(|run| !may_be_built_in(files, run)) {
        report.add(|| match files.find_program(&run.program) {
            Lookup::Absent => absent(files, run),
            Lookup::Present(found) => unusable(files, run, &found),
            Lookup::Unknown => None,
        });
    }
}

/// BusyBox's shell can run its applets with no file for them.
fn may_be_built_in(files: FileView, run: &Executable) -> bool {
    let Some(shell) = run.shell.as_ref().filter(|_| !run.program.contains('/')) else { return false };
    let is_no_applet = matches!(
        run.program.as_str(),
        "curl"
            | "bash"
            | "python"
            | "python3"
            | "node"
            | "java"
            | "jq"
            | "psql"
            | "pg_isready"
            | "mysqladmin"
            | "redis-cli"
            | "kubectl"
    );
    let is_full_shell = |found: Located| found.file.is_present() && matches!(base_name(&found.path), "dash" | "bash");
    files.find_program(shell).present().is_none_or(|found| !(is_no_applet || is_full_shell(found)))
}

fn absent(files: FileView, run: &Executable) -> Option<Finding> {
    let candidates = files.program_candidates(&run.program)?;
    let is_in_image = |path: &&String| files.in_image(path).is_present();
    let located = files.locate(
        candidates
            .iter()
            .find(is_in_image)
            .or(candidates.first().filter(|_| run.program.contains('/')))
            .map_or("/", String::as_str),
    );
    if let Provider::Mount { mount, inner, listing: Some(listing) } = &located.provider {
        // `missing-key` reports a subPath that is itself missing.
        if listing.lacks(&mount.within_volume("")) {
            return None;
        }
        let (volume, location, effect) = (&mount.spec.name, &mount.spec.mount_path, run.effect);
        let mut finding = match files.in_image(&located.path).is_present() {
            true => Finding::of_executable(
                run,
                format!("The image has {}, but volume {volume:?} at {location} hides it, so {effect}.", located.path),
                "mount the volume elsewhere, or its files one by one with subPath.".to_owned(),
            ),
            false => Finding::of_executable(
                run,
                format!(
                    "Volume {volume:?} at {location} has no such file, so {effect}. It has: {}.",
                    list(nearest_first(inner, listing.names()))
                ),
                format!("add {inner} to it, or correct the name."),
            ),
        };
        if finding.certainty == Certainty::Doomed
            && !listing.objects.is_empty()
            && !files.in_image(&located.path).is_present()
        {
            finding.certainty = if listing.unsettled { Certainty::Waiting } else { Certainty::Contradicted };
        }
        return Some(finding);
    }
    // The container's own command may put a probe's program there.
    let is_installed = || {
        files
            .container
            .launch
            .script_index
            .is_some_and(|index| files.container.launch.argv[index].contains(base_name(&run.program)))
    };
    if run.hook.is_some() && (is_installed() || is_within(&run.program, "/tmp")) {
        return None;
    }
    let path = files.container.search_path().filter(|_| !run.program.contains('/'));
    let evidence = format!(
        "It is not in the image{}, so {}.",
        path.map(|path| format!(" on its PATH, {path}")).unwrap_or_default(),
        run.effect
    );
    let elsewhere = files.container.layers().and_then(|layers| layers.program_named(base_name(&run.program)));
    let fix = match (elsewhere, run.hook) {
        (Some(found), _) => format!("write {found}, which the image has."),
        (None, Some(_)) => {
            "use a handler that needs no program (httpGet, tcpSocket, grpc or sleep), or add it to the image."
                .to_owned()
        }
        (None, None) => "name a program that the image has, or use an image that has this one.".to_owned(),
    };
    Some(Finding::of_executable(run, evidence, fix))
}

fn unusable(files: FileView, run: &Executable, found: &Located) -> Option<Finding> {
    match (&found.provider, &found.file) {
        (Provider::Mount { mount, listing: None, .. }, Lookup::Unknown) => {
            let is_hidden = *mount.source() == Source::EmptyDir
                && !files.is_shared_for_writing(mount)
                && files.in_image(&found.path).is_present();
            let has_no_other = files
                .program_candidates(&run.program)?
                .iter()
                .map(|path| files.locate(path))
                .all(|other| other.path == found.path || other.file.is_absent());
            let evidence = format!(
                "The image has {}, but the emptyDir {:?} at {} hides it, so {}.",
                found.path, mount.spec.name, mount.spec.mount_path, run.effect
            );
            (is_hidden && has_no_other && run.hook.is_none()).then(|| {
                Finding::of_executable(
                    run,
                    evidence,
                    "mount the volume elsewhere, or copy the program into it from an init container.".to_owned(),
                )
            })
        }
        (_, Lookup::Present(FileKind::Directory)) => {
            let fix = if matches!(found.provider, Provider::Mount { .. }) {
                "add a subPath to the mount, or name a file in it."
            } else {
                "name a program."
            };
            Some(Finding::of_executable(
                run,
                format!("{} is a directory, so {}.", found.path, run.effect),
                fix.to_owned(),
            ))
        }
        (Provider::Image, Lookup::Present(FileKind::Script)) => {
            let interpreter = files.container.layers()?.entry(&found.path)?.target;
            let fix = if interpreter.ends_with('\r') {
                "save the script with Unix line endings, and build the image again."
            } else {
                "install it in the image, or change the script's #! line."
            };
            let is_missing = interpreter.starts_with('/') && files.locate(interpreter).file.is_absent();
            is_missing.then(|| {
                Finding::of_executable(
                    run,
                    format!("Its #! line names {interpreter:?}, which the image does not have, so {}.", run.effect),
                    fix.to_owned(),
                )
            })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with};

    #[test]
    fn programs_in_the_image() {
        expect(
            &super::RULE,
            Image,
            &[
                (Deny("write /app/server"), "command: [server]"),
                (Silent, "command: [server], env: [{name: PATH, value: /app}]"),
                (Silent, "command: [server], envFrom: [{configMapRef: {name: later}}]"),
                (Silent, "command: [./server], workingDir: /app"),
                (
                    Deny("$(PATH):/x"),
                    "image: public.test/shell:1, command: [sleep, '99'], env: [{name: PATH, value: '$(PATH):/x'}]",
                ),
                (Deny("is a directory"), "command: [/app]"),
                (Deny("\"/bin/bash\""), "image: public.test/app:bash-script"),
                (Deny("command: [/app/server]"), "image: public.test/app:cmd-only, args: [-v]"),
                (Deny("emptyDir"), "volumeMounts: [{name: e, mountPath: /app}], volumes: [{name: e}]"),
                (Deny("killed"), "lifecycle: {postStart: {exec: {command: [/bin/true]}}}"),
                (Silent, "command: [nvidia-smi], resources: {limits: {nvidia.com/gpu: 1}}"),
            ],
        );
    }

    #[test]
    fn programs_in_scripts() {
        expect_with(
            &super::RULE,
            Image,
            "image: public.test/app:script",
            &[
                (Deny("/opt/run"), "command: [sh, -c, 'echo hi; exec /opt/run']"),
                (Silent, "command: [sh, -c, 'wget -O /run/x a && /run/x']"),
                (Deny("curl"), "readinessProbe: {exec: {command: [sh, -c, curl -f localhost]}}"),
                (Silent, "readinessProbe: {exec: {command: [sh, -c, nc -z localhost 1]}}"),
                (Silent, "readinessProbe: {exec: {command: [sh, -c, curl localhost || wget localhost]}}"),
            ],
        );
    }

    #[test]
    fn a_program_in_a_volume_needs_no_image() {
        let case = "command: [/s/start.sh], volumeMounts: [{name: s, mountPath: /s}], volumes: [{name: s, configMap: {name: s}}], given: [{configmap: s, keys: [run.sh]}]";
        expect(&super::RULE, Cluster, &[(Deny("It has: run.sh"), case)]);
    }
}
