use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::executables::{Executable, Start};
use crate::analysis::files::access::{Obstacle, Permission};
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::Provider;
use crate::analysis::pod::storage;
use crate::analysis::pod_files::FileView;
use crate::analysis::privileges::{self, Refusal};
use crate::analysis::process::{ChangeKind, Starter};
use crate::analysis::program::path_use::{Context, PathUse};
use crate::analysis::program::table::{Role, Shape, Source};
use crate::analysis::scope::Scope;
use crate::analysis::user::{CAPABILITIES, User, is_out_of_bounds};
use crate::evidence::layer::Attributes;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::{Volume, VolumeSource};
use crate::paths::{base_name, is_below};
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "no-permission",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
The container's user may not do something that its start depends on.

That is to read an input, to run a program, to enter or write a directory, to `chown`, to change to another user, or to set a
kernel parameter; or to run a file that demands a capability which the container has dropped. Owners and modes come from the
image, and from a volume's `defaultMode` and the Pod's `fsGroup`. Nothing is known of a user that an injector assigns,
or of the files in a claim. A new disk from one of the policy's `blockProvisioners` belongs to root and holds lost+found,
which warns where it would stop the program.

A server that is told to change to a user that the image lacks gets a warning. A port below 1024 for a user without the right warns, unless the nodes' runtime opens such ports to all. Under `patch` it
sets `fsGroup` for an unreadable Secret or ConfigMap, if the Pod has no claim whose owners that would change.",
    example: example!("no-permission"),
    check: Check::Start(check),
};

fn check(
    &Start {
        files,
        ref executables,
    }: &Start,
    report: &mut Report,
) {
    let container = files.container;
    for used in container
        .usage
        .paths
        .iter()
        .filter(|used| used.moment.is_meant_to_succeed())
    {
        report.add(|| closed_path(files, used));
    }
    for mount in &container.mounts {
        report.add(|| fresh_disk(files, mount));
    }
    report.add(|| prefixed_capability(files));
    for run in executables {
        report.add(|| closed_program(files, run));
    }
    for process in container
        .run
        .processes
        .iter()
        .filter(|process| process.moment.is_reached && process.moment.is_fatal)
    {
        report.add(|| {
            let Refusal {
                certainty,
                evidence,
                fix,
            } = privileges::refusal(files, process)?;
            let word = &process.argv[0];
            Some(Finding::new(
                certainty,
                container.location(word.origin),
                process.line(),
                evidence + &word.whereabouts(),
                fix,
            ))
        });
    }
    report.add(|| {
        let Refusal {
            certainty,
            evidence,
            fix,
        } = privileges::of_server(files)?;
        Some(
            Finding::new(
                certainty,
                container.location("securityContext"),
                base_name(container.run.main()?.name()),
                evidence,
                fix,
            )
            .about("server"),
        )
    });
}

fn fresh_disk(files: FileView, mount: &Mount) -> Option<Finding> {
    let (container, usage) = (files.container, &files.container.usage);
    // A script that starts as root, or another container, may prepare the disk.
    let user = container.run.processes.first()?.moment.user.as_deref()?;
    if mount.is_read_only() || !files.is_only_mount_of_its_volume(mount) {
        return None;
    }
    let is_shut_out = user.uid != 0 && files.scope.pod.security_context.fs_group.is_none();
    let is_data_directory =
        |used: &PathUse| used.role == Role::Data && files.resolve(&used.path) == mount.path;
    let is_in_the_way = usage
        .server
        .as_ref()
        .is_some_and(|program| program.needs_empty_data)
        && mount.spec.sub_path.is_empty()
        && usage.paths.iter().any(is_data_directory);
    let (fault, fix) = if is_shut_out {
        (
            format!("belongs to root, so user {} may not write to it", user.uid),
            "set securityContext.fsGroup on the Pod.",
        )
    } else if is_in_the_way {
        (
            "holds lost+found, and the program wants an empty data directory".to_owned(),
            "give the mount a subPath, or keep the data in a directory below it.",
        )
    } else {
        return None;
    };
    let evidence = format!(
        "A new disk from {} {fault}.",
        storage::fresh_disk(files.scope, mount)?
    );
    let location = container.location(format_args!("volumeMounts[{}]", mount.index));
    Some(Finding::new(
        Certainty::Probable,
        location,
        &mount.spec.mount_path,
        evidence,
        fix,
    ))
}

