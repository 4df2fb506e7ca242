//! One shape for every kind of object that asks for Pods.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::json::{ParseError, decode, decode_at, pointer};
use super::kind::{CustomWorkload, TargetField};
use super::metadata::{Metadata, Object, api_group};
use super::outline::{is_too_large, outline};
use super::pod::{IntOrString, PodSpec};
use super::volume::ClaimTemplate;

/// The built-in kinds that ask for Pods: group, kind and resource.
pub const BUILT_IN: [(&str, &str, &str); 9] = [
    ("", "Pod", "pods"),
    ("", "ReplicationController", "replicationcontrollers"),
    ("apps", "Deployment", "deployments"),
    ("apps", "StatefulSet", "statefulsets"),
    ("apps", "DaemonSet", "daemonsets"),
    ("apps", "ReplicaSet", "replicasets"),
    ("batch", "Job", "jobs"),
    ("batch", "CronJob", "cronjobs"),
    (
        "autoscaling",
        "HorizontalPodAutoscaler",
        "horizontalpodautoscalers",
    ),
];

#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub group: String,
    pub kind: String,
    pub metadata: Metadata,
    pub template: Template,
    /// Where the Pod spec is written, such as `spec.template.spec`.
    pub pod_field: String,
    pub count: Option<Count>,
    /// For a custom kind: its minimum, and how many Pods each replica has.
    pub min_count: Option<i64>,
    pub parallelism: Option<i64>,
    pub controls: Controls,
    /// This is the `scale` subresource of the object that `kind` names.
    pub is_scale: bool,
    /// Only its name, its owners and its count were read.
    pub is_outline: bool,
    /// The variables that its operator adds to each container.
    pub added_variables: Vec<String>,
    /// The whole object, with the fields that are not read here.
    pub json: Arc<str>,
}

/// How many pods it asks for at once.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Count {
    pub value: i64,
    pub field: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Template {
    pub metadata: Metadata,
    pub spec: PodSpec,
}

