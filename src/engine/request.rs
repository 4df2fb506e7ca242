//! The one value that says who asks for a verdict, on what, and why.

use crate::analysis::fidelity::Fidelity;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use crate::analysis::settings::Settings;
use crate::evidence::pod_counts::PodCounts;
use crate::evidence::rehearsal::Rehearsal;
use crate::k8s::kind::CustomWorkload;
use crate::k8s::metadata::FieldManager;
use crate::k8s::workload::Workload;
use crate::policy::Policy;

pub const NODE_USERS: &str = "system:node:";
/// The user of every built-in controller, where they have no ServiceAccounts of their own.
pub const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";
pub const SYSTEM_ACCOUNTS: &str = "system:serviceaccount:kube-system:";
/// The ServiceAccounts of the built-in controllers that create Pods.
pub const POD_CONTROLLERS: [&str; 5] = [
    "replicaset-controller",
    "replication-controller",
    "statefulset-controller",
    "daemon-set-controller",
    "job-controller",
];

/// Why a verdict is wanted. The choice of rules, of live reads and of time-outs follows from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// The mutating webhook. Only the rules that may patch the object run.
    Mutate,
    Validate,
    /// A second look at an admitted workload, once its image has been read.
    FollowUp,
    /// A running workload, against an edit of an object that it uses.
    Edit,
    /// The server's own scans of what is running.
    BackgroundAudit,
    Audit,
    Check,
    Fix,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Person,
    /// A controller derived it from a workload that has been evaluated already.
    Controller,
    /// An operator made it for a custom resource, so nobody would read a refusal.
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rehearse {
    No,
    /// A dry run has no side effects.
    IfRemembered,
    Start,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    pub groups: Vec<String>,
    pub uid: String,
    pub extra: std::collections::BTreeMap<String, Vec<String>>,
}

impl User {
    fn is_service_account(&self) -> bool {
        self.username.starts_with("system:serviceaccount:")
    }

    /// Also if there is no user, as in an audit.
    pub fn is_machine(&self) -> bool {
        self.username.is_empty()
            || (self.username.starts_with("system:") && self.username != "system:admin")
    }

    pub fn is_built_in_controller(&self) -> bool {
        let others = [
            "deployment-controller",
            "cronjob-controller",
            "horizontal-pod-autoscaler",
            "generic-garbage-collector",
        ];
        let is_workload_controller =
            |name| POD_CONTROLLERS.contains(&name) || others.contains(&name);
        self.username == CONTROLLER_MANAGER
            || self
                .username
                .strip_prefix(SYSTEM_ACCOUNTS)
                .is_some_and(is_workload_controller)
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub purpose: Purpose,
    pub workload: Arc<Workload>,
    /// The object that an update replaces.
    pub previous: Option<Arc<Workload>>,
    pub namespace: String,
    pub user: User,
    /// The client's name for itself.
    pub field_manager: String,
    pub author: Author,
    pub dry_run: bool,
    pub clock: Clock,
    /// With these, the storm breaker asks, and only its rule runs.
    pub pod_counts: Option<PodCounts>,
    /// Its evaluation has run out of budget, so only its count can be checked.
    pub is_over_budget: bool,
    /// Text in the files that a tool will replace before it applies them, so that no finding may rest on it.
    pub unresolved: Arc<[String]>,
    pub fidelity: Fidelity,
    /// Other namespaces whose pods the user may list, of those that matter. `None` unless a person is applying it.
    pub visible_namespaces: Option<Vec<String>>,
    pub rehearse: Rehearse,
    /// Those of the workload and of the object that it replaces, once they have been fetched.
    pub rehearsals: [Option<Arc<Rehearsal>>; 2],
}

impl Author {
    /// By its owner alone, as for an object that is already in the cluster.
    pub fn by_owner(workload: &Workload, settings: &Settings) -> Self {
        let Some(owner) = workload.metadata.controller() else {
            // OLM does not mark itself as the controller.
            let is_of_olm = workload
                .metadata
                .owner_references
                .iter()
                .any(|owner| owner.kind == "ClusterServiceVersion");
            return if is_of_olm {
                Self::Operator
            } else {
                Self::Person
            };
        };
        let has_template = CustomWorkload::find(&settings.workloads, owner.group(), &owner.kind)
            .is_some_and(|entry| entry.template.is_some());
        match (owner.kind.as_str(), workload.kind.as_str()) {
            (_, "Pod") | ("Deployment", "ReplicaSet") | ("CronJob", "Job")
                if owner.is_built_in() =>
            {
                Self::Controller
            }
            _ if owner.is_built_in() => Self::Person,
            (_, kind)
                if has_template
                    && (matches!(kind, "Pod" | "ReplicaSet" | "Job")
                        || owner.group() == workload.group) =>
            {
                Self::Controller
            }
            _ => Self::Operator,
        }
    }