fn prefixed_capability(files: FileView) -> Option<Finding> {
    let context = &files.spec.security_context;
    let mut without_prefixed = context.clone();
    without_prefixed
        .capabilities
        .add
        .retain(|name| !name.starts_with("CAP_"));
    let mut meant = context
        .capabilities
        .add
        .iter()
        .filter_map(|name| name.strip_prefix("CAP_"));
    let name = meant
        .find(|name| is_out_of_bounds(name, &without_prefixed) && !files.cluster.has_cri_o())?;
    let evidence = "containerd puts CAP_ before each name itself, so this adds no capability.";
    let location = files.container.location("securityContext.capabilities.add");
    Some(Finding::new(
        Certainty::Probable,
        location,
        format!("CAP_{name}"),
        evidence,
        format!("write {name}."),
    ))
}

fn describe(obstacle: &Obstacle, user: &User) -> String {
    let Obstacle {
        path,
        attributes: Attributes { mode, uid, gid, .. },
        permission,
        ..
    } = obstacle;
    let verb = match permission {
        Permission::Read => "read",
        Permission::Write => "write",
        Permission::Execute => "run or enter",
    };
    let capability = if user.uid == 0 {
        " without DAC_OVERRIDE"
    } else {
        ""
    };
    format!(
        "{path} belongs to {uid}:{gid} and has mode {mode:04o}, so user {}{capability} may not {verb} it.",
        user.uid
    )
}

fn closed_path(files: FileView, used: &PathUse) -> Option<Finding> {
    let (moment, run) = (&used.moment, &files.container.run);
    let user = moment.user.as_deref()?;
    let located = files.locate(&used.path);
    let permission = match used.role {
        _ if used.source == Source::Name && used.is_relative() => return None,
        // An image's own command knows the image's files, but not what is mounted over them.
        _ if used.is_guess_of_image() && files.mount_at(&located.path).is_none() => return None,
        _ if used.is_read() && used.context != Context::Supplied => Permission::Read,
        Role::Other if used.source.is_certain() => Permission::Read,
        // `mkdir -p` leaves a directory that is there alone, and `read-only-write` speaks for what nobody may write.
        Role::Output
            if used.shape == Shape::Directory
                && located.file.is_present()
                && used.source.is_certain() =>
        {
            return None;
        }
        // It may write as the user to which it changes.
        Role::Output | Role::Data
            if user.uid == 0
                && files.container.usage.new_user.is_some()
                && !used.source.is_certain() =>
        {
            return None;
        }
        Role::Output | Role::Data
            if !files.is_immutable(&located) && matches!(located.provider, Provider::Image) =>
        {
            Permission::Write
        }
        _ => return None,
    };
    let obstacle = files.obstacle(&used.path, user, permission)?;
    let has_been_root = run.processes.first()?.moment.user != moment.user;
    let is_touched = run.has(ChangeKind::Permissions, &located.path, moment.changes)
        || run.has_made(&located.path, moment.changes)
        || (has_been_root && moment.is_after_unknown);
    let reader = files
        .find_program(&used.program, &moment.search)
        .present()
        .and_then(|program| files.attributes(&program));
    let may_gain_rights = reader.is_some_and(|attributes| {
        attributes.mode & 0o6000 != 0 || attributes.capabilities & 0b110 != 0
    });
    if may_gain_rights || (is_touched && !files.is_immutable(&located)) {
        return None;
    }
    let certainty = match used.certainty_if_closed() {
        Certainty::Faint => Certainty::Faint,
        _ if used.may_be_replaced(&located) => Certainty::Probable,
        // The runtime enters the working directory as root, so a relative path need not pass those above it.
        _ if used.is_relative()
            && moment
                .search
                .directory
                .as_ref()
                .is_some_and(|directory| is_below(directory, &obstacle.path)) =>
        {
            Certainty::Probable
        }
        // Runtimes differ on who owns an image's VOLUME.
        _ if files.is_in_image_volume(&located.path) && obstacle.volume.is_none() => {
            Certainty::Probable
        }
        certainty => certainty,
    };
    let as_owner = match obstacle.attributes.uid {
        0 if files.scope.pod.must_run_as_non_root(files.spec) => String::new(),
        owner => format!(", or run as user {owner}"),
    };
    let (fix, patch) = match (&obstacle.volume, obstacle.permission) {
        (Some(volume), _) => (
            format!(
                "set securityContext.fsGroup on the Pod, or give volume {volume:?} a mode that others may read."
            ),
            group_patch(files.scope, user),
        ),
        (None, Permission::Write) => (
            format!("mount a writable volume at {}{as_owner}.", obstacle.path),
            None,
        ),
        (None, _) => (format!("change that mode in the image{as_owner}."), None),
    };
    Some(
        Finding::of_path(
            files.container,
            used,
            certainty,
            describe(&obstacle, user),
            fix,
        )
        .patch(patch),
    )
}

