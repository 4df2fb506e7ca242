//! Whether an installation is reached, and if not, why. A webhook that fails open gives no other sign.

mod grade;
mod metrics;
mod rehearsal;

use std::time::Duration;

use k8s_openapi::api::admissionregistration::v1::ServiceReference;
use tokio::time::timeout;

use crate::certs::certificate::{validity, verify};
use crate::cluster::api_server::ApiServer;
use crate::cluster::canary::{Canary, send_canary};
use crate::cluster::client::{describe, status_of};
use crate::cluster::installed_policy::InstalledPolicy;
use crate::cluster::live::Live;
use crate::cluster::webhooks::{MUTATING, VALIDATING, Webhook, backing, list_webhooks};
use crate::evidence::inventory::Backing;
use crate::evidence::lookup::Lookup;
use crate::k8s::json::decode;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Marker, Object};
use crate::k8s::selector::LabelSelector;
use crate::text::counted;

const FARGATE_HINT: &str =
    "On EKS Fargate the kubelet answers on port 10250, so set the chart's port to another.";
const TIMEOUT: Duration = Duration::from_secs(10);

pub use grade::{Diagnosis, Grade};

pub async fn diagnose(live: &Live, namespace: &str) -> Vec<Diagnosis> {
    let (mut results, webhooks) = (Vec::new(), list_webhooks(live).await);
    let is_installed = webhooks.as_ref().map_or(true, |all| {
        all.iter()
            .any(|webhook| webhook.spec.name.ends_with(".seaworthy.dev"))
    });
    match webhooks {
        Err(error) => results.push((Grade::Unknown, "configuration", describe(&error))),
        Ok(all) => {
            for kind in [MUTATING, VALIDATING] {
                let ours: Vec<_> = all
                    .iter()
                    .filter(|webhook| {
                        webhook.kind == kind
                            && matches!(
                                webhook.spec.name.as_str(),
                                "mutate.seaworthy.dev" | "validate.seaworthy.dev"
                            )
                    })
                    // The second pair shares its server with the first.
                    .filter(|webhook| !webhook.configuration.ends_with("-discovered"))
                    .collect();
                if ours.is_empty() {
                    results.push((Grade::Bad, "configuration", format!("No {kind} names seaworthy. Install the chart, or run helm upgrade to put it back.")));
                }
                for webhook in ours {
                    let found = examine(live, webhook, namespace).await;
                    results.extend(
                        found
                            .into_iter()
                            .filter(|result| !results.contains(result))
                            .collect::<Vec<_>>(),
                    );
                }
            }
        }
    }
    let (grade, text) = match timeout(4 * TIMEOUT, send_canary(&live.0, namespace)).await {
        Ok(Canary::Answered) => (
            Grade::Good,
            format!("Both webhooks answered a dry run in namespace {namespace:?}."),
        ),
        Ok(Canary::OnlyValidated) => (
            Grade::Bad,
            "The validating webhook answered a dry run, but the mutating one did not.".to_owned(),
        ),
        Ok(Canary::Unanswered) => (
            Grade::Bad,
            format!(
                "seaworthy did not see a dry run in namespace {namespace:?}, so workloads there are not being checked."
            ),
        ),
        Ok(Canary::Failed(error)) => (
            Grade::Bad,
            format!("The dry run failed: {}", describe(&error)),
        ),
        Err(_) => (
            Grade::Bad,
            "The API server did not answer the dry run.".to_owned(),
        ),
    };
    results.push((grade, "canary", text));
    if is_installed {
        results.extend(installed_policy(live, namespace).await);
        results.push(rehearsal::diagnose(live).await);
    }
    results
}

async fn installed_policy(live: &Live, namespace: &str) -> Vec<Diagnosis> {
    let InstalledPolicy {
        mut of_file,
        objects,
        gaps,
    } = match InstalledPolicy::read(live, namespace).await {
        Ok(installed) => installed,
        Err(error) => {
            return vec![(
                Grade::Bad,
                "policy",
                format!("{error}. A new replica would not start."),
            )];
        }
    };
    let ignored = of_file.add_objects(&objects).into_iter();
    let ignored = ignored.map(|(name, error)| {
        (
            Grade::Bad,
            "policy",
            format!("Policy {name:?} is ignored: {}", error.reason()),
        )
    });
    let in_use = (
        Grade::Good,
        "policy",
        format!(
            "In use: {}, in mode {} where a namespace's label sets no other.",
            of_file.origin(),
            of_file.mode.name()
        ),
    );
    if gaps.is_empty() {
        return [in_use].into_iter().chain(ignored).collect();
    }
    gaps.into_iter()
        .map(|gap| (Grade::Unknown, "policy", gap))
        .collect()
}

async fn examine(live: &Live, webhook: &Webhook, namespace: &str) -> Vec<Diagnosis> {
    let policy = if webhook.fails_closed() {
        "closed"
    } else {
        "open"
    };
    let mut results = vec![
        (
            Grade::Good,
            "configuration",
            format!(
                "{} {:?} fails {policy}.",
                webhook.kind, webhook.configuration
            ),
        ),
        selector(live, webhook, namespace).await,
    ];
    let target = &webhook.spec.client_config;
    let ca = String::from_utf8_lossy(target.ca_bundle.as_ref().map_or(&[], |bundle| &bundle.0))
        .into_owned();
    let (route, name) = match (
        &target.service,
        target
            .url
            .as_deref()
            .and_then(|url| url::Url::parse(url).ok()),
    ) {
        (Some(service), _) => {
            let result = endpoints(live, service).await;
            let is_unbacked = result.0 == Grade::Bad;
            results.push(result);
            if is_unbacked {
                return results;
            }
            (
                Route::Service(service),
                format!("{}.{}.svc", service.name, service.namespace),
            )
        }
        (None, Some(url)) => (
            Route::Url(url.origin().ascii_serialization()),
            url.host_str()
                .unwrap_or_default()
                .trim_matches(['[', ']'])
                .to_owned(),
        ),
        (None, None) => return results,
    };
    match route.get(live, "certificate").await {
        Ok(served) => results.push(certificate(&served, &ca, &name)),
        Err(result) => results.push(result),
    }
    results.extend(
        route
            .get(live, "metrics")
            .await
            .map(|metrics| metrics::diagnose(&metrics))
            .unwrap_or_default(),
    );
    results
}

