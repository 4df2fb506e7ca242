//! Policy objects, and the command line's use of the installed policy.

use serde_json::{Value, json};

use crate::harness::*;
use crate::install::helm;

/// Installs the chart's CRD, and deletes every Policy when it is dropped.
struct Policies<'a>(&'a Cluster);

impl<'a> Policies<'a> {
    fn of(cluster: &'a Cluster) -> Self {
        cluster.install(
            &serde_saphyr::from_str(&helm("--show-only templates/crd.yaml").ok().stdout).unwrap(),
        );
        Self(cluster)
    }
}

impl Drop for Policies<'_> {
    fn drop(&mut self) {
        self.0.kubectl("delete swpol --all");
    }
}

fn policy(name: &str, settings: Value) -> Value {
    merged(
        object(
            "Policy",
            name,
            json!({"apiVersion": "seaworthy.dev/v1alpha1"}),
        ),
        settings,
    )
}

fn only_in(namespace: &str) -> Value {
    json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}})
}

fn sized(replicas: i64) -> Value {
    merged(
        deployment("web", json!({})),
        json!({"spec": {"replicas": replicas}}),
    )
}

fn has_row(table: &str, start: &str, rest: &[&str]) -> bool {
    table
        .lines()
        .any(|line| line.starts_with(start) && rest.iter().all(|part| line.contains(part)))
}

#[test]
fn objects_overlay_the_file_in_order_and_within_seconds() {
    let mut cluster = Cluster::new();
    let other = cluster.namespace.clone();
    cluster.enter("policy-team");
    let _policies = Policies::of(&cluster);
    let _server = cluster.serve("replicas: {max: 10}");
    let admits = |namespace: &str, replicas| {
        cluster
            .kubectl_with(
                &format!("create --dry-run=server -f- -n {namespace}"),
                &sized(replicas).to_string(),
            )
            .code
            == 0
    };
    assert!(!admits(&other, 11));
    let scoped = policy(
        "a-team",
        json!({"namespaceSelector": only_in("policy-team"), "replicas": {"max": 40}}),
    );
    let wide = [("b-first", 20), ("c-second", 30)]
        .map(|(name, max)| policy(name, json!({"replicas": {"max": max}})));
    let start = std::time::Instant::now();
    cluster
        .apply(&list(wide.into_iter().chain([scoped])))
        .silent();
    eventually("they hold", || {
        admits(&other, 30) && admits("policy-team", 40)
    });
    assert!(start.elapsed().as_secs() < 10 && !admits(&other, 31) && !admits("policy-team", 41));

    eventually("each has its status", || {
        let table = cluster.kubectl("get swpol").stdout;
        has_row(&table, "a-team", &["True", "name=policy-team"])
            && has_row(&table, "c-second", &["True", "all"])
    });
    let rules = cluster
        .seaworthy("rules -n policy-team", "")
        .silent()
        .stdout;
    assert!(
        has_row(&rules, "replicas.max", &["40", "Policy \"a-team\""]),
        "{rules}"
    );
    assert!(
        has_row(&rules, "unmounted-path", &["deny", "the embedded policy"]),
        "{rules}"
    );

    cluster.kubectl("delete swpol --all").ok();
    eventually("the file holds alone", || !admits("policy-team", 11));
}

#[test]
fn a_policy_file_with_a_name_can_be_applied() {
    let cluster = Cluster::new();
    let _policies = Policies::of(&cluster);
    let _server = cluster.serve("");
    let text = format!(
        "{}\nmetadata: {{name: house}}\n",
        include_str!("../../policies/house-rules.yaml")
    );
    cluster.kubectl_with("apply -f-", &text).silent();
    let unprobed = deployment("web", json!({"ports": [{"containerPort": 80}]}));
    eventually("its rules hold", || {
        cluster
            .dry_run(&unprobed)
            .stderr
            .contains("[required-probes]")
    });
    crate::command_line::seaworthy("rules --policy /dev/stdin", &text).silent();
}

#[test]
fn an_invalid_policy_is_refused_or_else_ignored() {
    let cluster = Cluster::new();
    let _policies = Policies::of(&cluster);
    let misspelt = |name| {
        policy(
            name,
            json!({"mode": "audit", "rules": {"unmounted-paths": "warn"}}),
        )
    };
    cluster.apply(&misspelt("early")).ok();
    let server = cluster.serve("");
    cluster
        .apply(&misspelt("late"))
        .denied("\"unmounted-path\"");
    cluster
        .apply(&policy("late", json!({"replica": {"max": 1}})))
        .denied("\"replicas\"");
    cluster
        .apply(&policy(
            "late",
            json!({"namespaceSelector": {}, "images": {"only": []}}),
        ))
        .denied("images");

    cluster
        .dry_run(&pod("p", doomed()))
        .denied("[resource-unit]");
    eventually("it says so", || {
        has_row(
            &cluster.kubectl("get swpol").stdout,
            "early",
            &["False", "It is ignored"],
        )
    });
    assert!(server.metrics().contains("seaworthy_ignored_policies 1"));
    assert!(has_row(
        &cluster.seaworthy("doctor", "").stdout,
        "FAIL",
        &["Policy \"early\" is ignored"]
    ));
}

