//! The Job of a rehearsal. It takes over only the fields that are named here, so a field that we do not know has no effect.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::copies::{Copy, name_of_copy};
use super::identity::{PodIdentity, resource_field, service_links};
use super::observer::{Probe, ProbeRequest};
use crate::analysis::files::view::TOKEN_DIRECTORY;
use crate::analysis::pod::rehearsal_plan::Plan;
use crate::analysis::pod::resources::Amounts;
use crate::k8s::kind::Kind;
use crate::k8s::workload::Workload;

pub const SEAL: &str = "seaworthy-seal";
pub const OBSERVER: &str = "seaworthy-observer";
/// The Pod's only ordinary container, where the workload's own run as sidecars.
pub const KEEPER: &str = "seaworthy-keeper";
/// It covers the pull. The guards allow no more.
pub const JOB_SECONDS: u64 = 120;
const TOKEN_VOLUME: &str = "seaworthy-token";
/// Names for the copies of our own making. No object can have them.
const FILES: &str = "#files";
const LINKS: &str = "#links";
pub const MAX_MILLICORES: i128 = 1000;
const POD_FIELDS: [&str; 11] = [
    "nodeSelector",
    "tolerations",
    "runtimeClassName",
    "securityContext",
    "hostAliases",
    "dnsConfig",
    "dnsPolicy",
    "shareProcessNamespace",
    "hostUsers",
    "subdomain",
    "setHostnameAsFQDN",
];
const CONTAINER_FIELDS: [&str; 11] = [
    "name",
    "image",
    "imagePullPolicy",
    "command",
    "args",
    "workingDir",
    "securityContext",
    "volumeMounts",
    "stdin",
    "tty",
    "terminationMessagePath",
];

/// Our own image, for the seal and the observer.
#[derive(Clone, Default)]
pub struct OwnImage {
    pub name: String,
    /// Secrets in the rehearsals' namespace.
    pub pull_secrets: Vec<String>,
}

/// A workload that is ready to be rehearsed.
pub struct Cast {
    pub workload: std::sync::Arc<Workload>,
    pub namespace: String,
    pub plan: Plan,
    pub copies: Vec<Copy>,
    /// In thousandths of a byte.
    pub max_memory: i128,
}

impl Cast {
    /// The limit that a container has in its own namespace.
    pub fn limit(&self, container: &str, resource: &str) -> Option<i128> {
        let mut all = self
            .workload
            .pod_spec()
            .all_containers()
            .zip(&self.plan.resources);
        let (_, (_, limits)) = all.find(|(own, _)| own.name == container)?;
        limits.get(resource).copied()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Plain,
    /// A Job restarts no container that exits 0, unless it is a sidecar.
    AsSidecars,
}

pub struct Staging {
    pub job: Value,
    pub own_copies: Vec<Copy>,
    pub probes: Vec<Probe>,
    /// The containers that the kubelet probes by running a command.
    pub exec_probed: BTreeSet<String>,
}

fn only(object: &Value, fields: &[&str]) -> Value {
    Value::Object(
        fields
            .iter()
            .filter_map(|field| {
                Some((
                    field.to_string(),
                    object.get(field).filter(|value| !value.is_null())?.clone(),
                ))
            })
            .collect(),
    )
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    crate::k8s::json::items(list).iter()
}

struct Builder<'a> {
    cast: &'a Cast,
    prefix: &'a str,
    identity: PodIdentity,
    /// The texts of the downward API and of tokens.
    files: Vec<String>,
    probes: Vec<Probe>,
    exec_probed: BTreeSet<String>,
}

