use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::container::ContainerKind;
use crate::analysis::files::view::FileKind;
use crate::analysis::pod_files::FileView;
use crate::analysis::process::ChangeKind;
use crate::analysis::program::table::{Role, Shape};
use crate::analysis::scope::Scope;
use crate::evidence::facts::Keys;
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::k8s::location::Location;
use crate::k8s::pod::FileKeyRef;
use crate::paths;
use crate::paths::is_within;
use crate::text::{list, nearest_first};

pub const RULE: Rule = Rule {
    name: "missing-key",
    outcome: "would never start",
    advisory: false,
    manual: "\
A variable, an `items` entry or a `subPath` names a key that its ConfigMap or Secret lacks.

The first two keep the container from being created. A missing `subPath` mounts an empty directory,
so it denies only if the container reads that path or the image has a file there.

It only warns on a dry run, for an empty object, and for one that a controller fills, such as
External Secrets or cert-manager. References marked `optional` are left alone. A `fileKeyRef` to a file that no earlier
container can write denies.",
    example: example!("missing-key"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    for container in &scope.containers {
        check_variables(scope, container, report);
        check_sub_paths(scope, container, report);
        for (index, variable) in container.spec.env.iter().enumerate() {
            if let Some(reference) = variable
                .value_from
                .as_ref()
                .and_then(|from| from.file_key_ref.as_ref())
            {
                report.add(|| unwritten_env_file(FileView::of(scope, container), index, reference));
            }
        }
    }
    for (index, volume) in scope
        .pod
        .volumes
        .iter()
        .enumerate()
        .filter(|(_, volume)| scope.pod.is_mounted(&volume.name))
    {
        for part in volume
            .parts()
            .iter()
            .filter(|part| !part.optional && !part.items.is_empty())
        {
            let Some((kind, name)) = &part.object else {
                continue;
            };
            let Lookup::Present(keys) = scope.cluster.keys(kind, name) else {
                continue;
            };
            for (at, item) in part
                .items
                .iter()
                .enumerate()
                .filter(|(_, item)| !keys.has(&item.key))
            {
                let location = scope.location(format_args!(
                    "volumes[{index}].{}.items[{at}].key",
                    part.field
                ));
                report.add(|| lacks(location, kind, name, &item.key, &keys));
            }
        }
    }
}

fn check_variables(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    for (index, kind, reference) in container
        .spec
        .env_keys()
        .filter(|(.., reference)| !reference.optional)
    {
        let Lookup::Present(keys) = scope.cluster.keys(&kind, &reference.name) else {
            continue;
        };
        if keys.has_text(&reference.key) {
            continue;
        }
        report.add(|| {
            let mut finding = lacks(
                container.location(format_args!("env[{index}].valueFrom")),
                &kind,
                &reference.name,
                &reference.key,
                &keys,
            );
            if keys.has(&reference.key) {
                finding.evidence = format!(
                    "{kind} {:?} has that key under binaryData, which variables cannot read.",
                    reference.name
                );
                finding.fix = "move the key to data, or mount it as a file.".to_owned();
            }
            finding
        });
    }
}

fn unwritten_env_file(files: FileView, index: usize, reference: &FileKeyRef) -> Option<Finding> {
    if reference.optional {
        return None;
    }
    let (volume, wanted) = (&reference.volume_name, &paths::clean(&reference.path)[1..]);
    let position = |container: &ContainerContext| {
        files
            .scope
            .containers
            .iter()
            .position(|other| other.is(container))
    };
    // The kubelet tries again and again, so a container beside this one may still write it.
    let is_in_time = |writer: &ContainerContext| {
        files.container.kind == ContainerKind::Main || position(writer) < position(files.container)
    };
    let (certainty, evidence) = if files.writers(volume).any(|(writer, _)| is_in_time(writer)) {
        let written = files.written_in(volume)?;
        if written.is_empty() || written.iter().any(|path| is_within(wanted, path)) {
            return None;
        }
        (
            Certainty::Probable,
            format!(
                "In the emptyDir {volume:?}, the init containers write only {}.",
                list(written)
            ),
        )
    } else {
        let evidence = format!(
            "No earlier container can write to the emptyDir {volume:?}, so the file is never there."
        );
        (
            Certainty::doomed_if(!files.scope.injected.is_asked_for),
            evidence,
        )
    };
    let location = files
        .container
        .location(format_args!("env[{index}].valueFrom.fileKeyRef"));
    Some(Finding::new(
        certainty,
        location,
        wanted,
        evidence,
        "write that file from an init container, or set optional: true.",
    ))
}

fn lacks(location: Location, kind: &Kind, name: &str, key: &str, keys: &Keys) -> Finding {
    let filler = keys
        .filled_by
        .as_ref()
        .map(|filler| format!(" It is filled by {filler}, which may yet add it."))
        .unwrap_or_default();
    let evidence = format!(
        "{kind} {name:?} has no such key. Keys: {}.{filler}",
        list(nearest_first(key, keys.all()))
    );
    let certainty = if keys.may_grow() {
        Certainty::Waiting
    } else {
        Certainty::Contradicted
    };
    let fix = format!("name one of its keys, add the key {key} to it, or set optional: true.");
    Finding::new(certainty, location, key, evidence, fix).about(format!("{kind}/{name}/{key}"))
}

fn check_sub_paths(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let files = FileView::of(scope, container);
    for mount in container
        .mounts
        .iter()
        .filter(|mount| !mount.spec.sub_path.is_empty())
    {
        let key = mount.within_volume("");
        let Some(listing) = mount.listing.as_ref().filter(|listing| listing.lacks(&key)) else {
            continue;
        };
        let is_read = container.usage.paths.iter().any(|used| {
            matches!(used.role, Role::Input | Role::Source)
                && used.certainty(true).denies()
                && used.shape != Shape::Directory
                && is_within(&files.resolve(&used.path), &mount.path)
        });
        let is_run = container.launch.command().first().is_some_and(|program| {
            program.starts_with('/') && files.resolve(program) == mount.path
        });
        let covers_a_file = matches!(
            files.in_image(&mount.path),
            Lookup::Present(FileKind::File { .. })
        );
        let is_optional = mount
            .volume
            .is_some_and(|volume| volume.parts().iter().all(|part| part.optional));
        let is_expected = is_optional
            || container
                .run
                .has(ChangeKind::Tested, &mount.path, container.run.changes.len());
        let certainty = match (
            is_read || is_run || covers_a_file,
            listing.objects.is_empty(),
        ) {
            // A script that tests for the file, or a volume marked optional, expects that it may be missing.
            (false, _) if is_expected => Certainty::Faint,
            (false, _) => Certainty::Probable,
            (true, true) => Certainty::Doomed,
            (true, false) if listing.unsettled => Certainty::Waiting,
            (true, false) => Certainty::Contradicted,
        };
        report.add(|| {
            let holder = if listing.objects.is_empty() {
                format!("Volume {:?}", mount.spec.name)
            } else {
                listing.sources()
            };
            let held = list(nearest_first(&key, listing.names()));
            let evidence = format!(
                "{holder} has no such file, so {} would be an empty directory. It has: {held}.",
                mount.spec.mount_path
            );
            let location =
                container.location(format_args!("volumeMounts[{}].subPath", mount.index));
            let finding = Finding::new(
                certainty,
                location,
                &key,
                evidence,
                format!("set subPath to one of those, or add {key}."),
            );
            finding
                .about(format!("{}/{key}", mount.spec.name))
                .outcome("would crash-loop")
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with};

    #[test]
    fn variables() {
        expect_with(
            &super::RULE,
            Cluster,
            "env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: key}}}]",
            &[
                (
                    Deny("Keys: keys, aaa."),
                    "given: [{configmap: c, keys: [aaa, keys]}]",
                ),
                (
                    Deny("binaryData"),
                    "given: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, binaryData: {key: eA==}}]",
                ),
                (Warn("Keys: none"), "given: [{configmap: c}]"),
                (
                    Warn("trust-manager"),
                    "given: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {trust.cert-manager.io/bundle: b}}, data: {a: b}}]",
                ),
                (Silent, "given: []"),
            ],
        );
    }

    #[test]
    fn volumes() {
        expect_with(
            &super::RULE,
            Cluster,
            "given: [{secret: s, keys: [a]}]",
            &[
                (
                    Deny("sources[0].secret.items[0]"),
                    "volumeMounts: [{name: v, mountPath: /v}], volumes: [{name: v, projected: {sources: [{secret: {name: s, items: [{key: b, path: b}]}}]}}]",
                ),
                (
                    Silent,
                    "volumes: [{name: v, secret: {secretName: s, items: [{key: b, path: b}]}}]",
                ),
                (
                    Warn("empty directory"),
                    "volumeMounts: [{name: v, mountPath: /v, subPath: b}], volumes: [{name: v, secret: {secretName: s}}]",
                ),
            ],
        );
        let items = "args: [--key=/k.pem], volumeMounts: [{name: v, mountPath: /k.pem, subPath: a}], volumes: [{name: v, secret: {secretName: s, items: [{key: a, path: b}]}}]";
        expect(&super::RULE, Spec, &[(Deny("It has: b"), items)]);
    }
}
