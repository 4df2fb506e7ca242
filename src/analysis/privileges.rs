//! Steps that the kernel allows only with a capability.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::certainty::Certainty;
use super::container::ContainerKind;
use super::files::mount::Mount;
use super::files::view::Provider;
use super::pod_files::FileView;
use super::process::{Process, Word};
use super::program::listeners::Listener;
use super::program::table::Source;
use super::program::table::Tool;
use super::user::{User, is_out_of_bounds};
use crate::evidence::layer::EntryKind;
use crate::k8s::node::Node;
use crate::k8s::volume::ClaimSpec;
use crate::k8s::volume::VolumeSource;
use crate::paths::{is_below, is_within};
use crate::text::list;

pub struct Refusal {
    pub certainty: Certainty,
    pub evidence: String,
    pub fix: String,
}

pub fn refusal(files: FileView, process: &Process) -> Option<Refusal> {
    let file = files
        .find_program(process.name(), &process.moment.search)
        .present();
    if file
        .and_then(|file| files.attributes(&file))
        .is_some_and(|own| own.mode & 0o4000 != 0 || own.capabilities != 0)
    {
        return None;
    }
    match process.tool() {
        Some(Tool::ChangeOwner)
            if !process
                .has(|word| word == "-f" || word.starts_with("--") && word != "--recursive") =>
        {
            let owner = process.operands().next()?.known()?;
            process
                .operands()
                .skip(1)
                .find_map(|path| change_of_owner(files, process, owner, path.known()?))
        }
        // Its tests may pass over every file.
        Some(Tool::Find) => {
            let [.., owner] = process
                .argv
                .windows(3)
                .find(|words| words[0].text == "-exec" && words[1].text == "chown")?
            else {
                return None;
            };
            let mut roots = process.argv[1..]
                .iter()
                .map_while(Word::known)
                .take_while(|word| !word.starts_with(['-', '!', '(']));
            let is_mounted = |path: &&str| {
                process
                    .moment
                    .search
                    .absolute(path)
                    .is_some_and(|path| files.mount_at(&path).is_some())
            };
            let refusal = roots
                .by_ref()
                .filter(is_mounted)
                .find_map(|path| change_of_owner(files, process, owner.known()?, path))?;
            refusal.certainty.denies().then_some(Refusal {
                certainty: Certainty::Probable,
                ..refusal
            })
        }
        Some(Tool::Sysctl) => kernel_parameter(files, process),
        _ => change_of_user(files, process),
    }
}

fn change_of_owner(files: FileView, process: &Process, owner: &str, path: &str) -> Option<Refusal> {
    let (moment, owner) = (&process.moment, owner.split(':').next()?);
    let located = files.locate(&moment.search.absolute(path)?);
    let mount = if let Provider::Mount { mount, .. } = located.provider {
        Some(mount)
    } else {
        None
    };
    if located.file.is_present() && mount.map_or(files.is_immutable(&located), Mount::is_read_only)
    {
        let evidence = format!("{path} is read-only, even for root, so chown fails.");
        return Some(Refusal {
            certainty: moment.certainty(),
            evidence,
            fix: "leave that path out, or copy its files to an emptyDir first.".to_owned(),
        });
    }
    let user = moment
        .user
        .as_deref()
        .filter(|user| user.lacks("CHOWN", &files.spec.security_context))?;
    let (present_owner, is_sure) = match mount {
        Some(mount) if mount.path == located.path && *mount.source() != VolumeSource::HostPath => (
            0,
            files.starts_empty(mount)
                || *mount.source() == VolumeSource::EmptyDir
                    && files.container.kind == ContainerKind::Init
                    && files.scope.containers[0].is(files.container),
        ),
        // Whoever owns a file in there, nobody may give it to another user.
        Some(mount) if *mount.source() != VolumeSource::HostPath => {
            (user.uid, *mount.source() == VolumeSource::EmptyDir)
        }
        Some(_) => return None,
        None => (files.attributes(&located)?.uid, !moment.is_after_unknown),
    };
    let stays = owner.is_empty()
        || User::named(owner, files.layers()).is_none_or(|new| new.uid == present_owner);
    (present_owner != user.uid || !stays).then(|| Refusal {
        certainty: if is_sure { moment.certainty() } else { Certainty::Probable },
        evidence: format!("User {} lacks the capability CHOWN, so chown fails on {path}.", user.uid),
        fix: match mount.is_some_and(|mount| ignores_fs_group(files, mount)) {
            true => "drop the chown, and set that owner on the storage itself.",
            false => {
                "set fsGroup on the Pod and drop the chown, or run this container as user 0 with the capability CHOWN."
            }
        }
        .to_owned(),
    })
}

