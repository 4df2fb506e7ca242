//! Checks the objects of one set of files, for the `check` command.

use crate::analysis::fidelity::Fidelity;
use crate::engine::evaluate::{Found, Trace};
use crate::engine::verdict::Verdict;
use crate::evidence::facts::{Facts, NoFacts};
use crate::evidence::written::{WrittenFiles, WrittenObject};
use crate::k8s::workload::Workload;
use crate::resolve::gaps::unread_kinds;
use crate::rules::rule::Check;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use futures::{StreamExt, stream};
use indicatif::ProgressBar;

use crate::engine::request::Rehearse;
use crate::engine::request::{Author, Purpose, Request};
use crate::evidence::rehearsal::Ending;
use crate::k8s::json::decode;
use crate::k8s::keyring::Credentials;
use crate::k8s::metadata::{Marker, Object};
use crate::k8s::workload::list_items;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::{Manifest, STDIN, by_name, name_of};
use crate::manifests::gap::Subject;
use crate::manifests::origins::{Origin, Origins};
use crate::manifests::unit::Unit;
use crate::manifests::workloads::{is_really_owned, read_workload};
use crate::output::report::{Report, Row};
use crate::policy::Policy;
use crate::resolve::rehearsing::{Attempt, is_new_launch};
use crate::resolve::resolver::Resolved;
use crate::resolve::resolver::{Resolver, Sources};
use crate::text::printable;

const HOOK: &str = "helm.sh/hook";

/// By namespace and name.
pub fn pull_secrets_among(
    manifests: &[Manifest],
    default_namespace: &str,
) -> HashMap<(String, String), Credentials> {
    let secrets = manifests
        .iter()
        .filter(|manifest| manifest.group.is_empty() && manifest.kind == "Secret");
    let key = |secret: &Manifest| {
        (
            secret
                .namespace
                .as_deref()
                .unwrap_or(default_namespace)
                .to_owned(),
            secret.name.clone(),
        )
    };
    secrets
        .map(|secret| (key(secret), Credentials::of_secret(&secret.json)))
        .collect()
}

/// What is the same for all the units of one run.
pub struct Checker<'a> {
    pub default_namespace: &'a str,
    pub policy: &'a Policy,
    /// The policy without the Policy objects among the files, if those and the Namespaces there may not loosen it.
    pub floor: Option<&'a Policy>,
    /// How many workloads may be waiting for a rehearsal.
    pub at_once: usize,
}

/// Helm runs such a hook before it applies the release's other objects.
fn is_early_hook(manifest: &Manifest) -> bool {
    let hooks = || {
        decode::<Object<Marker>>(&manifest.json)
            .ok()?
            .metadata
            .annotations
            .remove(HOOK)
    };
    manifest.json.contains(HOOK)
        && hooks().is_some_and(|hooks| list_items(&hooks).any(|hook| hook == "pre-upgrade"))
}

fn fidelity_of(manifest: &Manifest, unit: &Unit) -> Fidelity {
    Fidelity {
        is_from_helm: unit.fidelity.is_from_helm || manifest.is_from_helm(),
        is_rewritten: manifest.is_rewritten,
        ..unit.fidelity
    }
}

/// A Policy among the files may have said that a custom kind has its count or its template elsewhere.
fn read_under(policy: &Policy, request: &Request) -> Request {
    let (settings, workload) = (&policy.settings, &request.workload);
    let mut request = request.clone();
    if !workload.is_outline
        && let Some(reread) = workload.reread(&workload.json, &settings.workloads)
    {
        if request.author != Author::Person {
            request.author = Author::by_owner(&reread, settings);
        }
        request.workload = reread.into();
    }
    request
}

