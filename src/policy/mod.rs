//! The policy: the embedded default, overlaid with the user's file.

pub mod action;
mod file;
pub mod objects;
pub mod waiver;

use crate::rules::rule::Check;
use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use action::{Action, Mode};
use file::{Discovery, Mistake, PolicyFile, Replicas};
pub use file::{PolicyError, schema};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use serde_saphyr::Spanned;

use crate::analysis::certainty::Certainty;
use crate::analysis::settings::Settings;
use crate::k8s::kind::CustomWorkload;
use crate::k8s::objects::Crd;
use crate::k8s::selector::LabelSelector;
use crate::k8s::workload::BUILT_IN;
use crate::rules;
use crate::rules::custom::CustomRule;
use crate::rules::rule::Rule;
use crate::text::{UnknownName, glob};

const EMBEDDED_FILES: [&str; 3] = [
    include_str!("../../policies/default.yaml"),
    include_str!("../../policies/tools.yaml"),
    include_str!("../../policies/programs.yaml"),
];

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// What it is made of, over the embedded one.
    pub sources: Vec<String>,
    /// The text of its file.
    pub file_text: Option<Arc<str>>,
    /// For each key that a source has set, such as `rules.missing-key`: the last source that did.
    pub set_by: BTreeMap<String, String>,
    pub mode: Mode,
    /// It takes the place of any mode that a file or an object sets.
    forced_mode: Option<Mode>,
    /// For `check --mode`, which no label among the files may overrule.
    pub ignores_mode_labels: bool,
    git_ops: Vec<String>,
    pub help_url: Option<String>,
    /// The Policy objects that hold only in some namespaces, in the order in which they apply.
    scoped: Vec<Arc<Scoped>>,
    /// This policy with some of those laid over it, by their indexes.
    for_namespaces: Arc<Mutex<HashMap<Vec<usize>, Arc<Policy>>>>,
    warn_only_namespaces: Vec<String>,
    actions: HashMap<String, Action>,
    /// Certainties that deny under `deny` and `patch`, besides those that always do.
    pub also_deny: Vec<Certainty>,
    pub waivers: Vec<waiver::Waiver>,
    never_waive_by_annotation: Vec<String>,
    pub annotation_waivers: waiver::AnnotationWaivers,
    pub custom_rules: Vec<Arc<CustomRule>>,
    discovery: Discovery,
    pub settings: Arc<Settings>,
}

#[derive(Debug)]
struct Scoped {
    selector: LabelSelector,
    source: String,
    json: String,
    patches_workloads: bool,
}

impl Policy {
    pub fn embedded() -> Self {
        static EMBEDDED: LazyLock<Policy> = LazyLock::new(|| {
            let mut policy = Policy::default();
            for text in EMBEDDED_FILES {
                policy.overlay(
                    PolicyFile::parse(text, "the embedded policy")
                        .expect("a test loads the embedded policy"),
                );
            }
            policy
        });
        EMBEDDED.clone()
    }

    /// The embedded policy, overlaid with `text`. `name` is what errors call it.
    pub fn parse(text: &str, name: &str) -> Result<Self, PolicyError> {
        let file = PolicyFile::parse(text, name)?;
        match &file.namespace_selector {
            Some(selector) => Err(PolicyError::new(
                name,
                Some(selector.referenced.line()),
                Mistake::SelectorInFile,
            )),
            None => Self {
                file_text: Some(text.into()),
                ..Self::embedded()
            }
            .overlaid_with(file, name),
        }
    }

    fn overlaid_with(mut self, file: PolicyFile, name: &str) -> Result<Self, PolicyError> {
        self.lay_over(file, name)?;
        Ok(self)
    }

