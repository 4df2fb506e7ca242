//! What the API server demands of the fields of one type, wherever that is used.

use std::sync::LazyLock;

use regex::Regex;

use super::place::{Place, Refusals};
use crate::k8s::quantity::scaled;
use crate::text::{distance, list};

/// Each of these tables starts with a type of the schema.
#[rustfmt::skip]
const REQUIRED: &[(&str, &[&str])] = &[
    ("ConfigMapEnvSource", &["name"]), ("ConfigMapKeySelector", &["name", "key"]), ("ConfigMapVolumeSource", &["name"]),
    ("Container", &["name", "image"]), ("ContainerPort", &["containerPort"]), ("CronJobSpec", &["schedule"]),
    ("CrossVersionObjectReference", &["kind", "name"]), ("EnvVar", &["name"]), ("GRPCAction", &["port"]),
    ("HTTPGetAction", &["port"]), ("HorizontalPodAutoscalerSpec", &["scaleTargetRef", "maxReplicas"]),
    ("HostPathVolumeSource", &["path"]), ("KeyToPath", &["key", "path"]), ("LabelSelectorRequirement", &["key", "operator"]),
    ("MetricSpec", &["type"]), ("MetricTarget", &["type"]), ("NodeSelectorRequirement", &["key", "operator"]),
    ("ObjectFieldSelector", &["fieldPath"]), ("PersistentVolumeClaimVolumeSource", &["claimName"]),
    ("PodAffinityTerm", &["topologyKey"]), ("SeccompProfile", &["type"]), ("SecretEnvSource", &["name"]),
    ("SecretKeySelector", &["name", "key"]), ("SecretVolumeSource", &["secretName"]), ("TCPSocketAction", &["port"]),
    ("TopologySpreadConstraint", &["maxSkew", "topologyKey", "whenUnsatisfiable"]), ("Volume", &["name"]),
    ("VolumeMount", &["name", "mountPath"]), ("WeightedPodAffinityTerm", &["weight", "podAffinityTerm"]),
];

#[rustfmt::skip]
const EXACTLY_ONE: &[(&str, &[&str])] = &[
    ("EnvFromSource", &["configMapRef", "secretRef"]),
    ("EnvVarSource", &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]),
    ("LifecycleHandler", &["exec", "httpGet", "tcpSocket", "sleep"]),
    ("Probe", &["exec", "httpGet", "tcpSocket", "grpc"]),
];

#[rustfmt::skip]
const CHOICES: &[(&str, &str, &[&str])] = &[
    ("Container", "imagePullPolicy", &["Always", "IfNotPresent", "Never"]),
    ("Container", "terminationMessagePolicy", &["File", "FallbackToLogsOnError"]),
    ("ContainerPort", "protocol", &["TCP", "UDP", "SCTP"]),
    ("CronJobSpec", "concurrencyPolicy", &["Allow", "Forbid", "Replace"]),
    ("DaemonSetUpdateStrategy", "type", &["RollingUpdate", "OnDelete"]),
    ("DeploymentStrategy", "type", &["RollingUpdate", "Recreate"]),
    ("HTTPGetAction", "scheme", &["HTTP", "HTTPS"]),
    ("HostPathVolumeSource", "type", &["Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"]),
    ("LabelSelectorRequirement", "operator", &["In", "NotIn", "Exists", "DoesNotExist"]),
    ("MetricTarget", "type", &["Utilization", "Value", "AverageValue"]),
    ("NodeSelectorRequirement", "operator", &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
    ("PodSpec", "dnsPolicy", &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]),
    ("PodSpec", "restartPolicy", &["Always", "OnFailure", "Never"]),
    ("SeccompProfile", "type", &["RuntimeDefault", "Localhost", "Unconfined"]),
    ("StatefulSetSpec", "podManagementPolicy", &["OrderedReady", "Parallel"]),
    ("StatefulSetUpdateStrategy", "type", &["RollingUpdate", "OnDelete", "Recreate"]),
    ("Toleration", "effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    ("Toleration", "operator", &["Equal", "Exists", "Gt", "Lt"]),
    ("TopologySpreadConstraint", "whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"]),
    ("VolumeMount", "mountPropagation", &["None", "HostToContainer", "Bidirectional"]),
];

