//! The Pod Security Standards, applied to a Pod spec as JSON.

use serde_json::Value;

use super::sysctls;

const BASELINE_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const RESTRICTED_VOLUMES: &[&str] = &[
    "name",
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

/// A level of the standards, as a namespace enforces it.
#[derive(Clone, Copy)]
pub struct Level {
    pub is_restricted: bool,
    /// From 1.35 on, a Pod in a user namespace may be root.
    pub allows_root_in_user_namespace: bool,
}

/// What to change so that a Pod, or a template, meets the level.
pub fn violations(template: &Value, level: Level) -> Vec<&'static str> {
    let (pod, is_restricted) = (&template["spec"], level.is_restricted);
    let containers = items(&pod["initContainers"]).chain(items(&pod["containers"]));
    let (shared, contexts) = (
        &pod["securityContext"],
        containers
            .clone()
            .map(|container| &container["securityContext"]),
    );
    let any = |test: &dyn Fn(&Value) -> bool| contexts.clone().any(test);
    let any_or_shared = |test: &dyn Fn(&Value) -> bool| any(test) || test(shared);
    let adds_beyond = |allowed: &[&str]| {
        any(&|context| {
            items(&context["capabilities"]["add"])
                .any(|name| !allowed.contains(&name.as_str().unwrap_or_default()))
        })
    };
    let volume_keys = items(&pod["volumes"])
        .filter_map(Value::as_object)
        .flat_map(|volume| volume.keys());
    let annotations = template["metadata"]["annotations"]
        .as_object()
        .into_iter()
        .flatten();
    let mut profiles = annotations
        .filter(|(key, _)| key.starts_with("container.apparmor.security.beta.kubernetes.io/"))
        .filter_map(|(_, profile)| profile.as_str());
    let mut handlers = containers.clone().flat_map(|container| {
        let probes =
            ["startupProbe", "readinessProbe", "livenessProbe"].map(|probe| &container[probe]);
        probes
            .into_iter()
            .chain(["postStart", "preStop"].map(|hook| &container["lifecycle"][hook]))
    });
    let is_set = |text: &Value| text.as_str().is_some_and(|text| !text.is_empty());
    let has_own_label = |context: &Value| {
        let options = &context["seLinuxOptions"];
        let usual = [
            "",
            "container_t",
            "container_init_t",
            "container_kvm_t",
            "container_engine_t",
        ];
        is_set(&options["user"])
            || is_set(&options["role"])
            || !usual.contains(&options["type"].as_str().unwrap_or_default())
    };
    let is_in_user_namespace = pod["hostUsers"] == false && level.allows_root_in_user_namespace;
    let baseline = [
        (
            profiles.any(|profile| {
                !matches!(profile, "" | "runtime/default") && !profile.starts_with("localhost/")
            }),
            "drop the AppArmor annotation",
        ),
        (
            items(&shared["sysctls"])
                .any(|sysctl| !sysctls::is_safe(sysctl["name"].as_str().unwrap_or_default())),
            "drop unsafe sysctls",
        ),
        (
            any_or_shared(&|context| context["windowsOptions"]["hostProcess"] == true),
            "drop hostProcess",
        ),
        (
            any_or_shared(&has_own_label),
            "drop the user, role and type of seLinuxOptions",
        ),
        (
            (is_restricted || !is_in_user_namespace)
                && any(&|context| context["procMount"] == "Unmasked"),
            "drop procMount",
        ),
        (
            handlers.any(|handler| {
                is_set(&handler["httpGet"]["host"]) || is_set(&handler["tcpSocket"]["host"])
            }),
            "drop the host of probes and hooks",
        ),
        (
            ["hostNetwork", "hostPID", "hostIPC"]
                .iter()
                .any(|key| pod[key] == true),
            "drop hostNetwork, hostPID and hostIPC",
        ),
        (
            any(&|context| context["privileged"] == true),
            "drop privileged",
        ),
        (
            adds_beyond(if is_restricted {
                &["NET_BIND_SERVICE"]
            } else {
                BASELINE_CAPABILITIES
            }),
            "add fewer capabilities",
        ),
        (
            volume_keys.clone().any(|key| key == "hostPath"),
            "drop hostPath volumes",
        ),
        (
            containers
                .clone()
                .flat_map(|container| items(&container["ports"]))
                .any(|port| port["hostPort"].as_i64() > Some(0)),
            "drop hostPort",
        ),
        (
            any_or_shared(&|context| {
                ["seccompProfile", "appArmorProfile"]
                    .iter()
                    .any(|key| context[key]["type"] == "Unconfined")
            }),
            "drop Unconfined profiles",
        ),
    ];
    let is_linux = pod["os"]["name"] != "windows";
    let is_root_allowed = |context: &Value| {
        context["runAsNonRoot"]
            .as_bool()
            .or(shared["runAsNonRoot"].as_bool())
            != Some(true)
    };
    let restricted = [
        (
            volume_keys
                .clone()
                .any(|key| key != "hostPath" && !RESTRICTED_VOLUMES.contains(&key.as_str())),
            "use a claim for storage",
        ),
        (
            is_linux && any(&|context| context["allowPrivilegeEscalation"] != false),
            "set allowPrivilegeEscalation: false",
        ),
        (
            !is_in_user_namespace
                && (any(&is_root_allowed)
                    || shared["runAsNonRoot"] == false
                    || any_or_shared(&|context| context["runAsUser"] == 0)),
            "set runAsNonRoot: true, with a user other than 0",
        ),
        (
            is_linux
                && shared["seccompProfile"].is_null()
                && any(&|context| context["seccompProfile"].is_null()),
            "set seccompProfile: {type: RuntimeDefault}",
        ),
        (
            is_linux
                && any(&|context| {
                    !items(&context["capabilities"]["drop"]).any(|name| name == "ALL")
                }),
            "set capabilities: {drop: [ALL]}",
        ),
    ];
    baseline
        .into_iter()
        .chain(restricted.into_iter().filter(|_| is_restricted))
        .filter(|(is_broken, _)| *is_broken)
        .map(|(_, fix)| fix)
        .collect()
}