/// By default the kubelet changes no group on storage that several nodes share.
fn ignores_fs_group(files: FileView, mount: &Mount) -> bool {
    let is_shared = |claim: Arc<ClaimSpec>| {
        claim
            .access_modes
            .iter()
            .any(|mode| mode == "ReadWriteMany")
    };
    match mount.source() {
        VolumeSource::Claim(claim) => files
            .cluster
            .get(&claim.claim_name)
            .present()
            .is_some_and(is_shared),
        source => *source == VolumeSource::Nfs,
    }
}

fn change_of_user(files: FileView, process: &Process) -> Option<Refusal> {
    let words: Vec<&str> = process.argv.iter().map(|word| word.text.as_str()).collect();
    let (wanted, user) = (
        process.program.as_ref()?.wrapped(&words)?.1?,
        process.moment.user.as_deref()?,
    );
    let lacking: Vec<_> = ["SETUID", "SETGID"]
        .into_iter()
        .filter(|name| user.lacks(name, &files.spec.security_context))
        .collect();
    let new = User::named(wanted, files.layers()).filter(|new| new.uid != user.uid);
    (!lacking.is_empty()).then(|| Refusal {
        certainty: if new.is_some() {
            process.moment.certainty()
        } else {
            Certainty::Probable
        },
        evidence: format!(
            "It changes to user {wanted}, but user {} lacks the capabilities for that: {}.",
            user.uid,
            list(lacking)
        ),
        fix: format!(
            "set runAsUser to {}, or start as root with the capabilities CHOWN, SETUID and SETGID.",
            new.map_or_else(|| "that user's ID".to_owned(), |new| new.uid.to_string())
        ),
    })
}

/// The runtime mounts these read-only. A container with SYS_ADMIN can mount them anew.
pub fn is_closed_kernel_setting(files: FileView, path: &str) -> bool {
    (is_below(path, "/proc/sys") || is_below(path, "/sys") && !is_below(path, "/sys/fs"))
        && is_out_of_bounds("SYS_ADMIN", &files.spec.security_context)
        && !files
            .mounts
            .iter()
            .any(|mount| is_within(&mount.path, "/proc") || is_within(&mount.path, "/sys"))
        && !files.workload.json.contains("Unmasked")
        && files.scope.pod.runtime_class_name.is_empty()
}

fn kernel_parameter(files: FileView, process: &Process) -> Option<Refusal> {
    let setting = process.operands().find(|word| word.text.contains('='))?;
    // Some releases of procps only print a warning.
    let is_procps = files
        .find_program(process.name(), &process.moment.search)
        .present()
        .is_some_and(|file| {
            file.file.is_present()
                && !file.path.ends_with("busybox")
                && files.locate("/bin/busybox").file.is_absent()
        });
    is_closed_kernel_setting(files, "/proc/sys/kernel").then(|| Refusal {
        certainty: if is_procps { Certainty::Probable } else { process.moment.certainty() },
        evidence: format!(
            "/proc/sys is read-only in a container that is not privileged, so sysctl cannot set {}.",
            setting.text
        ),
        fix: "use securityContext.sysctls on the Pod, or set privileged: true on this container.".to_owned(),
    })
}

/// What the main program needs in order to serve.
pub fn of_server(files: FileView) -> Option<Refusal> {
    let main = files.container.run.main()?;
    let user = main.moment.user.as_deref()?;
    (user.uid == 0)
        .then(|| started_as_root(files, main, user))
        .flatten()
        .or_else(|| low_port(files, main, user))
}

