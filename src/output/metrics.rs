//! Prometheus metrics. A label that takes its values from the cluster has a bound on how many there can be.

use crate::k8s::kind::Kind;
use parking_lot::Mutex;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::HashSet;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::cluster::index::{Health, Index};
use crate::engine::decide::Decision;
use crate::engine::verdict::Verdict;
use crate::history::record::{Apply, Noted, Outcome};
use crate::policy::action::{Action, Mode};
use crate::registry::registries::Registries;
use crate::resolve::gaps::Gap;
use crate::sandbox::child::Death;

type Labels<const N: usize> = [(&'static str, Cow<'static, str>); N];

type VaryingLabels = Vec<(&'static str, Cow<'static, str>)>;

const MAX_REGISTRIES: usize = 30;
/// In place of a value past a label's bound. No namespace or host can have this name.
const OTHERS: &str = "(others)";

pub struct Metrics {
    /// How many namespaces may get findings of their own. With none, findings have no such label.
    pub max_namespaces: usize,
    namespaces: Mutex<HashSet<String>>,
    images: Family<Labels<2>, Gauge>,
    secret_access: Family<Labels<1>, Gauge>,
    registry: Registry,
    reviews: Family<Labels<2>, Counter>,
    findings: Family<VaryingLabels, Counter>,
    duration: Family<Labels<1>, Histogram>,
    panics: Family<Labels<1>, Counter>,
    unknown: Family<Labels<1>, Counter>,
    trips: Family<Labels<1>, Counter>,
    rehearsals: Family<Labels<1>, Counter>,
    skips: Family<Labels<1>, Counter>,
    parser_failures: Family<Labels<1>, Counter>,
    outcomes: Family<Labels<3>, Counter>,
    index_objects: Family<Labels<1>, Gauge>,
    index_forbidden: Family<Labels<1>, Gauge>,
    index_current: Family<Labels<1>, Gauge>,
    audit_findings: Family<VaryingLabels, Gauge>,
    image_cache: Gauge,
    image_disk_cache: Gauge,
    image_downloads: Counter,
    pub unparsed: Counter,
    pub certificate_expiry: Gauge,
    pub policy_is_current: Gauge,
    pub ignored_policies: Gauge,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Default for Metrics {
    fn default() -> Self {
        let mut all = Registry::with_prefix("seaworthy");
        let buckets: fn() -> Histogram = || {
            Histogram::new([
                0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 0.5, 1.0, 2.5, 5.0,
            ])
        };
        let metrics = Self {
            reviews: add(
                &mut all,
                "reviews",
                "Reviews, by hook and verdict",
                Family::default(),
            ),
            findings: add(
                &mut all,
                "findings",
                "Findings, by rule, mode and the action that enforce takes",
                Family::default(),
            ),
            duration: add(
                &mut all,
                "review_duration_seconds",
                "Time from a review's last byte to its answer",
                Family::new_with_constructor(buckets),
            ),
            panics: add(
                &mut all,
                "rule_panics",
                "Faults in a rule, which was then left out",
                Family::default(),
            ),
            unparsed: add(
                &mut all,
                "unparsed_objects",
                "Objects admitted because they could not be read",
                Counter::default(),
            ),
            certificate_expiry: add(
                &mut all,
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate ends",
                Gauge::default(),
            ),
            policy_is_current: add(
                &mut all,
                "policy_is_current",
                "Zero while a bad policy file is being ignored",
                Gauge::default(),
            ),
            unknown: add(
                &mut all,
                "unknown_evidence",
                "Look-ups that had no answer, by source",
                Family::default(),
            ),
            rehearsals: add(
                &mut all,
                "rehearsals",
                "Applies that were to be rehearsed, by how that ended",
                Family::default(),
            ),
            trips: add(
                &mut all,
                "breaker_trips",
                "Objects past a limit of the storm breaker, by limit",
                Family::default(),
            ),
            outcomes: add(
                &mut all,
                "outcomes",
                "What became of admitted workloads with a finding, by rule and the action that enforce takes",
                Family::default(),
            ),
            ignored_policies: add(
                &mut all,
                "ignored_policies",
                "Policy objects that are invalid",
                Gauge::default(),
            ),
            skips: add(
                &mut all,
                "skipped_checks",
                "Reviews that left out a check which could have denied, by cause",
                Family::default(),
            ),
            image_disk_cache: add(
                &mut all,
                "image_disk_cache_bytes",
                "Disk space held by the lists of files in layers",
                Gauge::default(),
            ),
            parser_failures: add(
                &mut all,
                "parser_failures",
                "Parser processes that gave no result, by cause",
                Family::default(),
            ),
            image_downloads: add(
                &mut all,
                "image_downloaded_bytes",
                "Bytes of layers downloaded",
                Counter::default(),
            ),
            index_objects: add(
                &mut all,
                "index_objects",
                "Objects in the index, by kind",
                Family::default(),
            ),
            index_forbidden: add(
                &mut all,
                "index_withheld",
                "Whether RBAC keeps a kind from us",
                Family::default(),
            ),
            index_current: add(
                &mut all,
                "index_current",
                "Whether a kind's watch is running",
                Family::default(),
            ),
            image_cache: add(
                &mut all,
                "image_cache_bytes",
                "Memory held by the lists of files in layers",
                Gauge::default(),
            ),
            audit_findings: add(
                &mut all,
                "audit_findings",
                "What the background audit finds now, by rule and action",
                Family::default(),
            ),
            images: add(
                &mut all,
                "images",
                "Images that the cluster uses, by registry and whether they can be read",
                Family::default(),
            ),
            secret_access: add(
                &mut all,
                "secret_access",
                "Whose Secrets may be read: all, listed or none",
                Family::default(),
            ),
            max_namespaces: 0,
            namespaces: Mutex::default(),
            registry: all,
        };
        metrics.start_at_zero();
        metrics
    }
}

impl Metrics {
    /// A series that begins with its first event hides that event from `increase`, and an alert on silence needs zeros.
    fn start_at_zero(&self) {
        self.policy_is_current.set(1);
        self.set_audit_findings(std::iter::empty());
        for rule in crate::rules::ALL {
            let (name, action): ((_, Cow<str>), (_, Cow<str>)) = (
                ("rule", rule.name.into()),
                ("action", if rule.advisory { "warn" } else { "deny" }.into()),
            );
            for outcome in ["failed", "ran"] {
                let _ = self.outcomes.get_or_create(&[
                    name.clone(),
                    action.clone(),
                    ("outcome", outcome.into()),
                ]);
            }
            let _ = self.findings.get_or_create(&vec![
                name.clone(),
                action,
                ("mode", "enforce".into()),
            ]);
            let _ = self.panics.get_or_create(&[name]);
        }
        for hook in ["mutate", "validate"] {
            for verdict in ["denied", "patched", "warned", "allowed"] {
                let _ = self
                    .reviews
                    .get_or_create(&[("hook", hook.into()), ("verdict", verdict.into())]);
            }
            let _ = self.duration.get_or_create(&[("hook", hook.into())]);
        }
        for limit in [
            "maxOwners",
            "maxPodsPerOwner",
            "maxPods",
            "maxFailed",
            "maxCronRuns",
            "declared",
        ] {
            let _ = self.trips.get_or_create(&[("limit", limit.into())]);
        }
        let _ = self.unknown.get_or_create(&[("source", "image".into())]);
        for gap in Gap::ALL {
            let _ = self.skips.get_or_create(&[("cause", gap.name().into())]);
        }
    }

