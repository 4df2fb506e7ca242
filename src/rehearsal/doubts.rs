//! What a death itself shows of how the rehearsal may differ from a real start.

use k8s_openapi::api::core::v1::PodStatus;

use super::identity::PodIdentity;
use super::pod::{Cast, MAX_MILLICORES};
use crate::evidence::rehearsal::REHEARSAL_NAMESPACE;

/// `lines`: the output of the container that died.
pub fn doubts_of_death(
    cast: &Cast,
    status: &PodStatus,
    container: &str,
    lines: &[String],
) -> Vec<String> {
    let plan = &cast.plan;
    let said = lines.join("\n").to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let is_about_claim = said.is_empty()
        || mentions(&["permi", "owner", "writable", "space", "mount"])
        || plan
            .new_claim_paths
            .iter()
            .any(|path| said.contains(&path.to_lowercase()));
    let misses_file = mentions(&["found", "no such", "exist", "missing", "empty"]);
    let has_cpu_cut = cast
        .limit(container, "cpu")
        .is_none_or(|own| own > MAX_MILLICORES);
    let sources = plan.template["spec"]["volumes"].to_string();
    let identity = PodIdentity::of(&cast.workload, &cast.namespace, plan);
    let all = [
        (
            has_company(cast, status, container),
            "another container of the Pod may have been too slow for it",
        ),
        (
            !plan.new_claim_paths.is_empty() && is_about_claim,
            "an emptyDir stood in for a new claim, whose owner and mode may differ",
        ),
        (
            plan.shares_new_claim && misses_file,
            "another workload may fill its new claim",
        ),
        (
            cast.limit(container, "memory").is_none() && mentions(&["memory", "heap"]),
            "the rehearsal limits its memory",
        ),
        (
            has_cpu_cut && mentions(&["cpu", "cores", "processor"]),
            "the rehearsal limits it to one CPU",
        ),
        (
            may_lack_service_link(cast, &said),
            "a Service that it needs the variables of may come later",
        ),
        (
            identity.lacks_what_is_read(&plan.template),
            "it reads a label or annotation that may be added to its Pod later",
        ),
        (
            sources.contains("serviceAccountToken") && mentions(&["token", "jwt", "issuer"]),
            "its projected token was not a real one",
        ),
        (
            plan.mounts_token && mentions(&["serviceaccount", "service account", "jwt"]),
            "its ServiceAccount token was not a real one",
        ),
        (
            said.contains(REHEARSAL_NAMESPACE) || may_compare_host_name(cast),
            "its full host name was in another namespace",
        ),
        (
            sources.contains("clusterTrustBundle") || sources.contains("podCertificate"),
            "it got no certificates from the kubelet",
        ),
    ];
    all.into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, doubt)| doubt.to_owned())
        .collect()
}

/// Whether another container runs beside it.
fn has_company(cast: &Cast, status: &PodStatus, container: &str) -> bool {
    let pod = cast.workload.pod_spec();
    let (sidecars, inits): (Vec<_>, Vec<_>) = pod
        .init_containers
        .iter()
        .partition(|init| init.restart_policy == "Always");
    let has_started = |name: &str| {
        status
            .init_container_statuses
            .iter()
            .chain(&status.container_statuses)
            .flatten()
            .any(|own| own.name == name && own.container_id.is_some())
    };
    let is_init = inits.iter().any(|init| init.name == container);
    sidecars
        .into_iter()
        .chain(&pod.containers)
        .filter(|other| other.name != container)
        .any(|other| !is_init || has_started(&other.name))
}

fn may_lack_service_link(cast: &Cast, said: &str) -> bool {
    let names_link = |text: &str| {
        ["_service_host", "_service_port", "_tcp_addr"]
            .iter()
            .any(|end| text.contains(end))
    };
    cast.workload.pod_spec().enable_service_links != Some(false)
        && (names_link(said) || names_link(&cast.plan.template.to_string().to_lowercase()))
}

/// As a member of a cluster does, to find itself in the list of its peers.
fn may_compare_host_name(cast: &Cast) -> bool {
    let template = &cast.plan.template;
    let has_domain = !cast.workload.controls.service_name.is_empty()
        || template["spec"]["subdomain"].is_string();
    let names_service = |text: &str| text.contains(".svc");
    has_domain
        && (names_service(&template.to_string())
            || cast
                .copies
                .iter()
                .any(|copy| names_service(&copy.content())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rehearsal::pod::tests::planned;

    #[test]
    fn a_death_is_doubted_only_for_what_the_rehearsal_has_changed() {
        let claim = |mode: &str| {
            format!(
                "volumeMounts: [{{name: d, mountPath: /data}}], volumes: [{{name: d, persistentVolumeClaim: {{claimName: d}}}}], \
                given: [{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: d}}, spec: {{accessModes: [{mode}]}}}}]"
            )
        };
        for (case, said, doubt) in [
            ("", "no such flag", ""),
            ("", "needs 2 CPUs", "one CPU"),
            ("resources: {limits: {cpu: 4}}", "needs 2 CPUs", "one CPU"),
            ("resources: {limits: {cpu: 1}}", "needs 2 CPUs", ""),
            ("", "heap is too small", "limits its memory"),
            (
                "resources: {limits: {memory: 1Gi}}",
                "heap is too small",
                "",
            ),
            ("containers: [{name: b, image: b}]", "bad flag", "too slow"),
            (&claim("ReadWriteOnce"), "set a password", ""),
            (&claim("ReadWriteOnce"), "no model found", "may fill"),
            (&claim("ReadWriteMany"), "set a password", "stood in"),
        ] {
            let cast = planned(case).unwrap();
            let mut doubts = doubts_of_death(&cast, &PodStatus::default(), "app", &[said.into()]);
            doubts.extend(cast.plan.doubts);
            let doubts = doubts.concat();
            assert!(
                doubts.contains(doubt) && doubts.is_empty() == doubt.is_empty(),
                "{case}, {said}: {doubts}"
            );
        }
    }
}
