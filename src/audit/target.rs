//! One workload to audit, named as kubectl names it.

use std::str::FromStr;

use crate::evidence::inventory::{Inventory, ListedWorkload};

const SHORT_NAMES: [(&str, &str); 8] = [
    ("deploy", "deployment"),
    ("sts", "statefulset"),
    ("ds", "daemonset"),
    ("rs", "replicaset"),
    ("rc", "replicationcontroller"),
    ("cj", "cronjob"),
    ("po", "pod"),
    ("hpa", "horizontalpodautoscaler"),
];

#[derive(Clone, Debug)]
pub struct Target {
    /// In lower case, and perhaps in the plural.
    pub kind: String,
    pub name: String,
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, name) = text
            .split_once('/')
            .filter(|(_, name)| !name.is_empty())
            .ok_or("write it as KIND/NAME, such as deploy/web")?;
        let kind = kind.split('.').next().unwrap_or(kind).to_lowercase();
        let kind = SHORT_NAMES
            .iter()
            .find(|(short, _)| *short == kind)
            .map_or(kind, |(_, long)| long.to_string());
        Ok(Self {
            kind,
            name: name.to_owned(),
        })
    }
}

impl Target {
    fn is(&self, kind: &str, name: &str) -> bool {
        self.name == name
            && [&self.kind[..], self.kind.trim_end_matches('s')]
                .iter()
                .any(|own| own.eq_ignore_ascii_case(kind))
    }

    /// A pod, or the Job or ReplicaSet that owns one, stands for the workload that it is derived from.
    pub fn selects(&self, listed: &ListedWorkload, inventory: &Inventory) -> bool {
        self.is(&listed.workload.kind, listed.workload.name())
            || inventory.pods_of(listed).any(|pod| {
                self.is("Pod", &pod.metadata.name)
                    || pod
                        .metadata
                        .controller()
                        .is_some_and(|owner| self.is(&owner.kind, &owner.name))
            })
    }
}