fn group_patch(scope: &Scope, user: &User) -> Option<Patch> {
    let is_plain = |volume: &Volume| {
        volume.is_projected()
            || matches!(
                volume.source,
                VolumeSource::EmptyDir | VolumeSource::HostPath
            )
    };
    let is_safe = scope.pod.volumes.iter().all(is_plain)
        && scope.workload.controls.volume_claim_templates.is_empty();
    let edit = Edit::Set {
        field: scope.location("securityContext.fsGroup").field,
        value: user.uid.into(),
    };
    (is_safe && scope.pod.security_context.fs_group.is_none())
        .then(|| Patch::new(format!("set fsGroup to {}", user.uid), vec![edit]))
}

fn closed_program(files: FileView, run: &Executable) -> Option<Finding> {
    let Lookup::Present(file) = &run.file else {
        return None;
    };
    let attributes = files
        .attributes(file)
        .filter(|attributes| attributes.mode & 0o111 != 0 && !run.may_be_changed(files, file))?;
    let context = &files.spec.security_context;
    let bits = (0..u32::BITS as usize).filter(|bit| attributes.capabilities >> bit & 1 == 1);
    let demanded = bits.filter_map(|bit| CAPABILITIES.get(bit).copied());
    let lacking: Vec<_> = demanded
        .filter(|name| is_out_of_bounds(name, context))
        .collect();
    if !lacking.is_empty() && files.scope.pod.runtime_class_name.is_empty() {
        let evidence = format!(
            "{} demands the file capability {}, which the container does not have, so {}.",
            file.path,
            list(&lacking),
            run.effect
        );
        return Some(Finding::of_executable(
            run,
            evidence,
            format!(
                "add {} to securityContext.capabilities.add.",
                list(&lacking)
            ),
        ));
    }
    // The runtime still has the container's capabilities when it starts the first program, and PATH may have another.
    let is_checked = (run.process.starter != Starter::Runtime
        || is_out_of_bounds("DAC_OVERRIDE", context))
        && run.name().contains('/');
    let user = run
        .process
        .moment
        .user
        .as_deref()
        .filter(|_| is_checked && is_out_of_bounds("DAC_READ_SEARCH", context))?;
    let obstacle = files.obstacle(&file.path, user, Permission::Execute)?;
    Some(Finding::of_executable(
        run,
        describe(&obstacle, user),
        "give it a mode such as 0755, or run as its owner.",
    ))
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
            "",
            &[
                (
                    Deny("mode 0400"),
                    "args: [--token-file=/t/token], volumeMounts: [{name: t, mountPath: /t}], volumes: [{name: t, secret: {secretName: t, defaultMode: 0400}}], given: [{secret: t, keys: [token]}]",
                ),
                (
                    Silent,
                    "args: [--token-file=/t/token], volumeMounts: [{name: t, mountPath: /t}], volumes: [{name: t, secret: {secretName: t, defaultMode: 0400}}], given: [{secret: t, keys: [token]}], podSecurityContext: {fsGroup: 1}",
                ),
                (
                    Silent,
                    "args: [--token-file=/t/token], volumeMounts: [{name: t, mountPath: /t}], volumes: [{name: t, secret: {secretName: t, defaultMode: 0400}}], given: [{secret: t, keys: [token]}], securityContext: {runAsUser: 0}",
                ),
                (
                    Warn("CHOWN"),
                    r#"image: public.test/programs/find/chown:root, command: [find, /d, "!", -user, app, -exec, chown, app, "{}", +], securityContext: {capabilities: {drop: [ALL]}}, volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]"#,
                ),
                (
                    Silent,
                    "image: public.test/app:root, args: [-u, admin], ports: [{containerPort: 8080}], securityContext: {capabilities: {drop: [ALL]}}",
                ),
                (
                    Warn("A probe expects"),
                    "readinessProbe: {tcpSocket: {port: 80}}, hostNetwork: true",
                ),
                (Warn("may not write"), "args: [--pid-file=/etc/app.pid]"),
                (Silent, "args: [--pid-file=/tmp/app.pid]"),
                (
                    Deny("may not write"),
                    "image: public.test/programs/app:1, command: [sh, -ec, 'echo > /etc/a; app']",
                ),
                (
                    Deny("CHOWN"),
                    r#"image: public.test/programs/chown:1, command: [chown, "1", /d], volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]"#,
                ),
                (
                    Deny("CHOWN"),
                    r#"image: public.test/programs/mkdir/chown:1, command: [sh, -ec, "mkdir /d/a; chown 1 /d/a"], volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]"#,
                ),
                (
                    Silent,
                    r#"image: public.test/programs/mkdir/chown:1, command: [sh, -ec, "mkdir /d/a; chown 1000 /d/a"], volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]"#,
                ),
                (
                    Deny("SETUID"),
                    "image: public.test/programs/gosu/app:root, command: [gosu, app, app], securityContext: {capabilities: {drop: [ALL]}}",
                ),
                (
                    Silent,
                    "image: public.test/programs/gosu/app:root, command: [gosu, app, app]",
                ),
                (
                    Deny("privileged"),
                    "image: a, command: [sysctl, -w, vm.a=1]",
                ),
                (
                    Silent,
                    "image: a, command: [sysctl, -w, vm.a=1], securityContext: {privileged: true}",
                ),
                (Warn("1024"), "args: [--port=80], hostNetwork: true"),
                (
                    Silent,
                    r#"args: [--port=80], podSecurityContext: {sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]}"#,
                ),
            ],
        );
    }

    #[test]
    fn k3s_opens_low_ports() {
        expect_with(
            &super::RULE,
            Evidence::Image,
            "args: [--port=80], securityContext: {runAsUser: 1000}",
            &[
                (
                    Warn("80"),
                    "given: [{node: a, runtime: 'containerd://1.7.2'}]",
                ),
                (
                    Recorded("80"),
                    "given: [{node: a, runtime: 'containerd://1.7.2-k3s1'}]",
                ),
            ],
        );
    }

    #[test]
    fn a_new_block_disk_belongs_to_root() {
        let base = "kind: StatefulSet, command: [sh, -ec, 'touch /data/a; exec /app/server'], volumeMounts: [{name: data, mountPath: /data}], \
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce]}}]";
        let on = |provisioner: &str, context: &str| {
            format!(
                "podSecurityContext: {{{context}}}, given: [{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: disk}}, provisioner: {provisioner}}}]"
            )
        };
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            base,
            &[
                (Warn("fsGroup"), &on("ebs.csi.aws.com", "runAsUser: 1000")),
                (
                    Silent,
                    &on("ebs.csi.aws.com", "runAsUser: 1000, fsGroup: 1000"),
                ),
                (Silent, &on("rancher.io/local-path", "runAsUser: 1000")),
            ],
        );
    }
}
