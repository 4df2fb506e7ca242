use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{FileKind, Provider, TOKEN_DIRECTORY};
use crate::analysis::pod_files::FileView;
use crate::analysis::scope::Scope;
use crate::analysis::variables::references;
use crate::evidence::lookup::Lookup;
use crate::k8s::objects::ServiceAccount;
use crate::k8s::volume::VolumeSource;
use crate::paths::{self, below};

pub const RULE: Rule = Rule {
    name: "bad-mount",
    outcome: "would never start",
    advisory: false,
    manual: "\
The runtime cannot make a mount.

That is a mount on `/`; a single file inside a ConfigMap, Secret or projected volume; a mount inside
a read-only emptyDir that lacks the directory; and a `subPathExpr` with an undefined variable. With the
image, it is also a file over a directory, a directory over a file, and a read-only volume over the place
where the ServiceAccount's token must go. The cases that fail only under runc warn if a node runs CRI-O.",
    example: example!("bad-mount"),
    check: Check::Container(check),
};

/// What is wrong, and the fix.
type Fault = Option<(String, String)>;

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let files = FileView::of(scope, container);
    for mount in &container.mounts {
        report.add(|| new_sub_path_over_file(files, mount));
        let outer = files.mount_at(paths::parent(&mount.path));
        let under_any_runtime = on_root(mount)
            .or_else(|| undefined_in_sub_path(files, mount))
            .or_else(|| {
                outer.map_or_else(
                    || against_image(files, mount),
                    |outer| file_in_projected(mount, outer),
                )
            });
        // crun, the default of CRI-O, makes mounts read-only last, so it can still make the directory.
        let under_runc = || {
            let by_pod = outer.and_then(|outer| in_read_only_empty_dir(files, outer));
            let is_accounts =
                by_pod.is_none() && scope.pod.automount_service_account_token.is_none();
            let fault = by_pod.or_else(|| over_token(files, mount))?;
            let certainty = if is_accounts {
                Certainty::Contradicted
            } else {
                Certainty::Doomed
            };
            Some((
                fault,
                if scope.cluster.has_cri_o() {
                    Certainty::Probable
                } else {
                    certainty
                },
            ))
        };
        if let Some(((evidence, fix), certainty)) = under_any_runtime
            .map(|fault| (fault, Certainty::Doomed))
            .or_else(under_runc)
        {
            let location = container.location(format_args!("volumeMounts[{}]", mount.index));
            report.add(|| {
                Finding::new(
                    certainty,
                    location,
                    format!("{} at {}", mount.spec.name, mount.spec.mount_path),
                    evidence,
                    fix,
                )
            });
        }
    }
}

fn new_sub_path_over_file(files: FileView, mount: &Mount) -> Option<Finding> {
    let is_claim =
        matches!(mount.source(), VolumeSource::Claim(_)) && !mount.spec.sub_path.is_empty();
    let covers_a_file = matches!(
        files.in_image_at(&mount.path),
        Lookup::Present(FileKind::File { .. })
    );
    if !is_claim
        || !covers_a_file
        || files.is_shared_for_writing(mount)
        || !files.scope.is_first_apply()
    {
        return None;
    }
    let evidence = "The image has a file there. Unless the claim holds that subPath already, the kubelet makes it a directory, which cannot cover a file.";
    let location = files
        .container
        .location(format_args!("volumeMounts[{}]", mount.index));
    let fix =
        "write the file into the claim from an init container, or mount the claim on a directory.";
    Some(Finding::new(
        Certainty::Probable,
        location,
        format!("{} at {}", mount.spec.name, mount.spec.mount_path),
        evidence,
        fix,
    ))
}

fn on_root(mount: &Mount) -> Fault {
    let fix =
        "mount it on a directory below /. For one file, add its name to mountPath and set subPath.";
    (mount.path == "/" && !mount.spec.mount_path.is_empty()).then(|| {
        (
            "A volume cannot replace the root directory.".to_owned(),
            fix.to_owned(),
        )
    })
}

fn undefined_in_sub_path(files: FileView, mount: &Mount) -> Fault {
    let FileView {
        scope, container, ..
    } = files;
    let is_undefined = |name: &&str| {
        let may_be_link = name.contains("_SERVICE_") || name.contains("_PORT");
        !container.launch.environment.defines(name)
            && !may_be_link
            && !scope.injected.variable(name)
            && !scope.workload.appends_variable(name)
            && container.spec.env_from.is_empty()
    };
    let name = references(&mount.spec.sub_path_expr).find(is_undefined)?;
    Some((
        format!("Its subPathExpr uses $({name}), which env does not define."),
        format!("define {name} in env."),
    ))
}

/// Whether the mount is one file of a projected volume, as far as we can tell.
fn is_file(mount: &Mount) -> Lookup<()> {
    let listing = mount
        .listing
        .as_ref()
        .filter(|_| !mount.spec.sub_path.is_empty());
    match listing {
        Some(listing) if listing.mode(&mount.within_volume("")).is_some() => Lookup::Present(()),
        Some(listing) if listing.open_ended && !listing.has_directory(&mount.within_volume("")) => {
            Lookup::Unknown
        }
        _ => Lookup::Absent,
    }
}