    /// Anyone can write an owner reference, so it makes an object derived only together with who asks.
    pub fn of_request(workload: &Workload, user: &User, settings: &Settings) -> Self {
        let is_of_control_plane = user.username.starts_with(SYSTEM_ACCOUNTS)
            || (user.username.starts_with("system:")
                && user.is_machine()
                && !user.is_service_account());
        match Self::by_owner(workload, settings) {
            _ if user.is_built_in_controller() => Self::Controller,
            Self::Controller if is_of_control_plane => Self::Controller,
            Self::Controller
                if user.is_service_account() && workload.metadata.operator().is_some() =>
            {
                Self::Controller
            }
            // A refusal of a stand-in controller's Pod would turn a drain into an outage.
            Self::Controller if user.is_service_account() && workload.is_pod() => Self::Operator,
            Self::Controller => Self::Person,
            other => other,
        }
    }
}

impl Request {
    pub fn new(
        purpose: Purpose,
        workload: impl Into<Arc<Workload>>,
        namespace: &str,
        settings: &Settings,
    ) -> Self {
        let (workload, user) = (workload.into(), User::default());
        let (author, namespace) = (Author::by_owner(&workload, settings), namespace.to_owned());
        Self {
            purpose,
            workload,
            previous: None,
            namespace,
            user,
            field_manager: String::new(),
            author,
            dry_run: false,
            clock: Clock::default(),
            pod_counts: None,
            is_over_budget: false,
            unresolved: Arc::default(),
            fidelity: Fidelity::default(),
            visible_namespaces: None,
            rehearse: Rehearse::No,
            rehearsals: Default::default(),
        }
    }

    /// Whether the object comes from the API server, which has filled in its defaults.
    pub fn is_live(&self) -> bool {
        !matches!(self.purpose, Purpose::Check | Purpose::Fix)
    }

    /// Whether the object is being created, so that nothing in the cluster is its own yet.
    pub fn is_new(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::Mutate | Purpose::Validate | Purpose::FollowUp
        ) && self.previous.is_none()
    }

    pub fn is_new_pod(&self) -> bool {
        self.workload.is_pod() && self.previous.is_none()
    }

    /// Whether it is a copy of a Pod, as `kubectl debug --copy-to` makes one in order to look into that Pod's faults.
    pub fn is_for_debugging(&self) -> bool {
        // Every other command of kubectl that creates a Pod names itself, or applies.
        let is_debugs = |entry: &FieldManager| {
            matches!(entry.manager.as_str(), "kubectl" | "kubectl-debug")
                && entry.operation == "Update"
        };
        self.is_new_pod()
            && self.is_new()
            && self.workload.metadata.managed_fields.iter().any(is_debugs)
    }

    pub fn is_by_git_ops(&self, policy: &Policy) -> bool {
        policy.is_git_ops(&self.user.username) || policy.is_git_ops(&self.field_manager)
    }

    /// Whether the client takes objects in the order of their files. Helm and GitOps tools put ConfigMaps and Secrets first.
    pub fn is_by_kubectl_apply(&self, policy: &Policy) -> bool {
        const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
        let (manager, metadata) = (self.field_manager.as_str(), &self.workload.metadata);
        if self.purpose != Purpose::Validate || self.is_by_git_ops(policy) {
            return false;
        } else if manager.starts_with("kubectl") || manager == "helm" {
            return ["kubectl", "kubectl-client-side-apply", "kubectl-replace"].contains(&manager);
        }
        // With --field-manager, it goes by any name.
        let applied_before = self
            .previous
            .as_ref()
            .and_then(|old| old.metadata.annotations.get(LAST_APPLIED));
        let is_client_side = metadata
            .annotations
            .get(LAST_APPLIED)
            .is_some_and(|text| Some(text) != applied_before);
        is_client_side
            || metadata
                .managed_fields
                .iter()
                .any(|entry| entry.manager == manager && entry.operation == "Apply")
    }

    /// Whether someone raises it from zero or resumes it. An autoscaler or a schedule that does so would read no refusal.
    pub fn is_started_by_hand(&self, policy: &Policy) -> bool {
        let is_started = self.previous.as_ref().is_some_and(|old| old.is_stopped())
            && !self.workload.is_stopped();
        is_started && self.is_written_by_hand(policy)
    }

    /// Whether a person wrote what is sent, even if a pipeline or a GitOps tool sends it.
    pub fn is_written_by_hand(&self, policy: &Policy) -> bool {
        let is_tool_of_people = self.field_manager.starts_with("kubectl")
            || self.field_manager == "helm"
            || self.is_by_git_ops(policy);
        !self.user.is_machine() || is_tool_of_people || self.purpose == Purpose::Check
    }

    pub fn only_scales_down(&self) -> bool {
        let count = |workload: &Workload| workload.count.as_ref().map(|count| count.value);
        self.previous.as_ref().is_some_and(|old| {
            count(&self.workload) < count(old)
                && old.written_template() == self.workload.written_template()
        })
    }

    /// Whether it has no Pod spec from before, or another one. Only then can an image show a new fault.
    pub fn changes_pod_spec(&self) -> bool {
        self.previous
            .as_ref()
            .is_none_or(|old| old.template.spec != self.workload.template.spec)
    }

    /// Writes that clean up, and the steady rewrites of Pods and of operators' objects.
    pub fn always_passes(&self, policy: &Policy) -> bool {
        let new = &self.workload;
        let is_unchanged =
            |old: &Workload| old.template.spec == new.template.spec && old.count == new.count;
        let is_routine =
            new.is_pod() || (self.author != Author::Person && !self.is_written_by_hand(policy));
        new.metadata.deletion_timestamp.is_some()
            || self
                .previous
                .as_ref()
                .is_some_and(|old| is_routine && is_unchanged(old))
    }
}
