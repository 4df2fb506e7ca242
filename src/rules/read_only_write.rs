use crate::analysis::program::table::{Role, Shape, Source};
use serde_json::json;

use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::files::view::{FileKind, Located, Provider};
use crate::analysis::pod_files::FileView;
use crate::analysis::privileges::is_closed_kernel_setting;
use crate::analysis::program::path_use::{Context, PathUse};
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::VolumeSource;
use crate::paths::{is_within, parent};

pub const RULE: Rule = Rule {
    name: "read-only-write",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A log, cache, data directory or other output lies in a place that cannot be written.

Such places are the root file system under `readOnlyRootFilesystem`, a mount with `readOnly`, and every ConfigMap,
Secret and projected volume. So are `/proc/sys` and `/sys` in a container that is not privileged. The program table, or the
image's layout, adds the directories that a program writes without being told to.

It denies a path in one of those three kinds of volume that is known not to be there, since it can then be neither
read nor made. It also denies a write that a script or a proved entry of the table cannot do without. Elsewhere it
warns: a program may do without its log. Under `patch` it mounts an emptyDir on a scratch directory, such as `/tmp`.",
    example: example!("read-only-write"),
    check: Check::Container(check),
};

const SCRATCH: [&str; 5] = ["/tmp", "/var/tmp", "/run", "/var/run", "/var/cache"];

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let files = FileView::of(scope, container);
    let is_ours = |used: &&PathUse| !used.is_guess_of_image();
    for used in container
        .usage
        .paths
        .iter()
        .filter(|used| used.is_written() && used.moment.is_meant_to_succeed())
        .filter(is_ours)
    {
        report.add(|| unwritable(files, used, &files.locate(&used.path)));
    }
}

fn unwritable(files: FileView, used: &PathUse, located: &Located) -> Option<Finding> {
    let is_guess = used.source == Source::Name;
    // `mkdir -p` leaves a directory that is there alone.
    if located.file.is_present()
        && used.role == Role::Output
        && used.shape == Shape::Directory
        && !is_guess
    {
        return None;
    }
    // Data that is there may only be read.
    let names_a_mount = used.is_variable()
        && files
            .mounts
            .iter()
            .any(|mount| mount.path == located.path && mount.is_projected());
    let may_be_read =
        is_guess && (used.role == Role::Data || names_a_mount) && located.file.is_present();
    let finding = |certainty: Certainty, evidence, fix| {
        // A variable may be meant for another program, or only be passed on.
        let is_faint = is_guess
            && used.is_variable()
            && (is_within(&used.path, "/var/log/pods")
                || files.container.launch.script_index.is_some()
                || files.workload.is_job());
        Finding::of_path(
            files.container,
            used,
            if is_faint {
                Certainty::Faint
            } else {
                certainty
            },
            evidence,
            fix,
        )
    };
    let if_needed = if is_guess || used.may_be_replaced(located) {
        Certainty::Probable
    } else {
        used.certainty(true)
    };
    match &located.provider {
        Provider::Mount { mount, listing: Some(listing), .. } if !may_be_read => {
            let is_sure = located.file.is_absent()
                && used.context == Context::Direct
                && !used.is_variable()
                && !listing.unsettled
                && used.certainty(true).denies();
            let certainty = if is_sure && !listing.objects.is_empty() {
                Certainty::Contradicted
            } else {
                Certainty::doomed_if(is_sure)
            };
            let source = if listing.objects.is_empty() { String::new() } else { format!(" ({})", listing.sources()) };
            let evidence = format!(
                "It lies in volume {:?}{source}, and volumes of that kind are always read-only.",
                mount.spec.name
            );
            Some(finding(certainty, evidence, "point it at a writable volume, such as an emptyDir.".to_owned()))
        }
        Provider::Given if !is_guess && used.shape == Shape::File && is_closed_kernel_setting(files, &located.path) => {
            Some(finding(
                used.certainty(false),
                "The kernel's settings are read-only in a container that is not privileged.".to_owned(),
                "use securityContext.sysctls on the Pod, or set privileged: true on this container.".to_owned(),
            ))
        }
        // Collectors read the logs and data of the node.
        Provider::Mount { mount, listing: None, .. }
            if mount.is_read_only() && *mount.source() != VolumeSource::HostPath =>
        {
            let may_be_read = is_guess
                && ((used.role == Role::Data || used.shape == Shape::Directory) && !files.starts_empty(mount)
                    || files.is_shared_for_writing(mount));
            let evidence = format!("Volume {:?} is mounted read-only there.", mount.spec.name);
            (!may_be_read).then(|| finding(Certainty::Probable, evidence, "drop readOnly, or write to another volume.".to_owned()))
        }
        Provider::Image
            if files.is_on_read_only_root(&located.path) && located.file != Lookup::Present(FileKind::Something) =>
        {
            let holds_a_mount = files.mounts.iter().any(|mount| is_within(&mount.path, &located.path));
            // An empty directory has nothing to read.
            let has_content = || {
                files.list(&used.path).is_none_or(|paths| !paths.is_empty())
                    || located.file != Lookup::Present(FileKind::Directory)
            };
            (!(holds_a_mount || may_be_read && has_content())).then(|| {
                let is_file_at_top = used.shape != Shape::Directory && parent(&used.path) == "/";
                let directory = if used.shape == Shape::Directory || is_file_at_top {
                    &used.path
                } else {
                    parent(&used.path)
                };
                let evidence = "readOnlyRootFilesystem is true, and no volume is mounted there.".to_owned();
                // Without the image, a VOLUME or a link may make it writable.
                let certainty = if files.layers().is_some() { if_needed } else { Certainty::Probable };
                let fix = if is_file_at_top {
                    "mount an emptyDir, such as at /tmp, and write there.".to_owned()
                } else {
                    format!("mount an emptyDir at {directory}.")
                };
                finding(certainty, evidence, fix)
                    .patch(scratch_patch(files, directory))
            })
        }
        Provider::Image if files.spec.security_context.read_only_root_filesystem && !is_guess && files.is_in_image_volume(&located.path) && files.cluster.has_cri_o() => {
            let evidence = "It lies in a VOLUME of the image, on which CRI-O mounts nothing, and readOnlyRootFilesystem is true.";
            Some(finding(Certainty::Probable, evidence.to_owned(), "mount an emptyDir on that VOLUME.".to_owned()))
        }
        _ => None,
    }
}