fn file_in_projected(mount: &Mount, outer: &Mount) -> Fault {
    let name = &outer.spec.name;
    if outer.is_projected() && outer.spec.sub_path.is_empty() && !is_file(mount).is_absent() {
        let evidence = format!(
            "It is a single file inside volume {name:?}, where the kubelet can only make a directory to mount on."
        );
        return Some((
            evidence,
            format!(
                "combine both in one projected volume at {}, or mount the file elsewhere.",
                outer.spec.mount_path
            ),
        ));
    }
    None
}

fn in_read_only_empty_dir(files: FileView, outer: &Mount) -> Fault {
    let name = &outer.spec.name;
    let is_empty_for_good = *outer.source() == VolumeSource::EmptyDir
        && outer.spec.read_only
        && !files.is_shared_for_writing(outer);
    let is_mounted_twice = files
        .container
        .mounts
        .iter()
        .filter(|other| other.spec.name == *name)
        .count()
        > 1;
    (is_empty_for_good && !is_mounted_twice).then(|| {
        (
            format!("It lies inside the read-only emptyDir {name:?}, where the directory to mount on cannot be made."),
            format!("drop readOnly from the mount of {name:?}."),
        )
    })
}

fn against_image(files: FileView, mount: &Mount) -> Fault {
    let is_whole_volume = mount.spec.sub_path.is_empty() && mount.spec.sub_path_expr.is_empty();
    match files.in_image_at(&mount.path).present()? {
        FileKind::Directory if is_file(mount).is_present() => Some((
            "It is a single file, but the image has a directory there.".to_owned(),
            format!(
                "set mountPath to {}/{}.",
                mount.path,
                paths::base_name(&mount.spec.sub_path)
            ),
        )),
        FileKind::File { .. }
            if is_whole_volume
                && (mount.is_projected() || *mount.source() == VolumeSource::EmptyDir) =>
        {
            Some((
                "It is a directory, but the image has a file there.".to_owned(),
                format!(
                    "add subPath: {} to mount one file.",
                    paths::base_name(&mount.path)
                ),
            ))
        }
        _ => None,
    }
}

/// The kubelet makes directories for nested mounts by their written paths, and so misses one that only a link brings inside.
fn over_token(files: FileView, mount: &Mount) -> Fault {
    let is_written_outside =
        below(TOKEN_DIRECTORY, &paths::clean(&mount.spec.mount_path)).is_none();
    if !(mount.is_projected()
        && is_written_outside
        && files.container.layers().is_some()
        && mount.path.starts_with("/run"))
    {
        return None;
    }
    let token = files.locate(TOKEN_DIRECTORY);
    let is_mounted = match token.provider {
        Provider::Token { turned_off_by } => {
            turned_off_by.is_none()
                && (files.scope.pod.automount_service_account_token.is_some()
                    || files
                        .scope
                        .cluster
                        .get::<ServiceAccount>(files.scope.pod.account())
                        .is_present())
        }
        Provider::Mount { mount: own, .. } => own.index != mount.index,
        _ => false,
    };
    (is_mounted && paths::is_below(&token.path, &mount.path)).then(|| (
        "The image links /var/run to /run, so the ServiceAccount's token would have to be mounted inside this read-only volume.".to_owned(),
        format!("mount it at /var{}, or set automountServiceAccountToken: false.", mount.path),
    ))
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    const BY_INDEX: &str =
        "volumeMounts: [{name: e, mountPath: /e, subPathExpr: $(JOB_COMPLETION_INDEX)}]";

    #[test]
    fn mounts_that_cannot_be_made() {
        let volumes = "volumes: [{name: c, configMap: {name: c}}, {name: s, secret: {secretName: s}}, {name: e}], given: [{configmap: c, keys: [a]}, {secret: s, keys: [k]}]";
        expect_with(
            &super::RULE,
            Evidence::Image,
            volumes,
            &[
                (
                    Deny("single file inside"),
                    "volumeMounts: [{name: c, mountPath: /c}, {name: s, mountPath: /c/k, subPath: k}]",
                ),
                (
                    Silent,
                    "volumeMounts: [{name: c, mountPath: /c}, {name: s, mountPath: /c/s}]",
                ),
                (
                    Deny("read-only emptyDir"),
                    "volumeMounts: [{name: e, mountPath: /e, readOnly: true}, {name: s, mountPath: /e/s}]",
                ),
                (
                    Deny("$(POD)"),
                    "volumeMounts: [{name: e, mountPath: /e, subPathExpr: $(POD)}]",
                ),
                (
                    Silent,
                    &format!("kind: Job, completionMode: Indexed, {BY_INDEX}"),
                ),
                (
                    Deny("$(JOB_COMPLETION_INDEX)"),
                    &format!("kind: Job, {BY_INDEX}"),
                ),
                (
                    Deny("/app/a"),
                    "volumeMounts: [{name: c, mountPath: /app, subPath: a}]",
                ),
                (
                    Deny("subPath: passwd"),
                    "volumeMounts: [{name: c, mountPath: /etc/passwd}]",
                ),
                (
                    Deny("links /var/run"),
                    "image: public.test/app:script, volumeMounts: [{name: s, mountPath: /run/secrets}]",
                ),
                (
                    Silent,
                    "image: public.test/app:script, volumeMounts: [{name: s, mountPath: /var/run/secrets}]",
                ),
                (Silent, "volumeMounts: [{name: s, mountPath: /run/secrets}]"),
            ],
        );
    }
}