/// `prefix` begins the names of its copies.
pub fn stage(cast: &Cast, name: &str, prefix: &str, image: &OwnImage, layout: Layout) -> Staging {
    let identity = PodIdentity::of(&cast.workload, &cast.namespace, &cast.plan);
    let mut builder = Builder {
        cast,
        prefix,
        identity,
        files: Vec::new(),
        probes: Vec::new(),
        exec_probed: BTreeSet::new(),
    };
    let written = &cast.plan.template["spec"];
    let all = items(&written["initContainers"]).chain(items(&written["containers"]));
    let mut inits: Vec<_> = all
        .zip(&cast.plan.resources)
        .map(|(container, resources)| builder.container(container, resources))
        .collect();
    let mut mains = inits.split_off(items(&written["initContainers"]).count().min(inits.len()));
    let observer = |name: &str, probes: &[Probe]| {
        let mut container = own_container(
            name,
            image,
            &[
                "rehearsal-observer",
                &json!(probes).to_string().replace('$', "$$"),
            ],
            65532,
        );
        container["env"] =
            json!([{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]);
        container
    };
    let as_sidecar = |mut container: Value| {
        container["restartPolicy"] = "Always".into();
        container
    };
    if layout == Layout::AsSidecars {
        inits.extend(
            std::mem::replace(&mut mains, vec![observer(KEEPER, &[])])
                .into_iter()
                .map(as_sidecar),
        );
    }
    // Each init container costs the kubelet a second, and the kernel counts packets whether or not anyone looks.
    match inits.is_empty() {
        true => mains.insert(0, observer(OBSERVER, &builder.probes)),
        false => inits.insert(0, as_sidecar(observer(OBSERVER, &builder.probes))),
    }
    let mut seal = own_container(SEAL, image, &["rehearsal-seal"], 0);
    seal["securityContext"]["capabilities"]["add"] = json!(["NET_ADMIN"]);
    inits.insert(0, seal);

    let mut pod = builder.pod(image);
    (pod["initContainers"], pod["containers"]) = (inits.into(), mains.into());
    let template =
        json!({"metadata": {"labels": {"sidecar.istio.io/inject": "false"}}, "spec": pod});
    let job = json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
        "spec": {"activeDeadlineSeconds": JOB_SECONDS, "ttlSecondsAfterFinished": 5, "backoffLimit": 20, "template": template},
    });
    let files = builder
        .files
        .into_iter()
        .enumerate()
        .map(|(index, text)| (index.to_string(), text));
    let links = cast
        .plan
        .services
        .iter()
        .flat_map(|(name, service)| service_links(name, service));
    let own_copies = vec![Copy::of_texts(FILES, files), Copy::of_texts(LINKS, links)];
    Staging {
        job,
        own_copies,
        probes: builder.probes,
        exec_probed: builder.exec_probed,
    }
}

fn own_container(name: &str, image: &OwnImage, args: &[&str], user: u32) -> Value {
    json!({
        "name": name, "image": image.name, "imagePullPolicy": "IfNotPresent", "args": args,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "resources": {"requests": {"cpu": "10m", "memory": "8Mi", "ephemeral-storage": "1Mi"}, "limits": {"cpu": "500m", "memory": "64Mi", "ephemeral-storage": "64Mi"}},
        "securityContext": {
            "runAsUser": user, "runAsGroup": user, "runAsNonRoot": user != 0, "readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
        },
    })
}

