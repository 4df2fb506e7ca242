//! The Pod Security Standards, applied to a Pod spec as JSON.

use serde_json::Value;

use crate::text::is_one_of;

const BASELINE_CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const RESTRICTED_VOLUMES: &str = "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

/// What to change so that the Pod meets the level `baseline`, or else `restricted`.
pub fn violations(pod: &Value, is_restricted: bool) -> Vec<&'static str> {
    let containers = items(&pod["initContainers"]).chain(items(&pod["containers"]));
    let (shared, contexts) = (
        &pod["securityContext"],
        containers
            .clone()
            .map(|container| &container["securityContext"]),
    );
    let any = |test: &dyn Fn(&Value) -> bool| contexts.clone().any(test);
    let any_or_shared = |test: &dyn Fn(&Value) -> bool| any(test) || test(shared);
    let adds_beyond = |allowed: &str| {
        any(&|context| {
            items(&context["capabilities"]["add"])
                .any(|name| !is_one_of(name.as_str().unwrap_or_default(), allowed))
        })
    };
    let volume_keys = items(&pod["volumes"])
        .filter_map(Value::as_object)
        .flat_map(|volume| volume.keys());
    let baseline = [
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
                "NET_BIND_SERVICE"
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
                .any(|key| key != "hostPath" && !is_one_of(key, RESTRICTED_VOLUMES)),
            "use a claim for storage",
        ),
        (
            is_linux && any(&|context| context["allowPrivilegeEscalation"] != false),
            "set allowPrivilegeEscalation: false",
        ),
        (
            pod["hostUsers"] != false
                && (any(&is_root_allowed) || any_or_shared(&|context| context["runAsUser"] == 0)),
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
