use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::executables::{Executable, Start};
use crate::analysis::files::listing::Listing;
use crate::analysis::files::loading::LoadFault;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{FileKind, Located, Provider};
use crate::analysis::launch::Origin;
use crate::analysis::pod_files::FileView;
use crate::evidence::lookup::Lookup;
use crate::k8s::pod::Hook;
use crate::paths::{base_name, is_within};
use crate::text::distance;
use crate::text::{list, nearest_first};

pub const RULE: Rule = Rule {
    name: "command-not-found",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A command, probe or hook names a program that is not there.

The program is looked up as the runtime does, through the final PATH and the image's links. Wrappers, `sh -c`,
the image's entrypoint script and scripts in a ConfigMap are followed. The rule also finds a program that a mount
hides, a script whose `#!` interpreter is missing, `args` that replace the image's only command, and a container
with no command at all.

It denies for the command, a readiness or startup probe and a postStart hook, if every step before is understood
and the failure is not ignored. If the runtime cannot start a liveness probe or a preStop hook, the container keeps
running, so that warns. If a shell starts and cannot find the probe's program, the container is restarted, which denies.",
    example: example!("command-not-found"),
    check: Check::Start(check),
};

fn check(
    &Start {
        files,
        ref executables,
    }: &Start,
    report: &mut Report,
) {
    let (container, launch) = (files.container, &files.container.launch);
    if let Some(config) = container
        .config()
        .filter(|_| container.spec.command.is_empty())
    {
        if launch.argv.is_empty() {
            let evidence =
                "The image has neither ENTRYPOINT nor CMD, and the container gives no command.";
            return report.add(|| {
                Finding::new(
                    Certainty::Doomed,
                    container.location("command"),
                    "not set",
                    evidence,
                    "set command.",
                )
                .outcome("would never start")
            });
        } else if launch.argv[0].is_empty() {
            return report.add(|| empty(container));
        } else if launch.origins[0] == Origin::Args(0) && launch.argv[0].starts_with('-') {
            let evidence = "The image has no ENTRYPOINT, and args replace its CMD, so this flag is taken as the program.";
            let fix = config.cmd.first().map_or_else(
                || "set command.".to_owned(),
                |program| format!("set command: [{program}]."),
            );
            return report.add(|| {
                Finding::new(
                    Certainty::Doomed,
                    container.location(Origin::Args(0)),
                    &launch.argv[0],
                    evidence,
                    fix,
                )
            });
        }
    }
    if container.spec.command.first().is_some_and(String::is_empty) {
        return report.add(|| empty(container));
    }
    for run in executables {
        report.add(|| match &run.file {
            Lookup::Absent => absent(files, run),
            Lookup::Present(found) if !run.may_be_changed(files, found) => {
                unusable(files, run, found)
            }
            _ => None,
        });
    }
}

fn empty(container: &ContainerContext) -> Finding {
    let evidence = "The program's name is empty, so the container cannot start.";
    let fix = "name a program, or leave the list out to use the image's own.";
    Finding::new(
        Certainty::Doomed,
        container.location(container.launch.origins[0]),
        "\"\"",
        evidence,
        fix,
    )
    .about("command ")
}

fn absent(files: FileView, run: &Executable) -> Option<Finding> {
    let (name, search) = (run.name(), &run.process.moment.search);
    let candidates = search.candidates(name)?;
    if candidates
        .iter()
        .any(|path| run.may_be_changed(files, &files.locate(path)))
    {
        return None;
    }
    let is_in_image = |path: &&String| files.in_image(path).is_present();
    let located = files.locate(
        candidates
            .iter()
            .find(is_in_image)
            .or(candidates.first().filter(|_| name.contains('/')))
            .map_or("/", String::as_str),
    );
    if let Provider::Mount {
        mount,
        inner,
        listing: Some(listing),
    } = &located.provider
    {
        // `missing-key` reports a subPath that is itself missing.
        return (!listing.lacks(&mount.within_volume("")))
            .then(|| not_in_volume(files, run, &located.path, mount, inner, listing));
    } else if name == "[[" || name == "source" {
        let evidence = format!(
            "This image's sh is dash, which takes that for a program and cannot find it, so {}.",
            run.effect
        );
        return Some(Finding::of_executable(
            run,
            evidence,
            "write [ … ] and . in place of [[ … ]] and source, or run the script with bash.",
        ));
    }
    // The container's own program may put a probe's program there.
    let is_named_by_command = || {
        files
            .container
            .launch
            .argv
            .iter()
            .skip(1)
            .any(|word| word.contains(base_name(name)))
    };
    if run.hook.is_some() && (is_named_by_command() || is_within(name, "/tmp")) {
        return None;
    }
    let path = search.path.as_ref().filter(|_| !name.contains('/'));
    let evidence = format!(
        "It is not in the image{}, so {}.",
        path.map(|path| format!(" on its PATH, {path}"))
            .unwrap_or_default(),
        run.effect
    );
    let fix = match (files.layers().and_then(|layers| layers.program_named(base_name(name))), run.hook) {
        (Some(found), _) => format!("write {found}, which the image has."),
        (None, Some(Hook::PostStart | Hook::PreStop)) => "use a handler that needs no program (httpGet or sleep), or add it to the image.".to_owned(),
        (None, Some(_)) => "use a handler that needs no program (httpGet, tcpSocket or grpc), or add it to the image.".to_owned(),
        (None, None) if let Some(meant) = one_slip_from(&files, name) => format!("write {meant}, which the image has."),
        (None, None) => "name a program that the image has, or use an image that has this one.".to_owned(),
    };
    Some(Finding::of_executable(run, evidence, fix))
}

