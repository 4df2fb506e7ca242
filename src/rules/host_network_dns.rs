use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;

pub const RULE: Rule = Rule {
    name: "host-network-dns",
    outcome: "could not find a Service",
    advisory: true,
    manual: "\
A Pod on the host's network names a Service, but does not use the cluster's DNS.

With `hostNetwork`, the default `dnsPolicy` gives a Pod its node's resolver, which knows no name that ends in `.svc` or
`.svc.cluster.local`. Under `patch` it sets `dnsPolicy: ClusterFirstWithHostNet`.",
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
    let texts = scope.containers.iter().flat_map(|container| {
        container.launch.argv.iter().chain(
            container
                .spec
                .env
                .iter()
                .filter(|variable| !variable.name.eq_ignore_ascii_case("no_proxy"))
                .map(|variable| &variable.value),
        )
    });
    let mut words = texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-'));
    let Some(name) =
        words.find(|word| !word.starts_with('.') && (word.ends_with(".svc") || word.contains(".svc.cluster.local")))
    else {
        return;
    };
    report.add(|| {
        let location = scope.location("dnsPolicy");
        let patch = Patch::new(
            "set dnsPolicy to ClusterFirstWithHostNet".to_owned(),
            vec![Edit::Set { field: location.field.clone(), value: "ClusterFirstWithHostNet".into() }],
        );
        let evidence = format!("With hostNetwork, the Pod gets its node's resolver, which does not know {name}.");
        Finding::new(Certainty::Probable, location, "ClusterFirst", evidence, "set dnsPolicy: ClusterFirstWithHostNet.")
            .patch(Some(patch))
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Spec,
            "hostNetwork: true",
            &[
                (Warn("db.team.svc"), "args: ['--db=db.team.svc:5432']"),
                (Silent, "args: ['--db=db.team.svc:5432'], dnsPolicy: ClusterFirstWithHostNet"),
                (Silent, "env: [{name: NO_PROXY, value: a.svc}]"),
            ],
        );
    }
}