impl Builder<'_> {
    fn copy_name(&self, kind: &Kind, name: &Value) -> Value {
        name_of_copy(self.prefix, kind, name.as_str().unwrap_or_default()).into()
    }

    /// A reference to a ConfigMap or Secret, now to its copy.
    fn reference(&self, kind: &Kind, written: &Value) -> Value {
        let mut reference = only(written, &["key", "items", "optional"]);
        reference["name"] =
            self.copy_name(kind, written.get("secretName").unwrap_or(&written["name"]));
        reference
    }

    fn pod(&mut self, image: &OwnImage) -> Value {
        let (workload, plan) = (&self.cast.workload, &self.cast.plan);
        let written = &plan.template["spec"];
        let mut pod = only(written, &POD_FIELDS);
        // A StatefulSet's controller overwrites the template's host name.
        let host = match written["hostname"].as_str() {
            Some(own) if !own.is_empty() && !workload.is("apps", "StatefulSet") => own,
            _ => &self.identity.name,
        };
        let host: String = host
            .chars()
            .take(63)
            .map(|c| if c == '.' { '-' } else { c })
            .collect();
        let of_workload = plan
            .pull_secrets
            .iter()
            .map(|name| name_of_copy(self.prefix, &Kind::Secret, name));
        let pull_secrets: Vec<_> = of_workload
            .chain(image.pull_secrets.clone())
            .map(|name| json!({"name": name}))
            .collect();
        let fixed = json!({
            "restartPolicy": "OnFailure", "activeDeadlineSeconds": JOB_SECONDS, "terminationGracePeriodSeconds": 1, "automountServiceAccountToken": false, "enableServiceLinks": false,
            "hostname": host.trim_end_matches('-'), "imagePullSecrets": pull_secrets, "affinity": only(&written["affinity"], &["nodeAffinity"]),
        });
        json_patch::merge(&mut pod, &fixed);
        if !workload.controls.service_name.is_empty() {
            pod["subdomain"] = workload.controls.service_name.as_str().into();
        }
        let mounted: BTreeSet<_> = workload
            .pod_spec()
            .all_containers()
            .flat_map(|container| &container.volume_mounts)
            .map(|mount| &mount.name)
            .collect();
        let mut volumes = Vec::new();
        for name in mounted {
            let declared = items(&written["volumes"])
                .find(|volume| volume["name"] == *name && !workload.has_claim_template(name));
            let mut volume = self.volume_source(declared.unwrap_or(&Value::Null));
            volume["name"] = name.as_str().into();
            volumes.push(volume);
        }
        let authority = json!({"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}});
        let token = self.file(&json!({"path": "token"}), self.identity.token(None));
        let namespace = self.file(&json!({"path": "namespace"}), self.cast.namespace.clone());
        volumes.push(
            json!({"name": TOKEN_VOLUME, "projected": {"sources": [token, namespace, authority]}}),
        );
        pod["volumes"] = volumes.into();
        pod
    }

    fn volume_source(&mut self, written: &Value) -> Value {
        let kinds = [
            "configMap",
            "secret",
            "downwardAPI",
            "projected",
            "emptyDir",
            "image",
        ];
        let Some((kind, own)) = kinds
            .into_iter()
            .find_map(|kind| Some((kind, written.get(kind).filter(|own| own.is_object())?)))
        else {
            return json!({"emptyDir": {"sizeLimit": "1Gi"}});
        };
        let sources: Vec<_> = match kind {
            "emptyDir" | "image" => return only(written, &[kind]),
            "projected" => items(&own["sources"])
                .flat_map(|source| self.projections(source))
                .collect(),
            _ => self.projections(written),
        };
        let mut projected = only(own, &["defaultMode", "defaultUser"]);
        projected["sources"] = sources.into();
        json!({"projected": projected})
    }

    fn projections(&mut self, source: &Value) -> Vec<Value> {
        for (field, kind) in [("configMap", Kind::ConfigMap), ("secret", Kind::Secret)] {
            if source[field].is_object() {
                return vec![json!({field: self.reference(&kind, &source[field])})];
            }
        }
        if source["serviceAccountToken"].is_object() {
            // The kubelet gives a token to the Pod's user, whatever the volume's mode.
            return vec![
                self.file(
                    &json!({"path": source["serviceAccountToken"]["path"], "mode": 0o644}),
                    self.identity
                        .token(source["serviceAccountToken"]["audience"].as_str()),
                ),
            ];
        }
        let project = |item: &Value| match self.downward(item, None) {
            Some(text) => self.file(item, text),
            None => json!({"downwardAPI": {"items": [item]}}),
        };
        items(&source["downwardAPI"]["items"])
            .map(project)
            .collect()
    }

    fn file(&mut self, item: &Value, text: String) -> Value {
        let mut item = only(item, &["path", "mode"]);
        item["key"] = self.files.len().to_string().into();
        self.files.push(text);
        json!({"configMap": {"name": self.copy_name(&Kind::ConfigMap, &FILES.into()), "items": [item]}})
    }

    /// The true value of a `fieldRef` or `resourceFieldRef`, where the rehearsed Pod's own would differ.
    fn downward(&self, source: &Value, own: Option<&(Amounts, Amounts)>) -> Option<String> {
        if let Some(path) = source["fieldRef"]["fieldPath"].as_str() {
            return self.identity.field(path);
        }
        let reference = source.get("resourceFieldRef")?;
        let index = self
            .cast
            .workload
            .pod_spec()
            .all_containers()
            .position(|container| reference["containerName"] == container.name);
        resource_field(
            reference,
            index
                .and_then(|index| self.cast.plan.resources.get(index))
                .or(own)?,
        )
    }

    fn variable(&self, written: &Value, resources: &(Amounts, Amounts)) -> Value {
        let (mut variable, source) = (only(written, &["name", "value"]), &written["valueFrom"]);
        if let Some(text) = self.downward(source, Some(resources)) {
            variable["value"] = text.replace('$', "$$").into();
        } else if source.is_object() {
            variable["valueFrom"] = only(source, &["fieldRef", "resourceFieldRef", "fileKeyRef"]);
            for (field, kind) in [
                ("configMapKeyRef", Kind::ConfigMap),
                ("secretKeyRef", Kind::Secret),
            ] {
                if source[field].is_object() {
                    variable["valueFrom"][field] = self.reference(&kind, &source[field]);
                }
            }
        }
        variable
    }

    fn container(&mut self, written: &Value, resources: &(Amounts, Amounts)) -> Value {
        let mut container = only(written, &CONTAINER_FIELDS);
        let mut variables: Vec<_> = items(&written["env"])
            .map(|variable| self.variable(variable, resources))
            .collect();
        if self.cast.workload.appends_variable("JOB_COMPLETION_INDEX") {
            variables.push(json!({"name": "JOB_COMPLETION_INDEX", "value": "0"}));
        }
        // The links come first, since any other variable overrides them.
        let mut sources = vec![
            json!({"configMapRef": {"name": self.copy_name(&Kind::ConfigMap, &LINKS.into())}}),
        ];
        for from in items(&written["envFrom"]) {
            let (field, kind) = if from["secretRef"].is_object() {
                ("secretRef", Kind::Secret)
            } else {
                ("configMapRef", Kind::ConfigMap)
            };
            let mut source = only(from, &["prefix"]);
            source[field] = self.reference(&kind, &from[field]);
            sources.push(source);
        }
        let mut mounts: Vec<_> = items(&written["volumeMounts"]).cloned().collect();
        if self.cast.plan.mounts_token
            && mounts
                .iter()
                .all(|mount| mount["mountPath"] != TOKEN_DIRECTORY)
        {
            mounts.push(
                json!({"name": TOKEN_VOLUME, "mountPath": TOKEN_DIRECTORY, "readOnly": true}),
            );
        }
        (
            container["env"],
            container["envFrom"],
            container["volumeMounts"],
        ) = (variables.into(), sources.into(), mounts.into());

        let limit =
            |name: &str, most: i128| resources.1.get(name).map_or(most, |own| most.min(*own));
        let (cpu, memory) = (
            limit("cpu", MAX_MILLICORES),
            limit("memory", self.cast.max_memory) / 1000,
        );
        container["resources"] = json!({
            "requests": {"cpu": format!("{}m", cpu.min(50)), "memory": memory.min(16 << 20).to_string(), "ephemeral-storage": "1Mi"},
            "limits": {"cpu": format!("{cpu}m"), "memory": memory.to_string(), "ephemeral-storage": "1Gi"},
        });
        if let Some(hook) = written["lifecycle"]
            .get("postStart")
            .filter(|hook| hook.is_object())
        {
            container["lifecycle"] = json!({"postStart": only(hook, &["exec", "sleep"])});
        }
        let is_init = self
            .cast
            .workload
            .pod_spec()
            .init_containers
            .iter()
            .any(|init| written["name"] == init.name);
        if is_init && written["restartPolicy"] == "Always" {
            container["restartPolicy"] = "Always".into();
        }
        self.take_probes(written, &mut container, is_init);
        container
    }

    /// No probe may end a container, since that would look like a death of its own.
    fn take_probes(&mut self, written: &Value, container: &mut Value, is_init: bool) {
        let name = written["name"].as_str().unwrap_or_default();
        let mut fields: Vec<_> = ["startupProbe", "readinessProbe"]
            .into_iter()
            .filter(|field| written[field].is_object())
            .collect();
        if fields.is_empty() {
            fields.push("livenessProbe");
        }
        for field in fields {
            let probe = &written[field];
            if probe["exec"].is_object() {
                // The containers after a sidecar wait for its startup probe.
                let place = if is_init && field == "startupProbe" {
                    field
                } else {
                    "readinessProbe"
                };
                container[place] = json!({"exec": probe["exec"], "periodSeconds": 1, "timeoutSeconds": 5, "failureThreshold": 1000});
                self.exec_probed.insert(name.to_owned());
            }
            self.probes.extend(network_probe(written, field));
        }
    }
}

fn network_probe(container: &Value, field: &str) -> Option<Probe> {
    let (kind, own) = ["httpGet", "tcpSocket", "grpc"]
        .into_iter()
        .find_map(|kind| {
            Some((
                kind,
                container[field].get(kind).filter(|own| own.is_object())?,
            ))
        })?;
    let named = || {
        items(&container["ports"]).find(|port| port["name"] == own["port"])?["containerPort"]
            .as_u64()
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let request = match kind {
        "httpGet" => ProbeRequest::Http {
            scheme: own["scheme"].as_str().unwrap_or("http").to_lowercase(),
            path: text(&own["path"]),
            headers: items(&own["httpHeaders"])
                .map(|header| (text(&header["name"]), text(&header["value"])))
                .collect(),
        },
        "grpc" => ProbeRequest::Grpc {
            service: text(&own["service"]),
        },
        _ => ProbeRequest::Tcp,
    };
    let port = own["port"].as_u64().or_else(named)?.try_into().ok()?;
    Some(Probe {
        container: text(&container["name"]),
        field: field.to_owned(),
        port,
        request,
    })
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::engine::request::Rehearse;
    use crate::engine::verdict::Verdict;
    use crate::testing::{Evidence, with_case};

    pub fn planned(case: &str) -> Result<Cast, String> {
        with_case(
            case,
            Evidence::Cluster,
            "",
            |policy, request, _, evidence| {
                let mut request = request.clone();
                request.rehearse = Rehearse::Start;
                let plan = Verdict::of(policy, &request, evidence)
                    .trace
                    .plan
                    .unwrap()?;
                Ok(Cast {
                    workload: request.workload,
                    namespace: "team".into(),
                    plan,
                    copies: Vec::new(),
                    max_memory: 1000 << 30,
                })
            },
        )
    }

    #[test]
    fn the_pod_names_nothing_of_its_own_namespace_and_keeps_its_true_values() {
        let case = "kind: StatefulSet, hostname: real, priorityClassName: real, serviceAccountName: default, resources: {requests: {cpu: 3}}, \
            env: [{name: A, valueFrom: {secretKeyRef: {name: real, key: a}}}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, \
              {name: C, valueFrom: {resourceFieldRef: {resource: requests.cpu, divisor: 1m}}}], envFrom: [{configMapRef: {name: real}}], \
            volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}, {name: c, mountPath: /c}], imagePullSecrets: [{name: real}], \
            volumes: [{name: a, nfs: {server: real}}, {name: b, secret: {secretName: real}}, \
              {name: c, projected: {sources: [{serviceAccountToken: {path: t, audience: real}}]}}], livenessProbe: {tcpSocket: {port: 80}}";
        let Staging { job, probes, .. } = stage(
            &planned(case).unwrap(),
            "job",
            "p",
            &OwnImage::default(),
            Layout::Plain,
        );
        let pod = &job["spec"]["template"]["spec"];
        assert!(
            !job.to_string().contains("real") && !job.to_string().contains("tcpSocket"),
            "{job}"
        );
        assert_eq!(
            (
                &pod["initContainers"][0]["name"],
                &pod["hostname"],
                probes[0].port
            ),
            (&json!(SEAL), &json!("app-0"), 80)
        );
        assert_eq!(
            [1, 2].map(|index| &pod["containers"][1]["env"][index]["value"]),
            [&json!("team"), &json!("3000")]
        );
    }

    #[test]
    fn the_pod_goes_to_the_nodes_of_its_namespace() {
        let case = "nodeSelector: {disk: ssd}, given: [{apiVersion: v1, kind: Namespace, metadata: \
            {name: default, annotations: {openshift.io/node-selector: 'team=a, zone=b'}}}]";
        let job = stage(
            &planned(case).unwrap(),
            "job",
            "p",
            &OwnImage::default(),
            Layout::Plain,
        )
        .job;
        assert_eq!(
            job["spec"]["template"]["spec"]["nodeSelector"],
            json!({"disk": "ssd", "team": "a", "zone": "b"})
        );
    }

    #[test]
    fn some_pods_are_never_rehearsed() {
        for (case, reason) in [
            ("hostNetwork: true", "baseline"),
            (
                "securityContext: {capabilities: {add: [NET_ADMIN]}}",
                "baseline",
            ),
            ("resources: {limits: {a.io/gpu: 1}}", "device"),
            ("resources: {limits: {memory: 3Gi}}", "maxMemory"),
            ("serviceAccountName: other", "absent"),
            (
                "annotations: {vault.hashicorp.com/agent-inject: 'true'}",
                "injector",
            ),
            ("lifecycle: {postStart: {httpGet: {port: 80}}}", "kubelet"),
        ] {
            assert!(
                planned(case).err().is_some_and(|why| why.contains(reason)),
                "{case}"
            );
        }
    }
}