fn started_as_root(files: FileView, main: &Process, root: &User) -> Option<Refusal> {
    let (usage, probable) = (&files.container.usage, |evidence, fix: &str| {
        Some(Refusal {
            certainty: Certainty::Probable,
            evidence,
            fix: fix.to_owned(),
        })
    });
    let refuses_root = usage
        .server
        .as_ref()
        .is_some_and(|program| program.refuses_root);
    if refuses_root && usage.changes_user == Some(false) && main.moment.is_reached {
        let evidence = "It refuses to run as root, and it is started as user 0.".to_owned();
        return probable(
            evidence,
            "set runAsUser to the user that the image has for it.",
        );
    }
    let new_user = usage
        .new_user
        .as_ref()
        .and_then(|word| Some((word, word.known()?.split_whitespace().next()?)));
    let new_user = new_user.filter(|(_, name)| !matches!(*name, "root" | "0"));
    if let Some((word, name)) = new_user.filter(|(_, name)| lacks_account(files, main, name)) {
        let evidence = format!(
            "It is told to change to user {name}, and the image's /etc/passwd has no such user.{}",
            word.whereabouts()
        );
        return probable(evidence, "name a user that the image has.");
    }
    let needed = usage
        .server
        .iter()
        .flat_map(|program| &program.needs_as_root)
        .map(String::as_str);
    let needed: BTreeSet<_> = needed
        .chain(new_user.iter().flat_map(|_| ["SETGID", "SETUID"]))
        .collect();
    let lacking: Vec<_> = needed
        .into_iter()
        .filter(|name| root.lacks(name, &files.spec.security_context))
        .collect();
    let evidence = format!(
        "Started as root, it needs capabilities that the container has dropped: {}.",
        list(&lacking)
    );
    probable(evidence, "add them, or run it as another user.").filter(|_| !lacking.is_empty())
}

fn lacks_account(files: FileView, main: &Process, name: &str) -> bool {
    let accounts = files.locate("/etc/passwd");
    let is_changed = main.moment.is_after_unknown
        || files
            .container
            .run
            .has_made(&accounts.path, main.moment.changes);
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && files
            .entry(&accounts)
            .is_some_and(|entry| entry.kind == EntryKind::Text)
        && (files.is_immutable(&accounts) || !is_changed)
        && User::named(name, files.layers()).is_none()
}

fn low_port(files: FileView, main: &Process, user: &User) -> Option<Refusal> {
    let (container, pod) = (files.container, files.scope.pod);
    user.lacks("NET_BIND_SERVICE", &files.spec.security_context)
        .then_some(())?;
    let listeners: Vec<_> = container
        .usage
        .listeners
        .iter()
        .filter(|listener| listener.source != Source::Layout)
        .collect();
    let set = listeners.iter().find(|listener| listener.port < 1024);
    // With no other container to answer it, a probe tells the port.
    let probed = || {
        let is_alone = files
            .scope
            .containers
            .iter()
            .all(|other| other.is(container) || other.kind == ContainerKind::Init);
        let endpoints = files
            .spec
            .handlers()
            .filter_map(|(_, handler)| Some(handler.endpoint()?.1));
        let mut ports = endpoints
            .filter(|endpoint| endpoint.host.is_empty())
            .filter_map(|endpoint| files.spec.port_number(endpoint));
        ports
            .find(|port| *port < 1024)
            .filter(|_| is_alone && listeners.is_empty())
    };
    let cause = match set {
        Some(Listener { cause, port, .. }) => format!("{cause} makes it listen on port {port}"),
        None => format!("A probe expects it to listen on port {}", probed()?),
    };
    let attributes = files
        .find_program(main.name(), &main.moment.search)
        .present()
        .and_then(|file| files.attributes(&file));
    let is_opened = pod
        .security_context
        .sysctls
        .iter()
        .any(|sysctl| sysctl.name.ends_with("ip_unprivileged_port_start"));
    let is_closed_on_nodes = || {
        let is_old = |node: &Node| {
            // k3s opens them itself.
            (node.runtime.starts_with("containerd://1.") && !node.runtime.contains("-k3s"))
                || node.runtime.starts_with("cri-o")
        };
        files.cluster.any(is_old).is_present()
            && files.cluster.any(|node: &Node| !is_old(node)).is_absent()
    };
    // The file's own capability, or its set-user-ID bit, may give it the right.
    let is_plain = attributes.map_or(user.uid == 0, |attributes| {
        attributes.capabilities == 0 && attributes.mode & 0o4000 == 0
    });
    (!is_opened && is_plain).then(|| Refusal {
        certainty: if pod.host_network || is_closed_on_nodes() { Certainty::Probable } else { Certainty::Faint },
        evidence: format!("{cause}, and user {} may not use ports below 1024.", user.uid),
        fix: "listen on a higher port, or set the Pod's sysctl net.ipv4.ip_unprivileged_port_start to 0.".to_owned(),
    })
}
