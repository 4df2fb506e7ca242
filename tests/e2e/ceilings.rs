//! Every way of asking for replicas.

use serde_json::{Value, json};

use crate::harness::*;

const KEDA: &str = "keda.sh/v1alpha1";
const SUMMERWIND: &str = "actions.summerwind.dev/v1alpha1";
const OPERATOR: &str = "system:serviceaccount:operators:manager";

fn replicas(name: &str, count: i64) -> Value {
    merged(
        deployment(name, json!({})),
        json!({"spec": {"replicas": count}}),
    )
}

#[test]
fn autoscalers_are_held_at_the_object_that_a_person_wrote() {
    let cluster = Cluster::new();
    cluster.define(KEDA, &["ScaledObject", "ScaledJob"]);
    cluster.define(
        SUMMERWIND,
        &["HorizontalRunnerAutoscaler", "RunnerDeployment"],
    );
    cluster.define("actions.github.com/v1alpha1", &["AutoscalingRunnerSet"]);
    cluster.define("serving.knative.dev/v1", &["Service"]);
    let _server = cluster.serve("");
    let template = |container| json!({"spec": pod("", container)["spec"]});

    let scaled_object = |most: Value| {
        custom(
            KEDA,
            "ScaledObject",
            "app",
            json!({"scaleTargetRef": {"name": "app"}, "maxReplicaCount": most}),
        )
    };
    cluster.dry_run(&scaled_object(Value::Null)).silent();
    cluster
        .dry_run(&scaled_object(500.into()))
        .denied("spec.maxReplicaCount: 500");
    cluster
        .apply(&annotated(replicas("app", 1), "max-replicas", "500"))
        .silent();
    let stored = cluster.apply(&scaled_object(500.into())).silent().json();

    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"});
    let autoscaler = custom(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "keda-hpa-app",
        json!({"scaleTargetRef": target, "maxReplicas": 5000}),
    );
    cluster
        .create_as(OPERATOR, &under(autoscaler.clone(), &stored))
        .silent();
    let scale = |count, user: &str| {
        cluster.kubectl(&format!(
            "scale deployment app --replicas={count} {}",
            acting_as(user)
        ))
    };
    eventually("its range counts", || scale(900, "").code == 0);
    for user in [
        "",
        "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
    ] {
        scale(5000, user).denied("hardMax");
    }
    cluster
        .kubectl_with("replace -f-", &autoscaler.to_string())
        .denied("spec.maxReplicas: 5000");

    let scaled_job = |most, container| {
        custom(
            KEDA,
            "ScaledJob",
            "j",
            json!({"maxReplicaCount": most, "jobTargetRef": {"template": template(container)}}),
        )
    };
    cluster
        .dry_run(&scaled_job(100, json!({"command": ["echo", "done"]})))
        .silent();
    cluster
        .dry_run(&scaled_job(101, json!({})))
        .denied("spec.maxReplicaCount");
    cluster
        .dry_run(&scaled_job(1, doomed()))
        .denied("resource-unit");

    let runners = |most: Value, container| {
        custom(
            "actions.github.com/v1alpha1",
            "AutoscalingRunnerSet",
            "r",
            json!({"maxRunners": most, "template": template(container)}),
        )
    };
    cluster
        .dry_run(&runners(Value::Null, json!({})))
        .warned("spec.maxRunners: not set");
    cluster
        .dry_run(&runners(4000.into(), json!({})))
        .denied("spec.maxRunners: 4000");
    cluster
        .dry_run(&runners(5.into(), doomed()))
        .denied("resource-unit");

    let horizontal = custom(
        SUMMERWIND,
        "HorizontalRunnerAutoscaler",
        "h",
        json!({"scaleTargetRef": {"name": "r"}, "maxReplicas": 300}),
    );
    let runner_deployment = |count| {
        custom(
            SUMMERWIND,
            "RunnerDeployment",
            "r",
            json!({"replicas": count}),
        )
    };
    cluster.apply(&horizontal).denied("spec.maxReplicas: 300");
    cluster
        .apply(&annotated(horizontal, "max-replicas", "300"))
        .silent();
    cluster.apply(&runner_deployment(300)).silent();
    cluster
        .apply(&runner_deployment(301))
        .denied("spec.replicas: 301");

    let service = |annotations: Value| {
        let container = json!({"name": null, "args": ["--port=$(PORT)"], "readinessProbe": {"tcpSocket": {"port": 0}}});
        let template = merged(
            template(container),
            json!({"metadata": {"annotations": annotations}}),
        );
        cluster.dry_run(&custom(
            "serving.knative.dev/v1",
            "Service",
            "s",
            json!({"template": template}),
        ))
    };
    service(json!({"autoscaling.knative.dev/max-scale": "10"})).silent();
    service(json!({"autoscaling.knative.dev/maxScale": "500"})).denied("maxScale]: 500");
    service(json!({"autoscaling.knative.dev/max-scale": "0"})).warned("max-scale]: 0");
    cluster.kubectl("create namespace knative-serving").ok();
    cluster
        .kubectl(
            "create configmap config-autoscaler --from-literal=max-scale=20 -n knative-serving",
        )
        .ok();
    eventually("the cluster's default counts", || {
        service(json!({})).stderr.is_empty()
    });
}