fn not_in_volume(
    files: FileView,
    run: &Executable,
    path: &str,
    mount: &Mount,
    inner: &str,
    listing: &Listing,
) -> Finding {
    let (volume, place, effect) = (&mount.spec.name, &mount.spec.mount_path, run.effect);
    if files.in_image(path).is_present() {
        let evidence = format!(
            "The image has {path}, but volume {volume:?} at {place} hides it, so {effect}."
        );
        return Finding::of_executable(
            run,
            evidence,
            "mount the volume elsewhere, or its files one by one with subPath.",
        );
    }
    let evidence = format!(
        "Volume {volume:?} at {place} has no such file, so {effect}. It has: {}.",
        list(nearest_first(inner, listing.names()))
    );
    let mut finding = Finding::of_executable(
        run,
        evidence,
        format!("add {inner} to it, or correct the name."),
    );
    if finding.certainty.denies() && !listing.objects.is_empty() {
        finding.certainty = if listing.unsettled {
            Certainty::Waiting
        } else {
            Certainty::Contradicted
        };
    }
    finding
}

fn unusable(files: FileView, run: &Executable, found: &Located) -> Option<Finding> {
    let (path, effect, search) = (&found.path, run.effect, &run.process.moment.search);
    match (&found.provider, &found.file) {
        (
            Provider::Mount {
                mount,
                listing: None,
                ..
            },
            Lookup::Unknown,
        ) => {
            let is_hidden = files.starts_empty(mount)
                && files.in_image(path).is_present()
                && run.hook.is_none();
            let mut others = search
                .candidates(run.name())
                .filter(|_| is_hidden)?
                .into_iter()
                .map(|path| files.locate(&path));
            others.all(|other| other.path == *path || other.file.is_absent()).then(|| {
                let evidence = format!("The image has {path}, but the emptyDir {:?} at {} hides it, so {effect}.", mount.spec.name, mount.spec.mount_path);
                Finding::of_executable(run, evidence, "mount the volume elsewhere, or copy the program into it from an init container.")
            })
        }
        (provider, Lookup::Present(FileKind::Directory)) => {
            let is_mounted = matches!(provider, Provider::Mount { .. });
            let fix = if is_mounted {
                "add a subPath to the mount, or name a file in it."
            } else {
                "name a program."
            };
            Some(Finding::of_executable(
                run,
                format!("{path} is a directory, so {effect}."),
                fix,
            ))
        }
        // `bad-executable` speaks for a mounted script.
        (Provider::Image, Lookup::Present(FileKind::File { executable: true })) => {
            let (fault, fix) = match files.script_fault(found, search)? {
                LoadFault::CarriageReturn => (
                    "ends in a carriage return".to_owned(),
                    "save the script with Unix line endings, and build the image again.",
                ),
                LoadFault::AbsentInterpreter(name) => (
                    format!("names {name:?}, which the image does not have"),
                    "install it in the image, or change the script's #! line.",
                ),
                _ => return None,
            };
            Some(Finding::of_executable(
                run,
                format!("Its #! line {fault}, so {effect}."),
                fix,
            ))
        }
        _ => None,
    }
}

fn one_slip_from(files: &FileView, path: &str) -> Option<String> {
    if !path.starts_with('/') || base_name(path).len() <= 3 {
        return None;
    }
    files
        .list(crate::paths::parent(path))?
        .into_iter()
        .find(|other| distance(other, path) == 1)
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
                (
                    Silent,
                    "command: [server], env: [{name: PATH, value: /app}]",
                ),
                (
                    Silent,
                    "command: [server], envFrom: [{configMapRef: {name: later}}]",
                ),
                (Silent, "command: [./server], workingDir: /app"),
                (
                    Deny("$(PATH):/x"),
                    "image: public.test/shell:1, command: [sleep, '99'], env: [{name: PATH, value: '$(PATH):/x'}]",
                ),
                (Deny("is a directory"), "command: [/app]"),
                (Deny("\"/bin/bash\""), "image: public.test/app:bash-script"),
                (
                    Deny("command: [/app/server]"),
                    "image: public.test/app:cmd-only, args: [-v]",
                ),
                (
                    Deny("emptyDir"),
                    "volumeMounts: [{name: e, mountPath: /app}], volumes: [{name: e}]",
                ),
                (
                    Deny("killed"),
                    "lifecycle: {postStart: {exec: {command: [/bin/true]}}}",
                ),
                (
                    Silent,
                    "command: [nvidia-smi], resources: {limits: {nvidia.com/gpu: 1}}",
                ),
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
                (
                    Deny("/opt/run"),
                    "command: [sh, -c, 'echo hi; exec /opt/run']",
                ),
                (Silent, "command: [sh, -c, 'wget -O /run/x a && /run/x']"),
                (
                    Deny("curl"),
                    "readinessProbe: {exec: {command: [sh, -c, curl -f localhost]}}",
                ),
                (
                    Silent,
                    "readinessProbe: {exec: {command: [sh, -c, nc -z localhost 1]}}",
                ),
                (
                    Silent,
                    "readinessProbe: {exec: {command: [sh, -c, curl localhost || wget localhost]}}",
                ),
            ],
        );
    }

    #[test]
    fn a_program_in_a_volume_needs_no_image() {
        let case = "command: [/s/start.sh], volumeMounts: [{name: s, mountPath: /s}], volumes: [{name: s, configMap: {name: s}}], given: [{configmap: s, keys: [run.sh]}]";
        expect(&super::RULE, Cluster, &[(Deny("It has: run.sh"), case)]);
    }

    #[test]
    fn a_slip_in_a_path_is_corrected() {
        crate::testing::expect(
            &super::RULE,
            crate::testing::Evidence::Image,
            &[(Deny("write /app/server"), "command: [/app/sever]")],
        );
    }
}