#[test]
fn the_command_line_uses_the_installed_policy_without_its_mode() {
    let cluster = Cluster::new();
    let (_policies, _tidy) = (Policies::of(&cluster), Tidy(&cluster));
    let _server = cluster.serve("mode: audit\nreplicas: {max: 5}");
    let check = |flags: &str, objects: &[Value]| {
        cluster.seaworthy(
            &format!("check - -n {} {flags}", cluster.namespace),
            &list(objects.to_vec()).to_string(),
        )
    };
    let refused = check("--cluster", &[sized(6)]);
    assert!(
        refused.code == 1 && refused.stderr.contains("Policy in use: "),
        "{refused:#?}"
    );
    assert_eq!(check("--cluster --policy /dev/null", &[sized(6)]).code, 0);

    cluster.apply(&sized(6)).silent();
    let audit = || {
        cluster.seaworthy(
            &format!("audit --no-images -n {} -ojson", cluster.namespace),
            "",
        )
    };
    assert_eq!(audit().code, 1);
    cluster
        .apply(&policy("roomy", json!({"replicas": {"max": 6}})))
        .silent();
    assert!(
        audit().ok().json()["policy"]
            .as_str()
            .unwrap()
            .contains("Policy \"roomy\"")
    );
    assert!(has_row(
        &cluster.seaworthy("doctor", "").stdout,
        "ok",
        &["Policy \"roomy\""]
    ));

    let in_files = |max| policy("roomy", json!({"mode": "audit", "replicas": {"max": max}}));
    assert_eq!(
        [7, 2].map(|max| check("--cluster", &[sized(7), in_files(max)]).code),
        [0, 1]
    );
    assert_eq!(
        check("", &[sized(1), policy("bad", json!({"mod": "warn"}))]).code,
        2
    );
}

#[test]
fn a_mistyped_setting_is_warned_of() {
    let mut cluster = Cluster::new();
    cluster.enter("mistyped");
    let _server = cluster.serve("");
    cluster
        .dry_run(&annotated(sized(1), "max-replica", "5"))
        .warned("\"max-replicas\"");
    cluster
        .kubectl("label namespace mistyped seaworthy.dev/mode=enforced")
        .warned("\"enforce\"");
    eventually("each apply there shows it", || {
        cluster.dry_run(&sized(1)).stderr.contains("mode: enforced")
    });
    cluster
        .kubectl("label namespace mistyped --overwrite seaworthy.dev/mode=enforce")
        .silent();
    cluster.dry_run(&sized(1)).silent();
}

#[test]
fn a_validating_admission_policys_expression_can_be_pasted() {
    let cluster = Cluster::new();
    let expression = "object.spec.template.spec.containers.all(i, c, \
        quantity(c.resources.limits.memory).isLessThan(quantity('1Gi')) && c.image.find('^[^/]+') == 'r.test') \
        && url('https://r.test:5000/a').getPort() == '5000' && cidr('10.0.0.0/8').containsIP(ip('10.1.2.3')) \
        && [1, 2].isSorted() && [1, 2].sum() == 3";
    let limited =
        |memory: &str| deployment("web", json!({"resources": {"limits": {"memory": memory}}}));
    let objects = [
        limited("512Mi"),
        limited("2Gi"),
        deployment("web", json!({})),
    ];
    let admitted = || {
        objects
            .each_ref()
            .map(|object| cluster.dry_run(object).code == 0)
    };

    let rules = json!([{"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["deployments"]}]);
    let matching =
        json!({"resourceRules": rules, "namespaceSelector": only_in(&cluster.namespace)});
    let upstream = list(
        [
            (
                "ValidatingAdmissionPolicy",
                json!({"matchConstraints": matching, "validations": [{"expression": expression}]}),
            ),
            (
                "ValidatingAdmissionPolicyBinding",
                json!({"policyName": "pasted", "validationActions": ["Deny"]}),
            ),
        ]
        .map(|(kind, spec)| custom("admissionregistration.k8s.io/v1", kind, "pasted", spec)),
    );
    cluster.apply(&upstream).ok();
    eventually("the API server evaluates it", || {
        admitted() == [true, false, false]
    });
    cluster
        .kubectl_with("delete -f-", &upstream.to_string())
        .ok();
    eventually("it has stopped", || admitted() == [true; 3]);

    for (on_error, expected) in [
        ("Fail", [true, false, false]),
        ("Ignore", [true, false, true]),
    ] {
        let rule = json!({"name": "pasted", "expression": expression, "message": "m", "fix": "f", "failurePolicy": on_error});
        let _server = cluster.serve(&json!({"customRules": [rule]}).to_string());
        assert_eq!(admitted(), expected);
    }
}