async fn selector(live: &Live, webhook: &Webhook, namespace: &str) -> Diagnosis {
    let read = |selector: &Option<_>| {
        serde_json::to_string(selector)
            .ok()
            .and_then(|json| decode::<LabelSelector>(&json).ok())
            .unwrap_or_default()
    };
    let (grade, text) = match live.get(Kind::Namespace.resource(), "", namespace).await {
        _ if !read(&webhook.spec.object_selector).matches(&Default::default()) => (
            Grade::Bad,
            "An objectSelector leaves out objects without certain labels.".to_owned(),
        ),
        Lookup::Present(json) => match decode::<Object<Marker>>(&json).is_ok_and(|found| {
            read(&webhook.spec.namespace_selector).matches(&found.metadata.labels)
        }) {
            true => (Grade::Good, format!("Namespace {namespace:?} is covered.")),
            false => (
                Grade::Bad,
                format!(
                    "The namespaceSelector leaves out namespace {namespace:?}. If that is meant, try another with --namespace."
                ),
            ),
        },
        Lookup::Absent => (Grade::Bad, format!("There is no namespace {namespace:?}.")),
        Lookup::Unknown => (
            Grade::Unknown,
            format!("Namespace {namespace:?} could not be read."),
        ),
    };
    (grade, "selector", text)
}

async fn endpoints(live: &Live, service: &ServiceReference) -> Diagnosis {
    let ServiceReference {
        namespace, name, ..
    } = service;
    let (grade, text) = match backing(live, service).await {
        Backing::Endpoints(ready) => (
            Grade::Good,
            format!(
                "Service {namespace}/{name} has {}.",
                counted(ready, "ready endpoint")
            ),
        ),
        Backing::NoEndpoints => (
            Grade::Bad,
            format!(
                "Service {namespace}/{name} has no ready endpoints. See: kubectl -n {namespace} describe pods"
            ),
        ),
        Backing::NoService => (
            Grade::Bad,
            format!(
                "Service {namespace}/{name} is gone. Install the chart again, or delete the webhook configurations."
            ),
        ),
        Backing::Unknown => (
            Grade::Unknown,
            format!("The endpoints of Service {namespace}/{name} could not be read."),
        ),
    };
    (grade, "endpoints", text)
}

enum Route<'a> {
    /// Through the API server, so over the same network as its reviews.
    Service(&'a ServiceReference),
    Url(String),
}

impl Route<'_> {
    async fn get(&self, live: &Live, path: &str) -> Result<String, Diagnosis> {
        let unreachable = |why: String| {
            (
                Grade::Bad,
                "network",
                format!(
                    "The server cannot be reached: {why}. Check firewalls and NetworkPolicies, or try hostNetwork. {FARGATE_HINT}"
                ),
            )
        };
        let call = async {
            match self {
                Self::Service(ServiceReference {
                    namespace,
                    name,
                    port,
                    ..
                }) => {
                    let url = format!(
                        "/api/v1/namespaces/{namespace}/services/https:{name}:{}/proxy/{path}",
                        port.unwrap_or(443)
                    );
                    let request = axum::http::Request::get(url)
                        .body(Vec::new())
                        .map_err(|error| unreachable(error.to_string()))?;
                    live.0
                        .request_text(request)
                        .await
                        .map_err(|error| match status_of(&error) {
                            Some(403) => (
                                Grade::Unknown,
                                "certificate",
                                "It could not be examined without the right to get services/proxy."
                                    .to_owned(),
                            ),
                            _ => unreachable(describe(&error)),
                        })
                }
                // Nothing is sent, and the certificate is what we have come to examine.
                Self::Url(origin) => {
                    let client = reqwest::Client::builder()
                        .no_proxy()
                        .tls_danger_accept_invalid_certs(true)
                        .build();
                    let text = async {
                        client?
                            .get(format!("{origin}/{path}"))
                            .send()
                            .await?
                            .text()
                            .await
                    };
                    text.await.map_err(|error| {
                        (
                            Grade::Bad,
                            "endpoints",
                            format!(
                                "Nothing answers at {origin} from here: {}.",
                                describe(&error)
                            ),
                        )
                    })
                }
            }
        };
        timeout(TIMEOUT, call)
            .await
            .unwrap_or_else(|_| Err(unreachable("it timed out".to_owned())))
    }
}

fn certificate(served: &str, ca: &str, name: &str) -> Diagnosis {
    let days = validity(served).map_or(0, |valid| {
        (valid.end - jiff::Timestamp::now().as_second()) / 86400
    });
    let (grade, text) = match verify(served, ca, name) {
        Ok(()) => (Grade::Good, format!("The API server trusts it for {name}, for {days} more days.")),
        Err(_) if ca.is_empty() => (Grade::Bad, "The caBundle is empty. The server's log, or cert-manager's, says why it was not filled in.".to_owned()),
        Err(error) => (Grade::Bad, format!("The caBundle does not vouch for it as {name}: {error}. See certs/README.md. {FARGATE_HINT}")),
    };
    (grade, "certificate", text)
}