const MOST: i64 = i32::MAX as i64;

#[rustfmt::skip]
const RANGES: &[(&str, &[&str], i64, i64)] = &[
    ("ConfigMapVolumeSource", &["defaultMode"], 0, 0o777), ("KeyToPath", &["mode"], 0, 0o777),
    ("ProjectedVolumeSource", &["defaultMode"], 0, 0o777), ("SecretVolumeSource", &["defaultMode"], 0, 0o777),
    ("ContainerPort", &["containerPort"], 1, 65535), ("ContainerPort", &["hostPort"], 0, 65535),
    ("GRPCAction", &["port"], 1, 65535), ("HTTPGetAction", &["port"], 1, 65535), ("TCPSocketAction", &["port"], 1, 65535),
    ("DeploymentSpec", &["replicas", "minReadySeconds", "revisionHistoryLimit"], 0, MOST),
    ("StatefulSetSpec", &["replicas", "minReadySeconds"], 0, MOST), ("ReplicaSetSpec", &["replicas"], 0, MOST),
    ("JobSpec", &["parallelism", "completions", "backoffLimit", "ttlSecondsAfterFinished"], 0, MOST),
    ("CronJobSpec", &["successfulJobsHistoryLimit", "failedJobsHistoryLimit"], 0, MOST),
    ("HorizontalPodAutoscalerSpec", &["maxReplicas"], 1, MOST),
    ("PodSecurityContext", &["runAsUser", "runAsGroup", "fsGroup"], 0, MOST), ("SecurityContext", &["runAsUser", "runAsGroup"], 0, MOST),
    ("Probe", &["initialDelaySeconds", "periodSeconds", "timeoutSeconds", "failureThreshold", "successThreshold"], 0, MOST),
    ("PreferredSchedulingTerm", &["weight"], 1, 100), ("WeightedPodAffinityTerm", &["weight"], 1, 100),
    ("TopologySpreadConstraint", &["maxSkew"], 1, MOST),
];

#[rustfmt::skip]
const NAMES: &[(&str, &str, Syntax)] = &[
    ("Container", "name", Syntax::Label), ("Volume", "name", Syntax::Label), ("PodSpec", "hostname", Syntax::Label),
    ("ConfigMapKeySelector", "name", Syntax::Subdomain), ("SecretKeySelector", "name", Syntax::Subdomain),
    ("PodSpec", "serviceAccountName", Syntax::Subdomain), ("PodSpec", "priorityClassName", Syntax::Subdomain),
    ("ContainerPort", "name", Syntax::Port), ("HTTPGetAction", "port", Syntax::Port), ("TCPSocketAction", "port", Syntax::Port),
    ("ConfigMapKeySelector", "key", Syntax::Key), ("SecretKeySelector", "key", Syntax::Key),
];

#[derive(Clone, Copy)]
pub enum Syntax {
    Label,
    Subdomain,
    Port,
    Key,
    LabelKey,
    LabelValue,
}

impl Syntax {
    fn allows(self, name: &str) -> bool {
        static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            let (label, value) = (
                "[a-z0-9]([-a-z0-9]*[a-z0-9])?",
                "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?",
            );
            [
                label,
                &format!(r"{label}(\.{label})*"),
                value,
                "[-._a-zA-Z0-9]+",
            ]
            .map(|pattern| Regex::new(&format!("^{pattern}$")).expect("the pattern is fixed"))
        });
        let [label, subdomain, value, key] = &*PATTERNS;
        match self {
            Self::Label => name.len() <= 63 && label.is_match(name),
            Self::Subdomain => name.len() <= 253 && subdomain.is_match(name),
            Self::Port => {
                name.len() <= 15
                    && label.is_match(name)
                    && name.contains(char::is_alphabetic)
                    && !name.contains("--")
            }
            Self::Key => name.len() <= 253 && key.is_match(name),
            Self::LabelValue => name.len() <= 63 && value.is_match(name),
            Self::LabelKey => match name.split_once('/') {
                Some((prefix, name)) => {
                    Self::Subdomain.allows(prefix) && Self::LabelValue.allows(name)
                }
                None => Self::LabelValue.allows(name),
            },
        }
    }

    fn fix(self) -> &'static str {
        match self {
            Self::Label => {
                "use up to 63 lower-case letters, digits and dashes, with no dash at either end."
            }
            Self::Subdomain => {
                "use lower-case letters, digits, dashes and dots, with a letter or digit at each end."
            }
            Self::Port => {
                "write a number with no quotes, or a name of up to 15 lower-case letters, digits and dashes."
            }
            Self::Key => "use letters, digits, dashes, underscores and dots.",
            Self::LabelValue => {
                "use up to 63 letters, digits, dashes, underscores and dots, with a letter or digit at each end."
            }
            Self::LabelKey => {
                "use up to 63 letters, digits, dashes, underscores and dots, after an optional domain and a slash."
            }
        }
    }

    /// An empty name passes, since it is either optional or reported as missing.
    pub fn check(self, name: &str, place: &Place, refusals: &mut Refusals) {
        let may_be_a_number = refusals.scope.fidelity.is_rewritten && name.parse::<i64>().is_ok();
        if !name.is_empty() && !self.allows(name) && !may_be_a_number {
            refusals.add_if(
                true,
                place,
                name,
                "Kubernetes does not allow this name or value here.",
                self.fix(),
            );
        }
    }
}