fn sized(group: &str, kind: &str) -> Value {
    let mut definition = definition(group, "v1", kind);
    definition["spec"]["versions"][0]["subresources"]["scale"]["specReplicasPath"] =
        ".spec.size".into();
    definition
}

#[test]
fn a_kind_with_a_scale_subresource_is_found_while_serving() {
    let cluster = Cluster::new();
    let _server = cluster.serve("discovery: {exclude: [herds.*]}");
    ["Pool", "Herd"]
        .iter()
        .for_each(|kind| cluster.install(&sized("found.example.com", kind)));
    let of = |kind, size| custom("found.example.com/v1", kind, "p", json!({"size": size}));
    eventually("the webhook follows", || {
        cluster.dry_run(&of("Pool", 1001)).code != 0
    });
    cluster.dry_run(&of("Herd", 1001)).silent();
    cluster
        .apply(&of("Pool", 500))
        .warned("something other than Pods");
    cluster
        .kubectl("scale pool p --replicas=600")
        .warned("ceiling of 100");
    cluster
        .kubectl("scale pool p --replicas=1001")
        .denied("hardMax");
    let files = list([sized("found.example.com", "Pool"), of("Pool", 1001)]).to_string();
    assert_eq!(cluster.seaworthy("check -", &files).code, 1);
}

#[test]
fn a_namespace_sets_the_default_and_nobody_lifts_hard_max_for_themselves() {
    let cluster = Cluster::new();
    let _server = cluster
        .serve("waivers: [{reason: load test, rules: [replica-ceiling], labels: {app: vast}}]");
    let set = |most| {
        cluster
            .kubectl(&format!(
                "annotate --overwrite namespace {} seaworthy.dev/max-replicas={most}",
                cluster.namespace
            ))
            .ok()
    };
    set(5000);
    cluster.dry_run(&replicas("app", 1000)).silent();
    cluster
        .dry_run(&replicas("app", 1001))
        .denied("ceiling of 1000");
    set(10);
    eventually("it is lowered", || {
        cluster
            .dry_run(&replicas("app", 11))
            .stderr
            .contains("the Namespace's annotation")
    });
    cluster
        .dry_run(&annotated(replicas("app", 11), "max-replicas", "11"))
        .silent();

    let waived = |count| annotated(replicas("app", count), "allow", "replica-ceiling");
    assert_eq!(
        cluster
            .dry_run(&waived(500))
            .warned("seaworthy.dev/allow waives it")
            .stderr
            .lines()
            .count(),
        1
    );
    cluster
        .dry_run(&waived(50_000))
        .denied("only a waiver in the policy");
    cluster.dry_run(&replicas("vast", 50_000)).silent();
}

#[test]
fn an_owner_reference_is_no_exemption() {
    let cluster = Cluster::new();
    let _server = cluster.serve("");
    let forged = owned_by(replicas("app", 4000), "apps/v1", "ReplicaSet", "any");
    let replica_set = |version, kind| {
        owned_by(
            merged(replicas("app", 4000), json!({"kind": "ReplicaSet"})),
            version,
            kind,
            "any",
        )
    };
    for object in [
        &forged,
        &replica_set("apps/v1", "Deployment"),
        &replica_set("argoproj.io/v1alpha1", "Rollout"),
    ] {
        for user in ["", OPERATOR] {
            cluster.create_as(user, object).denied("replica-ceiling");
        }
        assert_eq!(cluster.seaworthy("check -", &object.to_string()).code, 1);
    }
    let run = owned_by(job("run", doomed()), "batch/v1", "CronJob", "nightly");
    cluster.create_as("", &run).denied("resource-unit");
    cluster.create_as(&controller("cronjob"), &run).silent();

    let exported = merged(
        run.clone(),
        json!({"metadata": {"uid": "u", "resourceVersion": "1"}}),
    );
    let source = custom(
        "batch/v1",
        "CronJob",
        "nightly",
        json!({"schedule": "@daily", "jobTemplate": {"spec": job("", json!({}))["spec"]}}),
    );
    let codes = [run.clone(), exported, list([run, source])]
        .map(|files| cluster.seaworthy("check -", &files.to_string()).code);
    assert_eq!(codes, [1, 0, 0]);
}