/// The fields of a controller's spec, whichever controller it is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Controls {
    replicas: Option<i64>,
    template: Option<Box<Template>>,
    job_template: Option<Box<Object<Controls>>>,
    parallelism: Option<i64>,
    max_replicas: Option<i64>,
    suspend: bool,
    paused: bool,
    pub ordinals: Ordinals,
    pub service_name: String,
    completion_mode: String,
    pub min_replicas: Option<i64>,
    pub scale_target_ref: Target,
    pub completions: Option<i64>,
    pub active_deadline_seconds: Option<i64>,
    pub progress_deadline_seconds: Option<i64>,
    pub strategy: Strategy,
    pub update_strategy: Strategy,
    pub volume_claim_templates: Vec<ClaimTemplate>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    pub r#type: String,
    pub rolling_update: RollingUpdate,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RollingUpdate {
    pub max_unavailable: Option<IntOrString>,
    pub max_surge: Option<IntOrString>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ordinals {
    pub start: i64,
}

impl Workload {
    /// Reads an object's JSON. `None` if it is of no kind that asks for Pods.
    pub fn parse(
        group: &str,
        kind: &str,
        json: &str,
        custom: &[CustomWorkload],
    ) -> Option<Result<Self, ParseError>> {
        if is_too_large(json) {
            return Self::parse_outline(group, kind, json, custom);
        }
        let parsed = match CustomWorkload::find(custom, group, kind) {
            Some(entry) => Self::custom(entry, json),
            None if !is_built_in(group, kind) => return None,
            None if kind == "Pod" => decode(json).map(Self::pod),
            None => decode(json).map(|object| Self::controller(group, kind, object)),
        };
        Some(parsed.map(|workload| Self {
            json: json.into(),
            ..workload
        }))
    }

    pub fn parse_outline(
        group: &str,
        kind: &str,
        json: &str,
        custom: &[CustomWorkload],
    ) -> Option<Result<Self, ParseError>> {
        let parsed = Self::parse(
            group,
            kind,
            &outline(json, CustomWorkload::find(custom, group, kind)),
            custom,
        )?;
        Some(parsed.map(|workload| Self {
            is_outline: true,
            ..workload
        }))
    }

    /// Reads the `scale` subresource of an object of this group and kind.
    pub fn parse_scale(group: &str, kind: &str, json: &str) -> Result<Self, ParseError> {
        Ok(Self {
            kind: kind.into(),
            is_scale: true,
            json: json.into(),
            ..Self::controller(group, "Scale", decode(json)?)
        })
    }

    /// Reads a changed copy of this object.
    pub fn reread(&self, json: &str, custom: &[CustomWorkload]) -> Option<Self> {
        if self.is_scale {
            Self::parse_scale(&self.group, &self.kind, json)
        } else {
            Self::parse(&self.group, &self.kind, json, custom)?
        }
        .ok()
    }

    fn pod(Object { metadata, spec }: Object<PodSpec>) -> Self {
        Self {
            kind: "Pod".into(),
            metadata,
            template: Template {
                spec,
                metadata: Metadata::default(),
            },
            pod_field: "spec".into(),
            ..Self::default()
        }
    }

    pub fn controller(
        group: &str,
        kind: &str,
        Object {
            metadata,
            spec: mut controls,
        }: Object<Controls>,
    ) -> Self {
        let mut pod_field = "spec.template.spec";
        if kind == "CronJob" {
            controls = Controls {
                suspend: controls.suspend,
                ..controls.job_template.unwrap_or_default().spec
            };
            pod_field = "spec.jobTemplate.spec.template.spec";
        }
        let count = match kind {
            "DaemonSet" => None,
            "Job" => Some((controls.parallelism.unwrap_or(1), "spec.parallelism")),
            "CronJob" => Some((
                controls.parallelism.unwrap_or(1),
                "spec.jobTemplate.spec.parallelism",
            )),
            "HorizontalPodAutoscaler" => {
                Some((controls.max_replicas.unwrap_or(1), "spec.maxReplicas"))
            }
            "Scale" => Some((controls.replicas.unwrap_or(0), "spec.replicas")),
            _ => Some((controls.replicas.unwrap_or(1), "spec.replicas")),
        };
        Self {
            group: group.into(),
            kind: kind.into(),
            metadata,
            template: *controls.template.take().unwrap_or_default(),
            pod_field: pod_field.into(),
            count: count.map(|(value, field)| Count {
                value,
                field: field.into(),
            }),
            controls,
            ..Self::default()
        }
    }

    pub fn pod_spec(&self) -> &PodSpec {
        &self.template.spec
    }

    /// The Pod or its template, with the fields that are not read here.
    pub fn written_template(&self) -> Option<Value> {
        let mut object: Value = serde_json::from_str(&self.json).ok()?;
        let spec = pointer(&self.pod_field);
        let template = object.pointer_mut(spec.strip_suffix("/spec")?)?;
        Some(template.take())
    }

    /// The API server refuses such a container, so in a file it marks a kustomize patch.
    pub fn imageless_container(&self) -> Option<&str> {
        self.pod_spec()
            .all_containers()
            .find(|container| container.image.is_empty())
            .map(|container| container.name.as_str())
    }

    /// The group, kind and name of the workload whose count this sets.
    pub fn scaled(&self) -> (&str, &str, &str) {
        let target = &self.controls.scale_target_ref;
        if self.is_autoscaler() {
            (api_group(&target.api_version), &target.kind, &target.name)
        } else {
            (&self.group, &self.kind, self.name())
        }
    }

    pub fn has_claim_template(&self, name: &str) -> bool {
        let claims = &self.controls.volume_claim_templates;
        claims.iter().any(|claim| claim.metadata.name == name)
    }

    /// An HPA, or a custom kind that scales another workload.
    pub fn is_autoscaler(&self) -> bool {
        self.is("autoscaling", "HorizontalPodAutoscaler")
            || !self.controls.scale_target_ref.name.is_empty()
    }

    pub fn is_pod(&self) -> bool {
        self.is("", "Pod")
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind && !self.is_scale
    }

    pub fn is_job(&self) -> bool {
        self.is("batch", "Job") || self.is("batch", "CronJob")
    }

    /// Whether its containers are meant to end.
    pub fn runs_to_completion(&self) -> bool {
        self.is_job()
            || matches!(
                self.pod_spec().restart_policy.as_str(),
                "Never" | "OnFailure"
            )
    }

    /// Whether it asks for no Pod until it is changed.
    pub fn is_dormant(&self) -> bool {
        self.controls.paused || self.is_stopped()
    }

    /// Whether it is scaled to zero or suspended.
    pub fn is_stopped(&self) -> bool {
        self.controls.suspend || self.count.as_ref().is_some_and(|count| count.value == 0)
    }

    /// Whether its controller appends this variable to each container's `env`.
    pub fn appends_variable(&self, name: &str) -> bool {
        (name == "JOB_COMPLETION_INDEX" && self.controls.completion_mode == "Indexed")
            || self.added_variables.iter().any(|added| added == name)
    }

    pub fn name(&self) -> &str {
        if self.metadata.name.is_empty() {
            &self.metadata.generate_name
        } else {
            &self.metadata.name
        }
    }

    /// The metadata that its Pods get.
    pub fn pod_metadata(&self) -> &Metadata {
        if self.is_pod() {
            &self.metadata
        } else {
            &self.template.metadata
        }
    }

    /// An annotation's values: the workload's, then its template's.
    pub fn annotations<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        [&self.metadata, &self.template.metadata]
            .into_iter()
            .filter_map(move |metadata| metadata.annotations.get(key))
            .map(String::as_str)
    }

    /// The items of an annotation that holds a list.
    pub fn annotation_items<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.annotations(key).flat_map(list_items)
    }
}

