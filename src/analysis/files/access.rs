//! Whether a user may read, run or write a path.

use super::view::{FileSystem, Located, Provider};
use crate::analysis::user::User;
use crate::evidence::layer::Attributes;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::Part;
use crate::paths;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Permission {
    Read = 4,
    Write = 2,
    /// For a directory, to enter it.
    Execute = 1,
}

/// The file or directory whose mode shuts a user out.
#[derive(Debug)]
pub struct Obstacle {
    pub path: String,
    pub attributes: Attributes,
    pub permission: Permission,
    /// The ConfigMap, Secret or projected volume that gives it that mode.
    pub volume: Option<String>,
}

impl FileSystem<'_> {
    pub fn attributes(&self, located: &Located) -> Option<Attributes> {
        match &located.provider {
            Provider::Mount {
                inner,
                listing: Some(listing),
                mount,
            } => {
                let file = listing.files.get(inner);
                // The kubelet may give a token to the Pod's user.
                let is_generated = |part: &Part| part.object.is_none();
                let mode = match file {
                    Some(file) if is_generated(mount.volume?.parts().get(file.part)?) => {
                        return None;
                    }
                    Some(file) => file.mode,
                    None if mount
                        .volume?
                        .parts()
                        .iter()
                        .any(|part| is_generated(part) && part.items.is_empty()) =>
                    {
                        return None;
                    }
                    None if listing.open_ended
                        && !inner.is_empty()
                        && !listing.has_directory(inner) =>
                    {
                        listing.default_mode
                    }
                    None => return None,
                };
                let group = self.workload.pod_spec().security_context.fs_group;
                let mode = u16::try_from(mode | if group.is_some() { 0o440 } else { 0 }).ok()?;
                let uid = file
                    .and_then(|file| file.user)
                    .or(mount.volume?.default_user)
                    .unwrap_or(0)
                    .try_into()
                    .ok()?;
                Some(Attributes {
                    mode,
                    uid,
                    gid: group.unwrap_or(0).try_into().ok()?,
                    capabilities: 0,
                })
            }
            // The runtime makes the directories above a mount point.
            Provider::Image
                if located.file.is_present() && self.in_image_at(&located.path).is_absent() =>
            {
                Some(Attributes {
                    mode: 0o755,
                    ..Attributes::default()
                })
            }
            _ => self.entry(located)?.attributes,
        }
    }

    /// To write a path that is not there, a user must be able to write the nearest directory that is.
    pub fn obstacle(&self, path: &str, user: &User, permission: Permission) -> Option<Obstacle> {
        let overrides = |capability| !user.lacks(capability, &self.spec.security_context);
        if overrides("DAC_OVERRIDE")
            || (permission != Permission::Write && overrides("DAC_READ_SEARCH"))
        {
            return None;
        }
        let target = self.locate(path);
        let check = |located: &Located, permission: Permission| {
            let attributes = self
                .attributes(located)
                .filter(|attributes| !allows(attributes, user, permission))?;
            let volume = if let Provider::Mount { mount, .. } = &located.provider {
                Some(mount.spec.name.clone())
            } else {
                None
            };
            Some(Obstacle {
                path: located.path.clone(),
                attributes,
                permission,
                volume,
            })
        };
        let above: Vec<_> = paths::ancestors(&target.path)
            .map(|directory| self.locate(directory))
            .collect();
        let closed = above
            .iter()
            .rev()
            .filter(|directory| directory.file.is_present())
            .find_map(|directory| check(directory, Permission::Execute));
        closed.or_else(|| match (&target.file, permission) {
            (Lookup::Absent, Permission::Write) => check(
                above.iter().find(|directory| !directory.file.is_absent())?,
                permission,
            ),
            (Lookup::Absent, _) => None,
            _ => check(&target, permission),
        })
    }
}

fn allows(attributes: &Attributes, user: &User, permission: Permission) -> bool {
    let has = |shift: u16| attributes.mode >> shift & permission as u16 != 0;
    match &user.groups {
        _ if attributes.uid == user.uid => has(6),
        // Some runtimes add groups that others do not.
        Some(groups) if !groups.contains(&attributes.gid) => has(0),
        _ => has(3) || has(0),
    }
}