pub fn check_labels(labels: &Place, refusals: &mut Refusals) {
    for (key, value) in labels.entries() {
        Syntax::LabelKey.check(key, &value, refusals);
        Syntax::LabelValue.check(value.text(), &value, refusals);
    }
}

pub fn check(name: &str, place: &Place, refusals: &mut Refusals) {
    for field in REQUIRED
        .iter()
        .filter(|row| row.0 == name)
        .flat_map(|row| row.1)
    {
        refusals.require(&place.at(field));
    }
    for (_, fields) in EXACTLY_ONE.iter().filter(|row| row.0 == name) {
        if fields
            .iter()
            .filter(|field| place.at(field).is_set())
            .count()
            != 1
        {
            refusals.add(
                place,
                &format!("It must have exactly one of: {}.", list(*fields)),
                "give it one of those, or remove it.",
            );
        }
    }
    for (_, field, choices) in CHOICES.iter().filter(|row| row.0 == name) {
        check_choice(&place.at(field), choices, refusals);
    }
    for (_, fields, least, most) in RANGES.iter().filter(|row| row.0 == name) {
        for field in fields.iter().map(|field| place.at(field)).filter(|field| {
            field
                .number()
                .is_some_and(|number| number < *least || number > *most)
        }) {
            let hint = if *most == 0o777 {
                " An octal mode needs a leading zero in YAML, as in 0644."
            } else {
                ""
            };
            refusals.add(
                &field,
                "This number is out of range.",
                &format!("use one from {least} to {most}.{hint}"),
            );
        }
    }
    for (_, field, syntax) in NAMES.iter().filter(|row| row.0 == name) {
        syntax.check(place.at(field).text(), &place.at(field), refusals);
    }
    check_relations(name, place, refusals);
}

fn check_choice(field: &Place, choices: &[&str], refusals: &mut Refusals) {
    let written = field.text();
    if !written.is_empty() && !choices.contains(&written) {
        // A later release may add a choice, but not one that is so like an old one.
        let is_slip = choices.iter().any(|choice| {
            distance(&choice.to_lowercase(), &written.to_lowercase())
                <= usize::from(choice.len() > 4)
        });
        let is_no_choice = written.starts_with(char::is_lowercase);
        refusals.add_if(
            is_slip || is_no_choice,
            field,
            written,
            "Kubernetes 1.37 has no such value.",
            &format!("write one of: {}.", list(choices)),
        );
    }
}