    /// After an error, the policy is as it was.
    fn lay_over(&mut self, mut file: PolicyFile, name: &str) -> Result<(), PolicyError> {
        // Each denies unless `rules` says otherwise, and replaces an earlier source's rule of its name.
        for rule in self.check(&mut file, name)? {
            self.custom_rules
                .retain(|earlier| earlier.name != rule.name);
            self.actions.insert(rule.name.clone(), Action::Deny);
            self.set_by
                .insert(format!("rules.{}", rule.name), name.to_owned());
            self.custom_rules.push(rule.into());
        }
        let replicas = file.replicas.as_ref().map(|replicas| &replicas.value);
        let single = [
            ("mode", file.mode.is_some()),
            (
                "replicas.max",
                replicas.is_some_and(|replicas| replicas.max.is_some()),
            ),
            (
                "replicas.hardMax",
                replicas.is_some_and(|replicas| replicas.hard_max.is_some()),
            ),
        ];
        let of_rules = file
            .rules
            .iter()
            .flatten()
            .map(|(rule, _)| format!("rules.{}", rule.0));
        let keys = single
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(key, _)| key.to_owned())
            .chain(of_rules);
        self.set_by.extend(keys.map(|key| (key, name.to_owned())));
        self.overlay(file);
        self.sources.push(name.to_owned());
        Ok(())
    }

    pub fn load(path: Option<&Path>) -> Result<Self, PolicyError> {
        let Some(path) = path else {
            return Ok(Self::embedded());
        };
        Self::parse(&read_text(path)?, &path.display().to_string())
    }

    /// A file or a Policy object, as it holds in a namespace that it selects.
    pub fn load_where_selected(path: &Path) -> Result<Self, PolicyError> {
        let name = path.display().to_string();
        Self::embedded().overlaid_with(PolicyFile::parse(&read_text(path)?, &name)?, &name)
    }

    /// Adds the kinds that have a scale subresource, and that it neither lists nor leaves out.
    pub fn discover(&mut self, definitions: impl IntoIterator<Item = impl Borrow<Crd>>) {
        let is_excluded = |found: &CustomWorkload| {
            let names = [
                &found.kind,
                &found.group,
                &format!("{}.{}", found.resource, found.group),
            ];
            self.discovery
                .exclude
                .iter()
                .any(|pattern| names.iter().any(|name| glob(pattern, name)))
        };
        let all = definitions
            .into_iter()
            .filter_map(|definition| definition.borrow().scalable_kind());
        for found in
            all.filter(|found| self.discovery.enabled != Some(false) && !is_excluded(found))
        {
            if CustomWorkload::find(&self.settings.workloads, &found.group, &found.kind).is_none() {
                Arc::make_mut(&mut self.settings).workloads.push(found);
            }
        }
    }

    pub fn origin(&self) -> String {
        let scoped = self
            .scoped
            .iter()
            .map(|scoped| format!("{} where it selects", scoped.source));
        let all: Vec<_> = self.sources.iter().cloned().chain(scoped).collect();
        if all.is_empty() {
            "the embedded policy".to_owned()
        } else {
            all.join(", ")
        }
    }

    pub fn force_mode(&mut self, mode: Option<Mode>) {
        self.forced_mode = mode.or(self.forced_mode);
        self.mode = self.forced_mode.unwrap_or(self.mode);
    }

    /// Takes a user's name or a field manager.
    pub fn is_git_ops(&self, name: &str) -> bool {
        self.git_ops.iter().any(|pattern| glob(pattern, name))
    }

    pub fn only_warns_in(&self, namespace: &str) -> bool {
        self.warn_only_namespaces
            .iter()
            .any(|pattern| crate::text::glob(pattern, namespace))
    }

    /// A copy in which these rules patch, unless they are off, and no other runs.
    pub fn patching_only(&self, rules: &[&str]) -> Self {
        let enabled = rules.iter().filter(|rule| self.action(rule) != Action::Off);
        Self {
            actions: enabled
                .map(|rule| (rule.to_string(), Action::Patch))
                .collect(),
            ..self.clone()
        }
    }

    /// A copy in which this rule denies, and no other runs.
    pub fn with_only(&self, rule: &str) -> Self {
        Self {
            actions: HashMap::from_iter([(rule.to_owned(), Action::Deny)]),
            ..self.clone()
        }
    }

    pub fn action(&self, rule: &str) -> Action {
        self.actions.get(rule).copied().unwrap_or(Action::Off)
    }

    /// Those that are not off, and that no custom rule replaces.
    pub fn built_in_rules(&self) -> impl Iterator<Item = (&'static Rule, Action)> {
        let kept = rules::ALL
            .iter()
            .filter(|rule| !self.has_custom_rule(rule.name));
        kept.map(|rule| (*rule, self.action(rule.name)))
            .filter(|(_, action)| *action != Action::Off)
    }

    pub fn bars_annotation_for(&self, rule: &str) -> bool {
        self.never_waive_by_annotation
            .iter()
            .any(|pattern| glob(pattern, rule))
    }

    pub fn has_custom_rule(&self, name: &str) -> bool {
        self.custom_rules.iter().any(|rule| rule.name == name)
    }

    /// Whether the mutating webhook has anything to do for objects other than new Pods, in any namespace.
    pub fn patches_workloads(&self) -> bool {
        self.scoped.iter().any(|scoped| scoped.patches_workloads)
            || self
                .built_in_rules()
                .any(|(rule, action)| patches_workloads(rule.name, action))
    }

    /// The mistakes that show only beside the policy that it overlays.
    /// Returns the file's custom rules, compiled.
    fn check(&self, file: &mut PolicyFile, name: &str) -> Result<Vec<CustomRule>, PolicyError> {
        let own_rules = self.compile_custom_rules(file, name)?;
        let fail = |line: u64, mistake| Err(PolicyError::new(name, Some(line), mistake));
        let known: Vec<&str> = rules::names()
            .map(|name| -> &str { name })
            .chain(self.custom_rules.iter().map(|rule| rule.name.as_str()))
            .chain(own_rules.iter().map(|rule| rule.name.as_str()))
            .collect();
        let keys = file
            .rules
            .iter()
            .flat_map(BTreeMap::keys)
            .map(|rule| (&rule.0, rule.1, false));
        let unwaivable = file
            .never_waive_by_annotation
            .iter()
            .flatten()
            .map(|rule| (&rule.0, rule.1, true));
        let waived = file.waivers.iter().flatten().flat_map(|waiver| {
            waiver
                .value
                .rules
                .iter()
                .flatten()
                .map(|rule| (rule, waiver.referenced.line(), true))
        });
        let is_known = |rule: &str, may_be_glob: bool| {
            known
                .iter()
                .any(|name| *name == rule || (may_be_glob && glob(rule, name)))
        };
        if let Some((rule, line, _)) = keys
            .chain(unwaivable)
            .chain(waived)
            .find(|(rule, _, may_be_glob)| !is_known(rule, *may_be_glob))
        {
            return fail(line, UnknownName::new("rule", rule, &known).into());
        }
        if let Some(Spanned {
            value:
                Replicas {
                    max: Some(max),
                    hard_max,
                },
            referenced,
            ..
        }) = &file.replicas
        {
            let hard_max = hard_max.map_or(self.settings.hard_max_replicas, i64::from);
            if i64::from(*max) > hard_max {
                return fail(referenced.line(), Mistake::MaxAboveHardMax(*max, hard_max));
            }
        }
        if let Some(entry) = file
            .workloads
            .iter()
            .flatten()
            .find(|entry| entry.value.count_field().is_none() && entry.value.template.is_none())
        {
            return fail(
                entry.referenced.line(),
                Mistake::EmptyWorkload(entry.value.kind.clone()),
            );
        }
        for entry in file.workloads.iter().flatten() {
            if let Some(field) = entry.value.malformed_name() {
                return Err(PolicyError::new(
                    name,
                    Some(entry.referenced.line()),
                    Mistake::WorkloadName(field),
                ));
            }
        }
        Ok(own_rules)
    }

    fn compile_custom_rules(
        &self,
        file: &mut PolicyFile,
        name: &str,
    ) -> Result<Vec<CustomRule>, PolicyError> {
        let custom = self
            .settings
            .workloads
            .iter()
            .chain(file.workloads.iter().flatten().map(|entry| &entry.value));
        let kinds: Vec<&str> = custom
            .map(|entry| entry.kind.as_str())
            .chain(BUILT_IN.map(|(_, kind, _)| kind))
            .collect();
        let (mut own_names, mut compiled) = (HashSet::default(), Vec::new());
        for definition in file.custom_rules.take().into_iter().flatten() {
            let line = definition.name.referenced.line();
            let rule = definition
                .compile(&kinds)
                .map_err(|(line, error)| PolicyError::new(name, Some(line), error.into()))?;
            if !own_names.insert(rule.name.clone()) {
                return Err(PolicyError::new(
                    name,
                    Some(line),
                    Mistake::RepeatedRule(rule.name),
                ));
            }
            compiled.push(rule);
        }
        Ok(compiled)
    }

    /// Single values are replaced. The entries of lists go before those that are there, and so win.
    fn overlay(&mut self, file: PolicyFile) {
        self.mode = self.forced_mode.or(file.mode).unwrap_or(self.mode);
        self.help_url = file.help_url.or(self.help_url.take());
        self.git_ops.extend(file.git_ops.into_iter().flatten());
        self.warn_only_namespaces = file
            .warn_only_namespaces
            .unwrap_or_else(|| self.warn_only_namespaces.clone());
        self.actions.extend(
            file.rules
                .into_iter()
                .flatten()
                .map(|(name, action)| (name.0, action)),
        );
        self.also_deny.extend(file.also_deny.into_iter().flatten());
        self.never_waive_by_annotation.extend(
            file.never_waive_by_annotation
                .into_iter()
                .flatten()
                .map(|rule| rule.0),
        );
        prepend(
            &mut self.waivers,
            file.waivers
                .into_iter()
                .flatten()
                .map(|waiver| waiver.value),
            |new, old| new.name.is_some() && new.name == old.name,
        );
        self.annotation_waivers = file
            .annotation_waivers
            .unwrap_or_default()
            .or(self.annotation_waivers);
        let is_ceiling_fixed = rules::ALL.iter().any(|rule| {
            matches!(rule.check, Check::Count(_)) && self.bars_annotation_for(rule.name)
        });
        let discovery = file.discovery.unwrap_or_default();
        self.discovery.enabled = discovery.enabled.or(self.discovery.enabled);
        self.discovery.exclude.extend(discovery.exclude);

        let settings = Arc::make_mut(&mut self.settings);
        if settings.rule_names.len() != self.actions.len() {
            settings.rule_names = self.actions.keys().cloned().collect();
        }
        settings.is_ceiling_fixed = is_ceiling_fixed;
        settings.images = file.images.unwrap_or_default().or(settings.images.clone());
        settings.rehearsal = file
            .rehearsal
            .unwrap_or_default()
            .or(settings.rehearsal.clone());
        let replicas = file
            .replicas
            .map(|replicas| replicas.value)
            .unwrap_or_default();
        settings.hard_max_replicas = replicas
            .hard_max
            .map_or(settings.hard_max_replicas, i64::from);
        settings.max_replicas = replicas
            .max
            .map_or(settings.max_replicas, i64::from)
            .min(settings.hard_max_replicas);
        settings.storms = file.storms.unwrap_or_default().or(settings.storms.clone());
        prepend(
            &mut settings.registries,
            file.registries.into_iter().flatten(),
            |_, _| false,
        );
        settings
            .block_provisioners
            .extend(file.block_provisioners.into_iter().flatten());
        settings
            .programs
            .extend(file.programs.into_iter().flatten());
        prepend(
            &mut settings.injectors,
            file.injectors.into_iter().flatten(),
            |new, old| new.name == old.name,
        );
        prepend(
            &mut settings.workloads,
            file.workloads
                .into_iter()
                .flatten()
                .map(|entry| entry.value),
            |new, old| (&new.group, &new.kind) == (&old.group, &old.kind),
        );
    }
}

