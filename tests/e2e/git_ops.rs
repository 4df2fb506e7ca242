//! Helm, Flux and Argo CD, and the objects that controllers will make.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;
use crate::install::helm;
use crate::repositories::{CHART, Repository, path_with};

#[test]
fn a_denials_first_line_stands_alone() {
    let cluster = Cluster::new();
    let _server = cluster.serve("");
    let reply = cluster.dry_run(&deployment(
        "web",
        merged(doomed(), json!({"image": "r.test/App:1"})),
    ));
    let first = reply.stderr.lines().next().unwrap();
    assert!(
        [
            "Deployment \"web\" would",
            "(2 findings in all): [",
            "Fix: "
        ]
        .iter()
        .all(|part| first.contains(part)),
        "{first}"
    );
}

#[test]
fn a_warning_on_a_git_ops_apply_becomes_an_event() {
    let cluster = Cluster::new();
    let (_server, _tidy) = (cluster.serve(""), Tidy(&cluster));
    let waiting = |name| deployment(name, reading("absent", "a"));
    cluster
        .apply(&waiting("by-hand"))
        .warned("[missing-object]");
    cluster
        .create_as(
            "system:serviceaccount:argocd:argocd-application-controller",
            &waiting("by-argo"),
        )
        .ok();
    cluster
        .kubectl_with(
            "apply --server-side --field-manager=kustomize-controller -f-",
            &waiting("by-flux").to_string(),
        )
        .ok();
    eventually("both have one, and the person's has none", || {
        let names =
            "get events --sort-by=.involvedObject.name -ojsonpath={.items[*].involvedObject.name}";
        cluster.kubectl(names).stdout == "by-argo by-flux"
    });
}

#[test]
fn a_dry_run_passes_a_fault_that_the_same_commits_service_account_fixes() {
    let cluster = Cluster::new();
    let _server = cluster.serve("registries: [{host: r.test, credentials: required}]");
    let private = deployment("web", json!({}));
    cluster.dry_run(&private).warned("[pull-secret]");
    cluster.apply(&private).denied("[pull-secret]");
}

#[test]
fn the_runbooks_pre_flight_finds_what_would_stop_a_helm_upgrade_halfway() {
    let cluster = Cluster::new();
    let (_server, _tidy, repository) =
        (cluster.serve(""), Tidy(&cluster), Repository::with(&CHART));
    let shell = |script: &str, values: &str| {
        repository.write("values.yaml", values);
        let script = script
            .replace("RELEASE", "web")
            .replace("CHART", "./chart")
            .replace("NAMESPACE", &cluster.namespace);
        let mut command = Command::new("bash");
        command
            .current_dir(repository.path())
            .env("PATH", path_with(&["helm", "kubectl"]))
            .env("KUBECONFIG", &cluster.kubeconfig);
        run(command.args(["-o", "pipefail", "-c", &script]), "")
    };
    let pre_flight = include_str!("../../docs/runbook.md")
        .lines()
        .find(|line| line.starts_with("helm template RELEASE"))
        .unwrap();
    let upgrade = "helm upgrade --install RELEASE CHART -n NAMESPACE -f values.yaml";
    let stored = || {
        cluster
            .kubectl("get configmap web -ojsonpath={.data.release}")
            .stdout
    };
    shell(upgrade, "release: one").ok();

    let (good, bad) = ("release: two", "{release: two, memory: 128}");
    shell(pre_flight, good).ok();
    shell(pre_flight, bad).denied("[resource-unit]");
    assert_eq!(stored(), "one");
    shell(&format!("{upgrade} --dry-run=server"), bad).ok();
    shell(upgrade, bad).denied("[resource-unit]");
    assert_eq!(stored(), "two");
}