/// Between the fields of one type.
fn check_relations(name: &str, place: &Place, refusals: &mut Refusals) {
    let both = |one: &str, other: &str| place.at(one).is_set() && place.at(other).is_set();
    let is = |field: &str, value: &str| place.at(field).text() == value;
    match name {
        "EnvVar" if both("value", "valueFrom") => refusals.add(
            &place.at("name"),
            "It has both value and valueFrom.",
            "remove one of them.",
        ),
        "ExecAction" if place.at("command").items().is_empty() => {
            refusals.add(&place.at("command"), "It has no command.", "give it one.")
        }
        "Volume"
            if place
                .entries()
                .iter()
                .filter(|(key, source)| *key != "name" && source.is_set())
                .count()
                > 1 =>
        {
            refusals.add(
                place,
                "A volume has only one source.",
                "keep one. A patch that changes the source must set the old one to null.",
            );
        }
        "VolumeMount" if both("subPath", "subPathExpr") => refusals.add(
            place,
            "It has both subPath and subPathExpr.",
            "remove one of them.",
        ),
        "VolumeMount" => check_relative(&place.at("subPath"), refusals),
        "KeyToPath" => check_relative(&place.at("path"), refusals),
        "SecurityContext"
            if place.at("privileged").value() == true
                && place.at("allowPrivilegeEscalation").value() == false =>
        {
            refusals.add(
                &place.at("allowPrivilegeEscalation"),
                "A privileged container cannot forbid that.",
                "remove one of the two settings.",
            );
        }
        "Toleration" if is("operator", "Exists") && place.at("value").is_set() => refusals.add(
            &place.at("value"),
            "Exists takes no value.",
            "remove it, or use Equal.",
        ),
        "Toleration" if !is("operator", "Exists") && !place.at("key").is_set() => refusals.add(
            &place.at("key"),
            "Only Exists may have no key.",
            "give a key, or use operator: Exists.",
        ),
        "LabelSelectorRequirement" | "NodeSelectorRequirement" => {
            let (values, takes_values) = (
                place.at("values"),
                is("operator", "In") || is("operator", "NotIn"),
            );
            let takes_none = is("operator", "Exists") || is("operator", "DoesNotExist");
            if (takes_values && values.items().is_empty())
                || (takes_none && !values.items().is_empty())
            {
                refusals.add(
                    &values,
                    "In and NotIn need values, and Exists and DoesNotExist take none.",
                    "change the values or the operator.",
                );
            }
        }
        "PodSpec" => check_labels(&place.at("nodeSelector"), refusals),
        "ResourceRequirements" => check_resources(place, refusals),
        "DeploymentStrategy" if is("type", "Recreate") && place.at("rollingUpdate").is_set() => {
            refusals.add(
                &place.at("rollingUpdate"),
                "The strategy is Recreate.",
                "remove rollingUpdate, or set it to null in a patch.",
            );
        }
        "RollingUpdateDeployment"
            if ["maxSurge", "maxUnavailable"]
                .iter()
                .all(|field| place.at(field).value() == 0 || is(field, "0%")) =>
        {
            refusals.add(
                place,
                "With both at 0, no Pod could ever be replaced.",
                "raise one of them.",
            );
        }
        "HorizontalPodAutoscalerSpec"
            if place.at("maxReplicas").is_set()
                && place.at("minReplicas").number() > place.at("maxReplicas").number() =>
        {
            refusals.add(
                &place.at("minReplicas"),
                "It is above maxReplicas.",
                "lower it, or raise maxReplicas.",
            );
        }
        _ => {}
    }
}

fn check_relative(path: &Place, refusals: &mut Refusals) {
    if path.text().starts_with('/') || path.text().split('/').any(|part| part == "..") {
        refusals.add(
            path,
            "This path must be inside the volume.",
            "write it with no leading slash and no `..`.",
        );
    }
}

fn check_resources(place: &Place, refusals: &mut Refusals) {
    let amount = |place: &Place| scaled(&place.shown(), 3);
    for (name, written) in [place.at("requests").entries(), place.at("limits").entries()].concat() {
        let is_standard = ["cpu", "memory", "ephemeral-storage"].contains(&name)
            || name.starts_with("hugepages-");
        if !is_standard && !name.contains('/') {
            refusals.add_if(
                true,
                &written,
                name,
                "A container has no such resource.",
                "use cpu, memory, ephemeral-storage, or a full name such as nvidia.com/gpu.",
            );
        } else if amount(&written).is_some_and(i128::is_negative) {
            refusals.add(
                &written,
                "An amount cannot be negative.",
                "remove the sign.",
            );
        }
    }
    for (name, request) in place.at("requests").entries() {
        let limit = place.at("limits").at(name);
        if amount(&limit).is_some() && amount(&request) > amount(&limit) {
            refusals.add(
                &request,
                &format!("The request is above its limit, {}.", limit.shown()),
                "lower the request, or raise the limit.",
            );
        }
    }
}
