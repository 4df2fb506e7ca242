//! Steps that the kernel allows only with a capability.

use super::certainty::Certainty;
use super::container::ContainerKind;
use super::files::mount::Mount;
use super::files::view::Provider;
use super::pod_files::FileView;
use super::process::Process;
use super::programs::table::Tool;
use super::user::User;
use crate::k8s::node::Node;
use crate::k8s::volume::Source;
use crate::text::list;

pub struct Refusal {
    pub certainty: Certainty,
    pub evidence: String,
    pub fix: String,
}

pub fn refusal(files: FileView, process: &Process) -> Option<Refusal> {
    match process.tool() {
        Some(Tool::ChangeOwner)
            if !process.has(|word| word == "-f" || word.starts_with("--") && word != "--recursive") =>
        {
            process.operands().skip(1).find_map(|path| change_of_owner(files, process, path.known()?))
        }
        Some(Tool::Sysctl) => kernel_parameter(files, process),
        _ => change_of_user(files, process),
    }
}

fn change_of_owner(files: FileView, process: &Process, path: &str) -> Option<Refusal> {
    let (moment, owner) = (&process.moment, process.operands().next()?.known()?.split(':').next()?);
    let located = files.locate(&moment.search.absolute(path)?);
    let mount = if let Provider::Mount { mount, .. } = located.provider { Some(mount) } else { None };
    if located.file.is_present() && mount.map_or(files.is_immutable(&located), Mount::is_read_only) {
        let evidence = format!("{path} is read-only, even for root, so chown fails.");
        return Some(Refusal {
            certainty: moment.certainty(),
            evidence,
            fix: "leave that path out, or copy its files to an emptyDir first.".to_owned(),
        });
    }
    let user = moment.user.as_deref().filter(|user| user.lacks("CHOWN", &files.spec.security_context))?;
    let (present_owner, is_sure) = match mount {
        Some(mount) if mount.path == located.path && *mount.source() != Source::HostPath => (
            0,
            files.starts_empty(mount)
                || *mount.source() == Source::EmptyDir
                    && files.container.kind == ContainerKind::Init
                    && files.scope.containers[0].is(files.container),
        ),
        Some(_) => return None,
        None => (files.attributes(&located)?.uid, !moment.is_after_unknown),
    };
    let stays = owner.is_empty() || User::named(owner, files.layers()).is_none_or(|new| new.uid == present_owner);
    (present_owner != user.uid || !stays).then(|| Refusal {
        certainty: if is_sure { moment.certainty() } else { Certainty::Probable },
        evidence: format!("User {} lacks the capability CHOWN, so chown fails on {path}.", user.uid),
        fix: "set fsGroup on the Pod and drop the chown, or run this container as user 0 with the capability CHOWN."
            .to_owned(),
    })
}

fn change_of_user(files: FileView, process: &Process) -> Option<Refusal> {
    let words: Vec<&str> = process.argv.iter().map(|word| word.text.as_str()).collect();
    let (wanted, user) = (process.program.as_ref()?.wrapped(&words)?.1?, process.moment.user.as_deref()?);
    let lacking: Vec<_> =
        ["SETUID", "SETGID"].into_iter().filter(|name| user.lacks(name, &files.spec.security_context)).collect();
    let new = User::named(wanted, files.layers()).filter(|new| new.uid != user.uid);
    (!lacking.is_empty()).then(|| Refusal {
        certainty: if new.is_some() { process.moment.certainty() } else { Certainty::Probable },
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

fn kernel_parameter(files: FileView, process: &Process) -> Option<Refusal> {
    let setting = process.operands().find(|word| word.text.contains('='))?;
    let may_be_writable = files.spec.security_context.privileged
        || files.mount_at("/proc/sys").is_some()
        || files.workload.json.contains("Unmasked");
    // Some releases of procps only print a warning.
    let is_procps = files.find_program(process.name(), &process.moment.search).present().is_some_and(|file| {
        file.file.is_present() && !file.path.ends_with("busybox") && files.locate("/bin/busybox").file.is_absent()
    });
    (!may_be_writable && files.scope.pod.runtime_class_name.is_empty()).then(|| Refusal {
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
    let (container, context) = (files.container, &files.spec.security_context);
    let main = container.run.main()?;
    let user = main.moment.user.as_deref()?;
    let (server, changes_user) =
        (container.usage.server.as_ref().filter(|_| user.uid == 0), container.usage.changes_user);
    let is_root_refused = server.is_some_and(|program| program.refuses_root) && changes_user == Some(false);
    if is_root_refused && main.moment.is_reached {
        return Some(Refusal {
            certainty: Certainty::Probable,
            evidence: "It refuses to run as root, and it is started as user 0.".to_owned(),
            fix: "set runAsUser to the user that the image has for it.".to_owned(),
        });
    }
    let to_change_user = ["SETGID", "SETUID"].into_iter().filter(|_| server.is_some() && changes_user == Some(true));
    let needed = server.into_iter().flat_map(|program| &program.needs_as_root).map(String::as_str);
    let lacking: Vec<_> = needed.chain(to_change_user).filter(|name| user.lacks(name, context)).collect();
    if !lacking.is_empty() {
        let evidence =
            format!("Started as root, it needs capabilities that the container has dropped: {}.", list(&lacking));
        return Some(Refusal {
            certainty: Certainty::Probable,
            evidence,
            fix: "add them, or run it as another user.".to_owned(),
        });
    }
    let guessed = container.guessed_listener();
    let listeners = container.usage.listeners.as_deref().unwrap_or(guessed.as_slice());
    let low =
        listeners.iter().find(|listener| listener.port < 1024).filter(|_| user.lacks("NET_BIND_SERVICE", context))?;
    let attributes =
        files.find_program(main.name(), &main.moment.search).present().and_then(|file| files.attributes(&file));
    let pod = files.scope.pod;
    let is_opened =
        pod.security_context.sysctls.iter().any(|sysctl| sysctl.name.ends_with("ip_unprivileged_port_start"));
    let is_closed_on_nodes = || {
        let is_old = |node: &Node| node.runtime.starts_with("containerd://1.") || node.runtime.starts_with("cri-o");
        files.cluster.any(is_old).is_present() && files.cluster.any(|node: &Node| !is_old(node)).is_absent()
    };
    // The file's own capability, or its set-user-ID bit, may give it the right.
    let is_plain =
        attributes.map_or(user.uid == 0, |attributes| attributes.capabilities == 0 && attributes.mode & 0o4000 == 0);
    (!is_opened && is_plain).then(|| Refusal {
        certainty: if pod.host_network || is_closed_on_nodes() { Certainty::Probable } else { Certainty::Faint },
        evidence: format!(
            "{} makes it listen on port {}, and user {} may not use ports below 1024.",
            low.cause, low.port, user.uid
        ),
        fix: "listen on a higher port, or set the Pod's sysctl net.ipv4.ip_unprivileged_port_start to 0.".to_owned(),
    })
}