pub fn is_built_in(group: &str, kind: &str) -> bool {
    BUILT_IN
        .iter()
        .any(|known| (known.0, known.1) == (group, kind))
}

pub fn list_items(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c == ',' || c.is_whitespace())
        .filter(|item| !item.is_empty())
}

impl Workload {
    pub fn custom(entry: &CustomWorkload, json: &str) -> Result<Self, ParseError> {
        let object: Value = decode(json)?;
        let mut workload = Self {
            group: entry.group.clone(),
            kind: entry.kind.clone(),
            metadata: decode_at(&object, "metadata")?.unwrap_or_default(),
            added_variables: entry.variables.clone(),
            ..Self::default()
        };
        if let Some(field) = &entry.template {
            workload.template = decode_at(&object, field)?.unwrap_or_default();
            workload.pod_field = format!("{field}.spec");
            complete_template(&mut workload.template.spec, entry);
            // Kinds that have these copy a StatefulSet, and their templates mount them by name.
            workload.controls.volume_claim_templates =
                decode_at(&object, "spec.volumeClaimTemplates")
                    .ok()
                    .flatten()
                    .unwrap_or_default();
        }
        let annotated = |key: &String| {
            let value = workload
                .template
                .metadata
                .annotations
                .get(key)?
                .trim()
                .parse()
                .ok()
                .filter(|value| *value > 0)?;
            Some(Count {
                value,
                field: entry.annotation_field(key),
            })
        };
        workload.count = match &entry.replicas {
            Some(field) => decode_at(&object, field)?
                .or(entry.default_replicas)
                .map(|value| Count {
                    value,
                    field: field.into(),
                }),
            None => entry.replicas_annotations.iter().find_map(annotated),
        };
        let at_once = entry
            .min_replicas_annotations
            .iter()
            .filter_map(annotated)
            .max_by_key(|count| count.value);
        if let Some(least) = at_once {
            workload.min_count = Some(least.value);
            workload.count = workload
                .count
                .take()
                .filter(|most| most.value >= least.value)
                .or(Some(least));
        }
        if let Some(field) = &entry.min_replicas {
            workload.min_count = decode_at(&object, field)?;
        }
        if let Some(field) = &entry.parallelism {
            workload.parallelism = decode_at(&object, field)?;
        }
        if let Some(TargetField {
            field,
            api_version,
            kind,
        }) = &entry.target
        {
            let written: Target = decode_at(&object, field)?.unwrap_or_default();
            let or =
                |own: String, default: &String| if own.is_empty() { default.clone() } else { own };
            workload.controls.scale_target_ref = Target {
                api_version: or(written.api_version, api_version),
                kind: or(written.kind, kind),
                name: written.name,
            };
        }
        Ok(workload)
    }
}

/// An operator fills in what the API server would demand of a Pod.
fn complete_template(pod: &mut PodSpec, entry: &CustomWorkload) {
    if pod.restart_policy.is_empty() {
        pod.restart_policy = entry.restart_policy.clone().unwrap_or_default();
    }
    for (index, container) in pod.containers.iter_mut().enumerate() {
        if container.name.is_empty() {
            container.name = format!("#{index}");
        }
        let probes = [
            &mut container.startup_probe,
            &mut container.readiness_probe,
            &mut container.liveness_probe,
        ];
        for probe in probes.into_iter().flatten() {
            for endpoint in [&mut probe.http_get, &mut probe.tcp_socket]
                .into_iter()
                .flatten()
            {
                endpoint.port.take_if(|port| *port == IntOrString::Int(0));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nulls_read_as_absent_fields() {
        let json = r#"{"spec": {"volumes": null, "containers": [{"name": "a", "args": [null, "x"], "env": null}]}}"#;
        let pod = Workload::parse("", "Pod", json, &[]).unwrap().unwrap();
        assert_eq!(pod.pod_spec().containers[0].args, ["", "x"]);
    }

    #[test]
    fn a_wrong_type_is_named_by_its_field() {
        let error = Workload::parse(
            "",
            "Pod",
            r#"{"spec": {"containers": [{"args": [1]}]}}"#,
            &[],
        )
        .unwrap()
        .unwrap_err();
        assert_eq!(error.field, "spec.containers[0].args[0]");
    }

    #[test]
    fn a_namesake_from_another_group_is_no_workload() {
        assert!(Workload::parse("batch.volcano.sh", "Job", "{}", &[]).is_none());
    }
}