fn scratch_patch(files: FileView, directory: &str) -> Option<Patch> {
    let top = SCRATCH
        .iter()
        .find(|scratch| is_within(directory, scratch))?;
    let directory = if top.ends_with("tmp") { top } else { directory };
    let hides_files = files.list(directory).is_some_and(|paths| {
        paths
            .iter()
            .any(|path| matches!(files.in_image(path), Lookup::Present(FileKind::File { .. })))
    });
    let name = format!(
        "{}{}",
        files.spec.name,
        directory
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            .to_lowercase()
    );
    let is_free = name.len() <= 63
        && !name.ends_with('-')
        && !files
            .scope
            .pod
            .volumes
            .iter()
            .any(|volume| volume.name == name);
    (is_free && !hides_files).then(|| {
        let edits = vec![
            Edit::Append {
                field: files.scope.location("volumes").field,
                value: json!({"name": name, "emptyDir": {}}),
            },
            Edit::Append {
                field: files.container.location("volumeMounts").field,
                value: json!({"name": name, "mountPath": directory}),
            },
        ];
        Patch::new(
            format!(
                "mounted an emptyDir at {directory} in container {:?}",
                files.spec.name
            ),
            edits,
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with};

    #[test]
    fn a_read_only_root() {
        expect_with(
            &super::RULE,
            Spec,
            "securityContext: {readOnlyRootFilesystem: true}",
            &[
                (
                    Warn("emptyDir at /var/cache/app"),
                    "args: [--cache-dir, /var/cache/app]",
                ),
                (
                    Warn("> /tmp/a"),
                    "command: [sh, -c, 'echo a > /tmp/a && exec app']",
                ),
                (
                    Silent,
                    "args: [--log-file=/dev/stdout, --pid-file=/dev/shm/pid, --metrics-path=/data]",
                ),
            ],
        );
    }

    #[test]
    fn the_kernels_settings() {
        expect_with(
            &super::RULE,
            Spec,
            "command: [sh, -c, 'echo 1 > /proc/sys/vm/swappiness']",
            &[
                (Deny("not privileged"), ""),
                (Silent, "securityContext: {privileged: true}"),
                (
                    Silent,
                    "initContainers: [{name: b, image: b, command: [mkdir, -p, /sys/kernel/debug]}], securityContext: {privileged: true}",
                ),
                (
                    Silent,
                    "securityContext: {capabilities: {add: [SYS_ADMIN]}}",
                ),
                (
                    Silent,
                    "volumeMounts: [{name: p, mountPath: /proc/sys}], volumes: [{name: p, hostPath: {path: /proc/sys}}]",
                ),
            ],
        );
    }

    #[test]
    fn read_only_volumes() {
        let config = "volumeMounts: [{name: c, mountPath: /etc/c}], volumes: [{name: c, configMap: {name: c}}], given: [{configmap: c, keys: [a]}]";
        expect_with(
            &super::RULE,
            Cluster,
            config,
            &[
                (Deny("always read-only"), "args: [--pid-file=/etc/c/pid]"),
                (Silent, "args: [--data-dir=/etc/c]"),
            ],
        );
        expect_with(
            &super::RULE,
            Spec,
            config,
            &[(Warn("always read-only"), "args: [--pid-file=/etc/c/pid]")],
        );
        expect(
            &super::RULE,
            Spec,
            &[
                (
                    Warn("drop readOnly"),
                    "args: [--data-dir=/data/db], volumeMounts: [{name: e, mountPath: /data, readOnly: true}], volumes: [{name: e}]",
                ),
                (
                    Silent,
                    "args: [--log-file=/var/log/a], volumeMounts: [{name: h, mountPath: /var/log, readOnly: true}], volumes: [{name: h, hostPath: {path: /var/log}}]",
                ),
            ],
        );
    }
}
