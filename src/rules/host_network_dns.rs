use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::files::view::TextSource;
use crate::analysis::scope::Scope;
use crate::budget;
use crate::k8s::kind::Kind;

pub const RULE: Rule = Rule {
    name: "host-network-dns",
    outcome: "could not find a Service",
    advisory: true,
    manual: "\
A Pod on the host's network names a Service, but does not use the cluster's DNS.

With `hostNetwork`, the default `dnsPolicy` gives a Pod its node's resolver, which knows no name that ends in `.svc` or
`.svc.cluster.local`. It looks for one in the command line, the variables, and the ConfigMaps that the containers read.
Under `patch` it sets `dnsPolicy: ClusterFirstWithHostNet`.",
    example: example!("host-network-dns"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    if !scope.pod.host_network
        || !matches!(scope.pod.dns_policy.as_str(), "" | "ClusterFirst")
        || scope.pod.dns_config.is_some()
    {
        return;
    }
    let texts: Vec<_> = scope
        .containers
        .iter()
        .flat_map(|container| texts_of(scope, container))
        .collect();
    let mut words = texts
        .iter()
        .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-'));
    let Some(name) = words.find(|word| {
        !word.starts_with('.') && (word.ends_with(".svc") || word.contains(".svc.cluster.local"))
    }) else {
        return;
    };
    report.add(|| {
        let location = scope.location("dnsPolicy");
        let patch = Patch::new(
            "set dnsPolicy to ClusterFirstWithHostNet".to_owned(),
            vec![Edit::Set {
                field: location.field.clone(),
                value: "ClusterFirstWithHostNet".into(),
            }],
        );
        let evidence = format!(
            "With hostNetwork, the Pod gets its node's resolver, which does not know {name}."
        );
        Finding::new(
            Certainty::Probable,
            location,
            "ClusterFirst",
            evidence,
            "set dnsPolicy: ClusterFirstWithHostNet.",
        )
        .patch(Some(patch))
    });
}

/// Its command line, its variables, and the configuration that it reads. A Secret's values are left out.
fn texts_of(scope: &Scope, container: &ContainerContext) -> Vec<String> {
    let (env, cluster) = (&container.spec.env, scope.cluster);
    let may_name_host = |name: &str| !name.eq_ignore_ascii_case("no_proxy");
    let mut texts = container.launch.argv.clone();
    texts.extend(
        env.iter()
            .filter(|variable| may_name_host(&variable.name))
            .map(|variable| variable.value.clone()),
    );
    texts.extend(
        container
            .usage
            .configured
            .iter()
            .filter(|setting| setting.value.is_from(TextSource::ConfigMap))
            .map(|setting| setting.value.text.clone()),
    );
    let mut add_key = |config_map: &str, key: &str| {
        let Some(text) = cluster.text(&Kind::ConfigMap, config_map, key) else {
            return;
        };
        budget::keep(text.len());
        texts.push(text.to_string());
    };
    for (index, kind, reference) in container.spec.env_keys() {
        if kind == Kind::ConfigMap && may_name_host(&env[index].name) {
            add_key(&reference.name, &reference.key);
        }
    }
    for (.., reference) in container
        .spec
        .env_sources()
        .filter(|(_, _, kind, _)| *kind == Kind::ConfigMap)
    {
        let Some(keys) = cluster.keys(&Kind::ConfigMap, &reference.name).present() else {
            continue;
        };
        keys.all()
            .filter(|key| may_name_host(key))
            .for_each(|key| add_key(&reference.name, key));
    }
    texts
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "hostNetwork: true",
            &[
                (Warn("db.team.svc"), "args: ['--db=db.team.svc:5432']"),
                (
                    Silent,
                    "args: ['--db=db.team.svc:5432'], dnsPolicy: ClusterFirstWithHostNet",
                ),
                (Silent, "env: [{name: NO_PROXY, value: a.svc}]"),
                (
                    Warn("a.b.svc"),
                    "envFrom: [{configMapRef: {name: c}}], given: [{configmap: c, data: {A: a.b.svc}}]",
                ),
                (
                    Warn("a.b.svc"),
                    "env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: a}}}], given: [{configmap: c, data: {a: a.b.svc}}]",
                ),
                (
                    Silent,
                    "envFrom: [{secretRef: {name: s}}], given: [{secret: s, data: {A: a.b.svc}}]",
                ),
            ],
        );
    }
}
