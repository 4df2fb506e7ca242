use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::files::view::{FileKind, FileView, Provider};
use crate::analysis::launch::Origin;
use crate::analysis::path_role::{Role, Shape};
use crate::analysis::path_use::{Context, PathUse};
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::Source;
use crate::paths::{is_within, parent};

pub const RULE: Rule = Rule {
    name: "read-only-write",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A log, cache, data directory or other output lies in a place that cannot be written.

Such places are the root file system under `readOnlyRootFilesystem`, a mount with `readOnly`, and
every ConfigMap, Secret and projected volume. It denies a path in one of the last that is known not to
be there, since it can then be neither read nor made. Elsewhere it warns: a program may do without its log.",
    example: example!("read-only-write"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    for used in container.paths.iter().filter(|used| used.is_written() && used.origin != Origin::Image) {
        let located = FileView::of(scope, container).locate(&used.path);
        // Data that is there may only be read, and `mkdir -p` leaves a directory that is there alone.
        let is_empty_dir =
            matches!(&located.provider, Provider::Mount { mount, .. } if *mount.source() == Source::EmptyDir);
        if located.file.is_present() && ((used.role == Role::Data && !is_empty_dir) || used.program.ends_with("mkdir"))
        {
            continue;
        }
        let directory =
            if used.shape == Shape::Directory || parent(&used.path) == "/" { &used.path } else { parent(&used.path) };
        let (certainty, evidence, fix) = match &located.provider {
            Provider::Mount { mount, listing: Some(listing), .. } => {
                let is_sure = located.file.is_absent() && is_needed(used) && !listing.unsettled;
                let certainty = if is_sure && !listing.objects.is_empty() {
                    Certainty::Contradicted
                } else {
                    Certainty::doomed_if(is_sure)
                };
                let source =
                    if listing.objects.is_empty() { String::new() } else { format!(" ({})", listing.sources()) };
                let evidence = format!(
                    "It lies in volume {:?}{source}, and volumes of that kind are always read-only.",
                    mount.spec.name
                );
                (certainty, evidence, "point it at a writable volume, such as an emptyDir.".to_owned())
            }
            // Collectors read the logs and data of the node.
            Provider::Mount { mount, .. } if mount.is_read_only() && *mount.source() != Source::HostPath => {
                let may_be_read = used.role == Role::Data || used.shape == Shape::Directory;
                if may_be_read
                    && (*mount.source() != Source::EmptyDir
                        || FileView::of(scope, container).is_shared_for_writing(mount))
                {
                    continue;
                }
                (
                    Certainty::Probable,
                    format!("Volume {:?} is mounted read-only there.", mount.spec.name),
                    "drop readOnly from that mount.".to_owned(),
                )
            }
            Provider::Image
                if is_root_read_only(container, &located.path)
                    && !holds_a_mount(container, &located.path, &located.file) =>
            {
                let evidence = "readOnlyRootFilesystem is true, and no volume is mounted there.".to_owned();
                (Certainty::Probable, evidence, format!("mount an emptyDir at {directory}."))
            }
            _ => continue,
        };
        report.add(|| {
            Finding::new(certainty, container.location(used.origin), used.text(), evidence, fix).about(&used.path)
        });
    }
}

fn is_needed(used: &PathUse) -> bool {
    used.context == Context::Direct && !used.is_variable()
}

fn is_root_read_only(container: &ContainerContext, path: &str) -> bool {
    let is_in_image_volume =
        container.config().is_some_and(|config| config.volumes.keys().any(|directory| is_within(path, directory)));
    container.spec.security_context.read_only_root_filesystem && !is_in_image_volume
}

fn holds_a_mount(container: &ContainerContext, path: &str, file: &Lookup<FileKind>) -> bool {
    file.is_present() && container.mounts.iter().any(|mount| is_within(&mount.path, path))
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
                (Warn("emptyDir at /var/cache/app"), "args: [--cache-dir, /var/cache/app]"),
                (Warn("> /tmp/a"), "command: [sh, -c, 'echo a > /tmp/a && exec app']"),
                (Silent, "args: [--log-file=/dev/stdout, --pid-file=/dev/shm/pid, --metrics-path=/data]"),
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
            &[(Deny("always read-only"), "args: [--pid-file=/etc/c/pid]"), (Silent, "args: [--data-dir=/etc/c]")],
        );
        expect_with(&super::RULE, Spec, config, &[(Warn("always read-only"), "args: [--pid-file=/etc/c/pid]")]);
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