#[test]
fn the_chart_refuses_a_bad_policy_and_suits_aks_and_argo_cd() {
    for (flags, text) in [
        ("policy.mod=warn", "unknown key \"mod\""),
        ("policy.rules.bad-mounts=warn", "unknown rule"),
        ("policy.rules.bad-mount=never", "is none of"),
    ] {
        assert!(
            helm(&format!("--set={flags}")).stderr.contains(text),
            "{flags}"
        );
    }
    let objects: Vec<Value> = serde_saphyr::from_str_multiple(&helm("").ok().stdout).unwrap();
    let configurations = objects
        .iter()
        .filter(|object| object["webhooks"].is_array());
    let annotations = configurations
        .map(|object| &object["metadata"]["annotations"]["admissions.enforcer/disabled"]);
    assert_eq!(Vec::from_iter(annotations), ["true"; 4]);
    let creates_leases =
        json!({"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create"]});
    assert!(objects.iter().any(|object| {
        object["kind"] == "Role"
            && object["rules"]
                .as_array()
                .unwrap()
                .contains(&creates_leases)
    }));
}

#[test]
fn a_secret_that_a_controller_will_make_counts_in_the_cluster_and_in_files() {
    let cluster = Cluster::new();
    let makers = [
        custom(
            "external-secrets.io/v1",
            "ExternalSecret",
            "external",
            json!({"data": [{"secretKey": "tls.key"}]}),
        ),
        custom(
            "bitnami.com/v1alpha1",
            "SealedSecret",
            "sealed",
            json!({"encryptedData": {"tls.key": "AgB"}}),
        ),
        custom(
            "cert-manager.io/v1",
            "Certificate",
            "web",
            json!({"secretName": "issued"}),
        ),
    ];
    makers.iter().for_each(|maker| {
        cluster.define(
            maker["apiVersion"].as_str().unwrap(),
            &[maker["kind"].as_str().unwrap()],
        )
    });
    cluster.apply(&list(makers.clone())).ok();
    let _server = cluster.serve("");
    for (name, maker) in ["external", "sealed", "issued"].into_iter().zip(makers) {
        let [right, wrong] =
            ["tls.key", "tls.pem"].map(|key| deployment("web", reading(name, key)));
        eventually("it is evidence", || {
            cluster.dry_run(&right).stderr.is_empty()
        });
        cluster.dry_run(&wrong).warned("[missing-key]");
        let check = |workload: Value| {
            cluster
                .seaworthy(
                    "check - --fail-on-warnings",
                    &list([maker.clone(), workload]).to_string(),
                )
                .code
        };
        assert_eq!([right, wrong].map(check), [0, 1], "{name}");
    }
}

#[test]
fn a_node_that_karpenter_could_make_counts() {
    let cluster = Cluster::new();
    let mut pools = definition("karpenter.sh", "v1", "NodePool");
    pools["spec"]["scope"] = "Cluster".into();
    pools["spec"]["versions"][0]["subresources"] = json!({});
    cluster.install(&pools);
    let node = object(
        "Node",
        "small",
        json!({"status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "10"}}}),
    );
    let requirements = json!([{"key": "team", "operator": "In", "values": ["ml"]}]);
    let pool = custom(
        "karpenter.sh/v1",
        "NodePool",
        "ml",
        json!({"template": {"spec": {"requirements": requirements}}}),
    );
    let for_team = |team: &str| {
        merged(
            deployment("web", json!({})),
            json!({"spec": {"template": {"spec": {"nodeSelector": {"team": team}}}}}),
        )
    };
    cluster.apply(&node).ok();
    let _server = cluster.serve("");
    let check = |objects: Vec<Value>| {
        cluster
            .seaworthy(
                "check - --cluster --fail-on-warnings",
                &list(objects).to_string(),
            )
            .code
    };
    let in_files = [
        check(vec![for_team("ml")]),
        check(vec![for_team("ml"), pool.clone()]),
    ];
    cluster.apply(&pool).ok();
    eventually("it is evidence", || {
        cluster.dry_run(&for_team("ml")).stderr.is_empty()
    });
    let of_another_team = cluster.dry_run(&for_team("web"));
    cluster.kubectl("delete node/small nodepool/ml").ok();
    of_another_team.warned("[no-node-fits]");
    assert_eq!(in_files, [1, 0]);
}
