//! Which requests the API server sends to each webhook. The chart says the same, and a test compares the two.

use crate::cluster::index::SecretAccess;
use crate::cluster::questions::{QUESTION_LABEL, QUESTIONS_ENTRY};
use serde_json::{Value, json};

use crate::engine::request::{CONTROLLER_MANAGER, NODE_USERS, POD_CONTROLLERS, SYSTEM_ACCOUNTS};
use crate::policy::Policy;

pub struct Coverage {
    pub name: &'static str,
    pub path: &'static str,
    pub rules: Vec<Value>,
    /// What would pass anyway, and can be told from the request alone, is not sent.
    pub match_conditions: Vec<Value>,
    pub object_selector: Value,
}

const WRITES: [&str; 2] = ["CREATE", "UPDATE"];

fn rule(group: &str, version: &str, operations: &[&str], resources: &[&str]) -> Value {
    json!({"apiGroups": [group], "apiVersions": [version], "operations": operations, "resources": resources, "scope": "*"})
}

fn condition(name: &str, expression: impl Into<String>) -> Value {
    json!({"name": name, "expression": expression.into()})
}

/// For every kind that asks for Pods, but not for Pods.
fn workload_rules(policy: &Policy) -> Vec<Value> {
    let apps = "deployments deployments/scale statefulsets statefulsets/scale replicasets replicasets/scale daemonsets";
    let built_in = [
        rule(
            "",
            "v1",
            &WRITES,
            &["replicationcontrollers", "replicationcontrollers/scale"],
        ),
        rule("apps", "v1", &WRITES, &Vec::from_iter(apps.split(' '))),
        rule("batch", "v1", &WRITES, &["jobs", "cronjobs"]),
        rule("autoscaling", "v2", &WRITES, &["horizontalpodautoscalers"]),
    ];
    let custom = policy.settings.workloads.iter().map(|entry| {
        rule(
            &entry.group,
            &entry.version,
            &WRITES,
            &[&entry.resource, &format!("{}/scale", entry.resource)],
        )
    });
    built_in.into_iter().chain(custom).collect()
}

/// One condition, since the API server evaluates all that there are, but ends an expression as soon as it is decided.
fn workload_conditions(first: &[String]) -> Vec<Value> {
    let of_all = [
        format!("!request.userInfo.username.startsWith('{NODE_USERS}')"),
        format!("request.userInfo.username != '{SYSTEM_ACCOUNTS}deployment-controller'"),
        "!has(object.metadata.deletionTimestamp)".to_owned(),
    ];
    vec![condition(
        "may-be-refused-or-patched",
        [first, &of_all].concat().join(" && "),
    )]
}

impl Coverage {
    /// New Pods and the canary's kind, and workloads only if a rule is set to patch them.
    pub fn of_mutation(policy: &Policy) -> Self {
        let pods = vec![rule("", "v1", &["CREATE"], &["pods"])];
        let (others, match_conditions) = match policy.patches_workloads() {
            true => (workload_rules(policy), workload_conditions(&[])),
            // For any match condition the API server converts the whole Pod, which takes about as long as calling us.
            false => (
                vec![rule(
                    "autoscaling",
                    "v2",
                    &["CREATE"],
                    &["horizontalpodautoscalers"],
                )],
                Vec::new(),
            ),
        };
        let rules = [pods, others].concat();
        Self {
            name: "mutate.seaworthy.dev",
            path: "mutate",
            rules,
            match_conditions,
            object_selector: json!({}),
        }
    }

    /// The dry runs by which the command line asks the server a question.
    pub fn of_questions() -> Self {
        Self {
            name: QUESTIONS_ENTRY,
            path: "answer",
            rules: vec![rule(
                "autoscaling",
                "v2",
                &["CREATE"],
                &["horizontalpodautoscalers"],
            )],
            match_conditions: Vec::new(),
            object_selector: json!({"matchExpressions": [{"key": QUESTION_LABEL, "operator": "Exists"}]}),
        }
    }

    /// Policy objects, and Namespaces with a label or an annotation that is meant for us.
    pub fn of_settings() -> Self {
        let has_ours = |field| {
            format!(
                "has(object.metadata.{field}) && object.metadata.{field}.exists(key, key.startsWith('seaw'))"
            )
        };
        let expression = format!(
            "request.resource.resource == 'policies' || {} || {}",
            has_ours("labels"),
            has_ours("annotations")
        );
        Self {
            name: "settings.seaworthy.dev",
            path: "validate",
            rules: vec![
                rule("seaworthy.dev", "v1alpha1", &WRITES, &["policies"]),
                rule("", "v1", &WRITES, &["namespaces"]),
            ],
            match_conditions: vec![condition("has-a-setting", expression)],
            object_selector: json!({}),
        }
    }

    /// Leader election changes only annotations, and Helm labels its release Secrets.
    pub fn of_edits(secrets: &SecretAccess) -> Self {
        // A review holds the whole Secret, so we ask for none that we may not read.
        let where_listed = match secrets {
            SecretAccess::In(names) => Some(condition(
                "may-be-read",
                format!(
                    "request.resource.resource != 'secrets' || request.namespace in {}",
                    json!(names)
                ),
            )),
            _ => None,
        };
        let resources = if *secrets != SecretAccess::None {
            &["configmaps", "secrets"][..]
        } else {
            &["configmaps"]
        };
        let changes = |field| {
            format!(
                "has(object.{field}) != has(oldObject.{field}) || has(object.{field}) && object.{field} != oldObject.{field}"
            )
        };
        let changed = ["data", "binaryData", "imagePullSecrets"]
            .map(changes)
            .join(" || ");
        let users = format!(
            "['{CONTROLLER_MANAGER}', '{SYSTEM_ACCOUNTS}namespace-controller', '{SYSTEM_ACCOUNTS}generic-garbage-collector']"
        );
        Self {
            name: "edits.seaworthy.dev",
            path: "validate",
            rules: vec![
                rule("", "v1", &["UPDATE", "DELETE"], resources),
                rule("", "v1", &["UPDATE"], &["serviceaccounts"]),
            ],
            match_conditions: [
                condition(
                    "not-a-clean-up",
                    format!("!(request.userInfo.username in {users})"),
                ),
                condition(
                    "changes-what-pods-read",
                    format!("request.operation == 'DELETE' || {changed}"),
                ),
            ]
            .into_iter()
            .chain(where_listed)
            .collect(),
            object_selector: json!({"matchExpressions": [{"key": "owner", "operator": "NotIn", "values": ["helm"]}]}),
        }
    }

    /// A built-in controller's Pod is left out: the mutating webhook patches it and counts it in one call.
    pub fn of_validation(policy: &Policy) -> Self {
        let controllers = POD_CONTROLLERS
            .map(|name| format!("'{SYSTEM_ACCOUNTS}{name}'"))
            .join(", ");
        let is_persons =
            format!("!(request.userInfo.username in ['{CONTROLLER_MANAGER}', {controllers}])");
        let changes_spec = "(request.operation == 'CREATE' || object.spec != oldObject.spec)";
        let of_pods = [format!(
            "(request.resource.resource != 'pods' || {is_persons} && {changes_spec})"
        )];
        Self {
            name: "validate.seaworthy.dev",
            path: "validate",
            rules: [
                vec![rule("", "v1", &WRITES, &["pods"])],
                workload_rules(policy),
            ]
            .concat(),
            match_conditions: workload_conditions(&of_pods),
            object_selector: json!({}),
        }
    }
}