impl Checker<'_> {
    pub async fn check(
        &self,
        unit: &Unit,
        sources: Sources<'_>,
        progress: &ProgressBar,
        report: &mut Report,
    ) {
        let (manifests, custom) = (&unit.loaded.manifests, &self.policy.settings.workloads);
        let facts_of = |policy: &Policy, is_kept: fn(&&Manifest) -> bool| {
            FileFacts::of(
                manifests.iter().filter(is_kept),
                self.default_namespace,
                &policy.settings.workloads,
            )
        };
        let all = facts_of(self.policy, |_| true);
        let before_upgrade = manifests.iter().any(is_early_hook).then(|| {
            facts_of(self.policy, |manifest| {
                !["ConfigMap", "Secret"].contains(&manifest.kind.as_str())
                    || is_early_hook(manifest)
            })
        });
        let may_loosen = |floor: &&Policy| {
            floor.origin() != self.policy.origin()
                || manifests
                    .iter()
                    .any(|manifest| manifest.kind == "Namespace")
        };
        let floor = self.floor.filter(may_loosen).map(|floor| {
            (
                floor,
                facts_of(floor, |manifest| manifest.kind != "Namespace"),
            )
        });
        let resolver_of = |policy, files| {
            Resolver::new(
                policy,
                Sources {
                    files: Some(files),
                    ..sources
                },
            )
        };
        let mut resolver = resolver_of(self.policy, &all);
        let mut of_hooks = before_upgrade
            .as_ref()
            .map(|files| resolver_of(self.policy, files));
        let mut of_floor = floor
            .as_ref()
            .map(|(policy, files)| resolver_of(policy, files));

        let (origins, by_name) = (Origins::of(unit.built.as_deref()), by_name(manifests));
        let locate = |mut row: Row, manifest: &Manifest| {
            let Origin {
                file,
                line,
                excerpt,
            } = origins.find(manifest, &row.field);
            let source = unit.built.as_ref().map(|_| manifest.file.to_string());
            if let Some(source) = &source {
                row.details
                    .push(format!("As built from {}.", printable(source)));
            } else if let Some(deployer) = &unit.deployer {
                let Subject { kind, name, .. } = &deployer.subject;
                row.details
                    .push(format!("As deployed by {kind} {}.", printable(name)));
            }
            Row {
                file: Some(file),
                line,
                excerpt,
                source,
                ..row
            }
        };
        let unresolved: HashSet<_> = manifests
            .iter()
            .flat_map(|manifest| manifest.unresolved.clone())
            .collect();
        let unresolved: Arc<[String]> = unresolved.into_iter().collect();
        let mut checked = Vec::new();
        for manifest in progress.wrap_iter(manifests.iter()) {
            let errors_before = report.errors.len();
            let fidelity = fidelity_of(manifest, unit);
            let workload = read_workload(
                manifest,
                custom,
                fidelity.is_fragment,
                &mut report.errors,
                &mut report.notes,
            );
            if unit.built.is_some() {
                // A line of a tool's output is no line of any file.
                report.errors[errors_before..]
                    .iter_mut()
                    .for_each(|problem| problem.line = None);
            }
            let Some(workload) = workload else { continue };
            let namespace = manifest
                .namespace
                .as_deref()
                .unwrap_or(self.default_namespace);
            let mut request =
                Request::new(Purpose::Check, workload, namespace, &self.policy.settings);
            request.unresolved = unresolved.clone();
            request.fidelity = fidelity;
            if request.author != Author::Person
                && !is_really_owned(&request.workload, manifest, &by_name)
            {
                request.author = Author::Person;
            }
            let resolved = match &mut of_hooks {
                Some(of_hooks) if is_early_hook(manifest) => of_hooks.resolve(&request).await,
                _ => resolver.resolve(&request).await,
            };
            checked.push((manifest, request, resolved));
        }
        if sources.rehearser.is_some() {
            self.rehearse(&resolver, &mut checked, progress, report)
                .await;
        }
        for (manifest, request, mut resolved) in checked {
            let inferred = std::mem::take(&mut resolved.verdict.trace.inferred).into_iter();
            report.inferred.extend(inferred.map(|(container, entry)| {
                (
                    format!("{} {}, container {container}", manifest.kind, manifest.name),
                    entry,
                )
            }));
            if let Some((policy, of_floor)) = self.floor.zip(of_floor.as_mut()) {
                let under_floor = of_floor.resolve(&read_under(policy, &request)).await;
                resolved.verdict.raise_to(under_floor.verdict);
            }
            report.note_once(resolved.image_notes().collect());
            report.workloads += 1;
            report.add(&request, &resolved.verdict, |row| locate(row, manifest));
        }
        for (manifest, request, verdict) in
            self.between_objects(unit, sources.api_server.is_some(), &all.over(&NoFacts))
        {
            report.add(&request, &verdict, |row| locate(row, manifest));
        }
        report.note_once(Vec::from_iter(unread_kinds(
            resolver.answers.unknown_kinds(),
        )));
    }

    /// The verdicts of the rules that read the files as a whole.
    pub fn between_objects<'u>(
        &self,
        unit: &'u Unit,
        has_cluster: bool,
        facts: &dyn Facts,
    ) -> Vec<(&'u Manifest, Request, Verdict)> {
        let written = |manifest: &'u Manifest| WrittenObject {
            group: &manifest.group,
            kind: &manifest.kind,
            name: &manifest.name,
            namespace: manifest
                .namespace
                .as_deref()
                .unwrap_or(self.default_namespace),
            place: if unit.built.is_some() {
                None
            } else {
                Path::new(&*manifest.file).parent()
            },
            json: &manifest.json,
            unresolved: &manifest.unresolved,
            unset: &manifest.unset,
        };
        let objects: Vec<_> = unit.loaded.manifests.iter().map(written).collect();
        let files = WrittenFiles {
            objects: &objects,
            has_cluster,
            is_exact: !unit.fidelity.is_partial && !unit.fidelity.is_fragment,
        };
        let mut verdicts = Vec::new();
        for (rule, _) in self.policy.built_in_rules() {
            let Check::Files(check) = rule.check else {
                continue;
            };
            for (index, finding) in check(&files) {
                let manifest = &unit.loaded.manifests[index];
                let metadata = decode::<Object<Marker>>(&manifest.json)
                    .map(|object| object.metadata)
                    .unwrap_or_default();
                let object = Workload {
                    kind: manifest.kind.clone(),
                    metadata,
                    ..Workload::default()
                };
                let request = Request::new(
                    Purpose::Check,
                    object,
                    objects[index].namespace,
                    &self.policy.settings,
                );
                let verdict = Verdict::on_findings(
                    vec![Found::new(rule, finding)],
                    Trace::default(),
                    self.policy,
                    &request,
                    facts,
                );
                verdicts.push((manifest, request, verdict));
            }
        }
        verdicts
    }

    async fn rehearse(
        &self,
        resolver: &Resolver<'_>,
        checked: &mut [(&Manifest, Request, Resolved)],
        progress: &ProgressBar,
        report: &mut Report,
    ) {
        let wanted: Vec<_> = checked
            .iter_mut()
            .filter(|(_, request, _)| is_new_launch(request))
            .collect();
        progress.reset();
        progress.set_length(wanted.len() as u64);
        progress.set_message("workloads rehearsed");
        let runs = stream::iter(wanted).map(async |(_, request, resolved)| {
            request.rehearse = Rehearse::Start;
            *resolved = resolver.clone().resolve(request).await;
            progress.inc(1);
            (
                format!(
                    "{} {}/{}",
                    request.workload.kind,
                    request.namespace,
                    request.workload.name()
                ),
                resolved,
            )
        });
        let mut ended: Vec<_> = runs.buffer_unordered(self.at_once).collect().await;
        ended.sort_by(|a, b| a.0.cmp(&b.0));
        let rehearsed = report.rehearsed.get_or_insert(0);
        for (name, resolved) in ended {
            match &resolved.rehearsal {
                Attempt::Made(Ending::Unknown(why), _) => resolved
                    .verdict
                    .trace
                    .notes
                    .push(format!("Its rehearsal showed nothing: {why}.")),
                Attempt::Made(..) => *rehearsed += 1,
                Attempt::Never(why) => report
                    .notes
                    .push(format!("{name} was not rehearsed, since {why}.")),
                Attempt::NotAsked => {}
            }
        }
    }
}

/// A fault in a base is told once, however many overlays share it.
pub fn finish(report: &mut Report, stdin_name: Option<&str>) {
    let (mut seen, stdin) = (HashSet::new(), name_of(Path::new(STDIN)));
    report.findings.retain(|row| {
        row.source.is_none()
            || seen.insert((row.identity(), row.action, row.file.clone(), row.line))
    });
    let of_rows = report
        .findings
        .iter_mut()
        .chain(&mut report.waived)
        .filter_map(|row| row.file.as_mut());
    for file in of_rows
        .chain(report.errors.iter_mut().map(|problem| &mut problem.file))
        .filter(|file| **file == stdin)
    {
        stdin_name.unwrap_or(&stdin).clone_into(file);
    }
}