    pub fn count_review(&self, hook: &'static str, verdict: &'static str, took: Duration) {
        self.reviews
            .get_or_create(&[("hook", hook.into()), ("verdict", verdict.into())])
            .inc();
        self.duration
            .get_or_create(&[("hook", hook.into())])
            .observe(took.as_secs_f64());
    }

    /// The first namespaces to have a finding keep their names.
    fn namespace_label(&self, namespace: &str) -> Option<(&'static str, Cow<'static, str>)> {
        if self.max_namespaces == 0 || namespace.is_empty() {
            return None;
        }
        let mut known = self.namespaces.lock();
        if known.len() < self.max_namespaces && namespace.len() <= 63 {
            known.insert(namespace.to_owned());
        }
        Some((
            "namespace",
            if known.contains(namespace) {
                namespace.to_owned().into()
            } else {
                OTHERS.into()
            },
        ))
    }

    pub fn count_finding(&self, decision: &Decision, mode: Mode, namespace: &str) {
        let mut labels = vec![
            ("rule", decision.found.rule.clone().into()),
            ("action", decision.enforced.name().into()),
            ("mode", mode.name().into()),
        ];
        labels.extend(self.namespace_label(namespace));
        self.findings.get_or_create(&labels).inc();
    }

    /// What a verdict had to do without.
    pub fn count_unknown(&self, verdict: &Verdict, unread_images: usize) {
        let kinds = verdict
            .trace
            .unanswered
            .iter()
            .map(|query| query.kind.to_string().into());
        for source in kinds.chain(std::iter::repeat_n("image".into(), unread_images)) {
            self.unknown.get_or_create(&[("source", source)]).inc();
        }
        for rule in &verdict.trace.panicked {
            self.panics
                .get_or_create(&[("rule", rule.clone().into())])
                .inc();
        }
    }