fn read_text(path: &Path) -> Result<String, PolicyError> {
    let bytes = std::fs::read(path)
        .map_err(|error| PolicyError::new(&path.display().to_string(), None, error.into()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn patches_workloads(rule: &str, action: Action) -> bool {
    action == Action::Patch && rules::named(rule).is_some_and(|known| !known.patches_only_pods())
}

fn prepend<T>(list: &mut Vec<T>, entries: impl Iterator<Item = T>, replaces: fn(&T, &T) -> bool) {
    let entries: Vec<T> = entries.collect();
    list.retain(|old| !entries.iter().any(|new| replaces(new, old)));
    list.splice(..0, entries);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Policy::parse(text, "p.yaml").unwrap_err().to_string()
    }

    #[test]
    fn the_default_names_every_rule_and_warns_with_advisory_ones() {
        let policy = Policy::embedded();
        for rule in rules::ALL {
            // An upgrade changes a ConfigMap before its Deployment, so an edit may be denied only on request.
            let warns = rule.advisory || matches!(rule.check, rules::rule::Check::Edit);
            assert_eq!(
                policy.action(rule.name) == Action::Warn,
                warns,
                "{}",
                rule.name
            );
            assert_ne!(policy.action(rule.name), Action::Off, "{}", rule.name);
        }
    }

    #[test]
    fn a_file_changes_only_what_it_names() {
        let policy = Policy::parse(
            "\u{feff}rules:\r\n  probe-port: off\r\nreplicas: {max: 5}\r\nregistries:\r\n",
            "p",
        )
        .unwrap();
        assert_eq!(
            (policy.action("probe-port"), policy.action("bad-mount")),
            (Action::Off, Action::Deny)
        );
        assert_eq!(
            (
                policy.settings.max_replicas,
                policy.settings.hard_max_replicas
            ),
            (5, 1000)
        );
        assert_eq!(
            Policy::parse("# nothing yet\n", "p").unwrap().mode,
            Mode::Enforce
        );
    }

    #[test]
    fn mistakes_are_named_with_their_line_and_the_nearest_name() {
        let mistakes = [
            "mode: warn\nreplica: {max: 5}",
            "replicas:\n  max: 5\n  hardmax: 6",
            "rules:\n  probe-port: warn\n  unmounted-paths: deny",
            "rules:\n  probe-port: deny\n  bad-mount: warning",
            "registries:\n  - host: a\n    credential: required",
            "\nreplicas: {max: 5, hardMax: 4}",
            "replicas: {max: lots}",
            "apiVersion: v1",
            "mode: [",
        ];
        insta::assert_snapshot!(mistakes.map(error).join("\n"));
    }

    #[test]
    fn a_workload_entry_must_name_what_the_api_server_could_serve() {
        for (names, field) in [
            ("version: '', resource: as", "version"),
            ("version: v1, resource: '*'", "resource"),
        ] {
            let text = format!(
                "workloads: [{{group: a.test, kind: A, replicas: spec.replicas, {names}}}]"
            );
            assert!(
                Policy::parse(&text, "p")
                    .unwrap_err()
                    .reason()
                    .contains(field)
            );
        }
    }
}
