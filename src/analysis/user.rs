//! The user, groups and capabilities that a container's processes have.

use super::pod::injected::Injected;
use crate::evidence::image::Image;
use crate::evidence::layer::Layers;
use crate::evidence::lookup::Lookup;
use crate::k8s::pod::{Capabilities, Container, PodSpec, SecurityContext};

/// By their numbers.
pub const CAPABILITIES: &[&str] = &[
    "CHOWN",
    "DAC_OVERRIDE",
    "DAC_READ_SEARCH",
    "FOWNER",
    "FSETID",
    "KILL",
    "SETGID",
    "SETUID",
    "SETPCAP",
    "LINUX_IMMUTABLE",
    "NET_BIND_SERVICE",
    "NET_BROADCAST",
    "NET_ADMIN",
    "NET_RAW",
    "IPC_LOCK",
    "IPC_OWNER",
    "SYS_MODULE",
    "SYS_RAWIO",
    "SYS_CHROOT",
    "SYS_PTRACE",
    "SYS_PACCT",
    "SYS_ADMIN",
    "SYS_BOOT",
    "SYS_NICE",
    "SYS_RESOURCE",
    "SYS_TIME",
    "SYS_TTY_CONFIG",
    "MKNOD",
    "LEASE",
    "AUDIT_WRITE",
    "AUDIT_CONTROL",
    "SETFCAP",
];
const GIVEN_BY_ALL_RUNTIMES: &[&str] = &[
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "NET_BIND_SERVICE",
    "SETGID",
    "SETPCAP",
    "SETUID",
];
const GIVEN_BY_CONTAINERD: &[&str] = &["NET_RAW", "SYS_CHROOT", "AUDIT_WRITE", "MKNOD", "SETFCAP"];

#[derive(Clone, Debug, PartialEq)]
pub struct User {
    pub uid: u32,
    /// `None` unless all of them are known.
    pub groups: Option<Vec<u32>>,
}

/// Which groups a user gets from the image's /etc/passwd and /etc/group.
#[derive(Clone, Copy)]
struct Accounts {
    has_primary_group: bool,
    has_memberships: bool,
}

impl User {
    /// `None` if it is unknown, or is assigned later.
    pub fn of_container(
        pod: &PodSpec,
        spec: &Container,
        image: Option<&Image>,
        injected: &Injected,
    ) -> Option<Self> {
        let (own, shared) = (&spec.security_context, &pod.security_context);
        let layers = image.and_then(|image| image.layers.as_ref());
        let written = match (own.run_as_user.or(shared.run_as_user), &injected.user) {
            (_, Some(Lookup::Present(()))) | (None, Some(_)) => return None,
            (Some(uid), _) => uid.to_string(),
            (None, None) => Some(image?.config.user.clone())
                .filter(|name| !name.is_empty())
                .unwrap_or("0".to_owned()),
        };
        let group = own.run_as_group.or(shared.run_as_group);
        let (name, written_group) = written.split_once(':').unwrap_or((&written, ""));
        let accounts = Accounts {
            has_primary_group: group.is_none(),
            has_memberships: shared.supplemental_groups_policy != "Strict",
        };
        let mut user = Self::with_groups(
            name,
            if group.is_some() { "" } else { written_group },
            layers,
            accounts,
        )?;
        let added = [group, shared.fs_group]
            .into_iter()
            .flatten()
            .chain(shared.supplemental_groups.clone());
        if let Some(groups) = &mut user.groups {
            groups.extend(added.filter_map(|gid| u32::try_from(gid).ok()));
        }
        Some(user)
    }

    /// From `user` or `user:group`, each a name or a number. It gets every group that some runtime would give it.
    pub fn named(text: &str, layers: Option<&Layers>) -> Option<Self> {
        let (name, group) = text.split_once(':').unwrap_or((text, ""));
        Self::with_groups(
            name,
            group,
            layers,
            Accounts {
                has_primary_group: true,
                has_memberships: true,
            },
        )
    }

    fn with_groups(
        name: &str,
        group: &str,
        layers: Option<&Layers>,
        accounts: Accounts,
    ) -> Option<Self> {
        let uid = name
            .parse()
            .ok()
            .or_else(|| layers?.user_id(name))
            .or((name == "root").then_some(0))?;
        let lines = |file| match layers?.accounts(file) {
            Lookup::Present(lines) => Some(lines),
            found => found.is_absent().then(Vec::new),
        };
        let number = |fields: &[&str], index: usize| fields.get(index)?.parse::<u32>().ok();
        let groups = lines("/etc/passwd")
            .zip(lines("/etc/group"))
            .map(|(users, groups)| {
                let account = users.iter().find(|fields| number(fields, 2) == Some(uid));
                let is_member = |members: &&str| {
                    members
                        .split(',')
                        .any(|member| account.is_some_and(|account| account[0] == member))
                };
                let joined = groups.iter().filter(|fields| {
                    fields[0] == group
                        || (accounts.has_memberships && fields.get(3).is_some_and(is_member))
                });
                let primary = accounts
                    .has_primary_group
                    .then(|| account.and_then(|account| number(account, 3)).unwrap_or(0));
                joined
                    .filter_map(|fields| number(fields, 2))
                    .chain(primary)
                    .chain(group.parse())
                    .collect()
            });
        Some(Self { uid, groups })
    }

    /// Only root has any capability: those that are added do not reach another user's processes.
    pub fn lacks(&self, capability: &str, context: &SecurityContext) -> bool {
        self.uid != 0 || is_out_of_bounds(capability, context)
    }
}

/// Whether no process of the container can have the capability, under any runtime.
pub fn is_out_of_bounds(capability: &str, context: &SecurityContext) -> bool {
    let names =
        |list: &[String], wanted: &str| list.iter().any(|name| name.eq_ignore_ascii_case(wanted));
    let Capabilities { add, drop } = &context.capabilities;
    let is_added = !add.is_empty()
        && [capability, "ALL", &format!("CAP_{capability}")]
            .iter()
            .any(|name| names(add, name));
    let is_default =
        GIVEN_BY_ALL_RUNTIMES.contains(&capability) || GIVEN_BY_CONTAINERD.contains(&capability);
    !context.privileged
        && !is_added
        && (!is_default || names(drop, capability) || names(drop, "ALL"))
}