    /// Takes each finding's namespace, rule and action.
    pub fn set_audit_findings<'a>(
        &self,
        findings: impl Iterator<Item = (&'a str, &'a (String, Action))>,
    ) {
        let mut counts: BTreeMap<_, i64> = crate::rules::names()
            .map(|rule| ((rule as &str, Action::Deny, None), 0))
            .collect();
        for (namespace, (rule, action)) in findings {
            *counts
                .entry((rule, *action, self.namespace_label(namespace)))
                .or_default() += 1;
        }
        self.audit_findings.clear();
        for ((rule, action, namespace), count) in counts {
            let mut labels = vec![
                ("rule", rule.to_owned().into()),
                ("action", action.name().into()),
            ];
            labels.extend(namespace);
            self.audit_findings.get_or_create(&labels).set(count);
        }
    }

    pub fn count_outcome(&self, apply: &Apply, outcome: Outcome) {
        for Noted { rule, action, .. } in &apply.findings {
            self.outcomes
                .get_or_create(&[
                    ("rule", rule.clone().into()),
                    ("action", action.name().into()),
                    ("outcome", outcome.name().into()),
                ])
                .inc();
        }
    }

    pub fn count_rehearsal(&self, ending: &'static str) {
        self.rehearsals
            .get_or_create(&[("ending", ending.into())])
            .inc();
    }

    pub fn count_skip(&self, gap: Gap) {
        self.skips
            .get_or_create(&[("cause", gap.name().into())])
            .inc();
    }

    pub fn measure_images(&self, registries: &Registries) {
        let mut by_host = BTreeMap::<String, [i64; 2]>::new();
        for (image, is_readable) in registries.readable.lock().iter() {
            by_host.entry(image.host.clone()).or_default()[usize::from(*is_readable)] += 1;
        }
        let mut by_host = Vec::from_iter(by_host);
        by_host.sort_by_key(|(_, [unreadable, readable])| -(unreadable + readable));
        self.images.clear();
        for (rank, (host, counts)) in by_host.into_iter().enumerate() {
            let host: Cow<str> = if rank < MAX_REGISTRIES {
                host.into()
            } else {
                OTHERS.into()
            };
            for (readable, count) in ["false", "true"].into_iter().zip(counts) {
                self.images
                    .get_or_create(&[("registry", host.clone()), ("readable", readable.into())])
                    .inc_by(count);
            }
        }
        self.image_cache.set(registries.cached_bytes() as i64);
        self.image_disk_cache.set(registries.disk_bytes() as i64);
        self.image_downloads.inner().fetch_max(
            registries.downloaded_bytes(),
            std::sync::atomic::Ordering::Relaxed,
        );
    }

    pub fn measure_parsers(&self) {
        for death in Death::ALL {
            let counter = self
                .parser_failures
                .get_or_create(&[("cause", death.name().into())]);
            counter
                .inner()
                .fetch_max(death.total(), std::sync::atomic::Ordering::Relaxed);
        }
    }

    pub fn count_trip(&self, limit: &str) {
        self.trips
            .get_or_create(&[("limit", limit.to_owned().into())])
            .inc();
    }

    pub fn measure(&self, index: &Index) {
        self.secret_access
            .get_or_create(&[("namespaces", index.secret_access().name().into())])
            .set(1);
        let is_withheld = index
            .secret_parts()
            .any(|(_, part)| part.health(&Kind::Secret) == Health::Forbidden);
        self.index_forbidden
            .get_or_create(&[("kind", Kind::Secret.to_string().into())])
            .set(is_withheld.into());
        for kind in index.kinds() {
            let (labels, health) = ([("kind", kind.to_string().into())], index.health(kind));
            self.index_objects
                .get_or_create(&labels)
                .set(index.count(kind) as i64);
            self.index_forbidden
                .get_or_create(&labels)
                .set((health == Health::Forbidden).into());
            self.index_current
                .get_or_create(&labels)
                .set((health == Health::Current).into());
        }
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
