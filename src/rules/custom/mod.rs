//! Rules that a policy defines in CEL.

mod defaults;
mod expression;
pub mod functions;
mod libraries;
mod meter;
mod patterns;
mod reads;
mod rewrite;

use crate::k8s::kind::CustomWorkload;
use crate::k8s::workload::BUILT_IN;
use std::collections::{BTreeMap, HashMap};

use cel::Value as Cel;
use expression::{Expression, ExpressionError};
use functions::{EvaluationError, Run, to_cel};
use reads::Reads;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use serde_saphyr::Spanned;

use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::image::ImageConfig;
use crate::k8s::json::pointer;
use crate::k8s::location::Location;
use crate::k8s::workload::Workload;
use crate::rules::finding::Finding;
use crate::text::UnknownName;

const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];
const MAX_FINDINGS: usize = 50;

/// A rule as the policy writes it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "CustomRule")]
pub struct Definition {
    #[schemars(with = "String")]
    pub name: Spanned<String>,
    /// By default, every kind with a Pod template.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    kinds: Vec<Spanned<String>>,
    /// Check each of these containers by itself, as `container`.
    for_each: Option<Containers>,
    /// Each is `variables.NAME` in the expressions after it.
    #[serde(default)]
    variables: Vec<Variable>,
    /// True if the object is fine.
    #[schemars(with = "String")]
    expression: Spanned<String>,
    message: String,
    /// Gives a message that holds values from the object.
    #[schemars(with = "Option<String>")]
    message_expression: Option<Spanned<String>>,
    fix: String,
    /// With `Fail`, an expression that gives an error counts as false.
    #[serde(default)]
    failure_policy: FailurePolicy,
    /// Whether the annotation `seaworthy.dev/allow` can waive it.
    #[serde(default)]
    waivable: bool,
    #[serde(default)]
    examples: Examples,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Containers {
    /// Init, sidecar and ordinary containers.
    Container,
    OrdinaryContainer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
enum FailurePolicy {
    #[default]
    Ignore,
    Fail,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Variable {
    name: String,
    #[schemars(with = "String")]
    expression: Spanned<String>,
}

/// What `seaworthy test` runs.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    pub fails: Vec<CustomExample>,
    pub passes: Vec<CustomExample>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CustomExample {
    /// A whole object.
    pub object: Option<Value>,
    /// Short for a Deployment with this Pod spec.
    pub pod_spec: Option<Value>,
    pub old_object: Option<Value>,
    /// Other objects of the cluster.
    pub given: Vec<Value>,
    pub images: BTreeMap<String, ExampleImage>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExampleImage {
    /// As in an image's config: `User`, `Entrypoint`, `Cmd`, `Env` and `WorkingDir`.
    #[schemars(with = "Value")]
    pub config: ImageConfig,
    pub files: Vec<String>,
}

#[derive(Debug)]
pub struct CustomRule {
    pub name: String,
    kinds: Vec<String>,
    for_each: Option<Containers>,
    variables: Vec<(String, Expression)>,
    expression: Expression,
    pub source: String,
    pub message: String,
    message_expression: Option<Expression>,
    pub fix: String,
    failure_policy: FailurePolicy,
    pub is_waivable: bool,
    reads: Reads,
    pub examples: Examples,
}

/// The request, as expressions see it.
pub struct Input {
    pub object: Value,
    pub old_object: Value,
    pub request: Value,
}

impl Input {
    /// `is_defaulted`: the API server has filled in its defaults.
    pub fn new(scope: &Scope, mut request: Value, is_defaulted: bool) -> Self {
        let read = |workload: &Workload| serde_json::from_str(&workload.json).unwrap_or_default();
        let mut object: Value = read(scope.workload);
        describe_type(&mut request, &object, scope);
        if !is_defaulted {
            defaults::apply(&mut object, scope.workload, scope.cluster.namespace);
        }
        Self {
            object,
            old_object: scope.previous.map(read).unwrap_or_default(),
            request,
        }
    }
}

fn describe_type(request: &mut Value, object: &Value, scope: &Scope) {
    let Workload { group, kind, .. } = scope.workload;
    let version = object["apiVersion"]
        .as_str()
        .and_then(|text| text.rsplit('/').next());
    let resource = match CustomWorkload::find(&scope.settings.workloads, group, kind) {
        Some(entry) => Some(entry.resource.as_str()),
        None => BUILT_IN
            .iter()
            .find(|known| known.1 == kind)
            .map(|known| known.2),
    };
    for field in ["kind", "requestKind"] {
        request[field] = json!({"group": group, "version": version, "kind": kind});
    }
    for field in ["resource", "requestResource"] {
        request[field] = json!({"group": group, "version": version, "resource": resource});
    }
}

#[derive(Debug, thiserror::Error)]
pub enum DefinitionError {
    #[error("{0:?} must be lower-case letters, digits and dashes")]
    Name(String),
    #[error("rule {0}: {1}")]
    Kind(String, UnknownName),
    #[error("rule {0}: {1}")]
    Expression(String, ExpressionError),
}

impl Definition {
    /// `kinds`: those that are workloads at all. The error comes with its line.
    pub fn compile(self, kinds: &[&str]) -> Result<CustomRule, (u64, DefinitionError)> {
        let name = self.name.value;
        if name.is_empty()
            || !name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        {
            return Err((self.name.referenced.line(), DefinitionError::Name(name)));
        }
        if let Some(kind) = self
            .kinds
            .iter()
            .find(|kind| !kinds.contains(&kind.value.as_str()))
        {
            return Err((
                kind.referenced.line(),
                DefinitionError::Kind(name, UnknownName::new("kind", &kind.value, kinds)),
            ));
        }
        let mut known = vec![
            "object",
            "oldObject",
            "request",
            "namespaceObject",
            "params",
            "variables",
            "podSpec",
            "containers",
        ];
        known.extend(self.for_each.map(|_| "container"));
        let declared: Vec<&str> = self
            .variables
            .iter()
            .map(|variable| variable.name.as_str())
            .collect();
        let compile = |source: &Spanned<String>, declared: &[&str]| {
            Expression::compile(&source.value, &known, declared).map_err(|error| {
                (
                    source.referenced.line() + error.line_in(&source.value) - 1,
                    DefinitionError::Expression(name.clone(), error),
                )
            })
        };
        let mut variables = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            variables.push((
                variable.name.clone(),
                compile(&variable.expression, &declared[..index])?,
            ));
        }
        let expression = compile(&self.expression, &declared)?;
        Ok(CustomRule {
            reads: Reads::of(
                variables
                    .iter()
                    .map(|(name, value)| (name.as_str(), &value.tree)),
                &expression.tree,
            ),
            variables,
            expression,
            is_waivable: self.waivable,
            message_expression: self
                .message_expression
                .as_ref()
                .map(|source| compile(source, &declared))
                .transpose()?,
            source: self.expression.value,
            kinds: self.kinds.into_iter().map(|kind| kind.value).collect(),
            for_each: self.for_each,
            message: self.message,
            fix: self.fix,
            failure_policy: self.failure_policy,
            examples: self.examples,
            name,
        })
    }
}

impl CustomRule {
    pub fn applies_to(&self, scope: &Scope) -> bool {
        let workload = scope.workload;
        let has_containers = !workload.pod_spec().containers.is_empty()
            || (workload.is_outline && !workload.is_autoscaler());
        !workload.is_scale
            && if self.kinds.is_empty() {
                has_containers
            } else {
                self.kinds.contains(&workload.kind)
            }
    }

    pub fn reads_image_files(&self) -> bool {
        self.uses("imageHasFile")
    }

    fn uses(&self, variable: &str) -> bool {
        let mut all = self
            .variables
            .iter()
            .map(|(_, expression)| expression)
            .chain(&self.message_expression)
            .chain([&self.expression]);
        all.any(|expression| expression.uses(variable))
    }

    /// Its findings, and why it could not be evaluated for all. Unknown evidence gives neither.
    pub fn run(&self, scope: &Scope, input: &Input) -> (Vec<Finding>, Option<EvaluationError>) {
        if scope.workload.is_outline {
            return match self.on_error(EvaluationError::TooLarge) {
                Ok(message) => (vec![self.finding(scope, None, &message)], None),
                Err(error) => (Vec::new(), Some(error)),
            };
        }
        let pod = input
            .object
            .pointer(&pointer(&scope.workload.pod_field))
            .unwrap_or(&Value::Null);
        let containers: Value = CONTAINER_LISTS
            .iter()
            .filter_map(|list| pod[list].as_array())
            .flatten()
            .cloned()
            .collect();
        let mut run = Run::new();
        for (name, value) in [
            ("object", &input.object),
            ("oldObject", &input.old_object),
            ("request", &input.request),
            ("podSpec", pod),
            ("containers", &containers),
            ("params", &Value::Null),
        ] {
            if self.uses(name) {
                run.context.add_variable_from_value(name, to_cel(value));
            }
        }
        if self.uses("namespaceObject") {
            let Some(namespace) = scope.cluster.own_namespace().present() else {
                return Default::default();
            };
            let metadata = json!({"name": scope.cluster.namespace, "labels": namespace.labels, "annotations": namespace.annotations});
            run.context
                .add_variable_from_value("namespaceObject", to_cel(&json!({"metadata": metadata})));
        }
        let (mut report, mut first_error) = (Vec::new(), None);
        for container in self.subjects(pod, &scope.workload.pod_field) {
            let json = container
                .as_ref()
                .map_or(&Value::Null, |container| container.json);
            run.context
                .add_variable_from_value("container", to_cel(json));
            match self.evaluate(&mut run, scope) {
                Ok(Some(message)) if report.len() < MAX_FINDINGS => {
                    let inputs = self.reads.digest(|variable| match variable {
                        "object" => &input.object,
                        "podSpec" => pod,
                        "containers" => &containers,
                        _ => json,
                    });
                    report.push(Finding {
                        inputs,
                        ..self.finding(scope, container, &message)
                    });
                }
                Ok(_) => {}
                Err(error) => drop(first_error.get_or_insert(match container {
                    Some(container) => {
                        EvaluationError::InContainer(container.name().to_owned(), error.into())
                    }
                    None => error,
                })),
            }
        }
        (report, first_error)
    }

    /// Each container that it checks by itself, or else one `None` for the whole object.
    fn subjects<'a>(&self, pod: &'a Value, pod_field: &str) -> Vec<Option<WrittenContainer<'a>>> {
        let lists = match self.for_each {
            None => return vec![None],
            Some(Containers::Container) => &CONTAINER_LISTS[..],
            Some(Containers::OrdinaryContainer) => &CONTAINER_LISTS[1..],
        };
        let mut subjects = Vec::new();
        for list in lists {
            for (index, json) in pod[list].as_array().into_iter().flatten().enumerate() {
                subjects.push(Some(WrittenContainer {
                    json,
                    field: format!("{pod_field}.{list}[{index}]"),
                    unnamed: format!("#{index}"),
                }));
            }
        }
        subjects
    }

    /// The message, if the object breaks the rule.
    fn evaluate(&self, run: &mut Run, scope: &Scope) -> Result<Option<String>, EvaluationError> {
        let (mut variables, mut failed) = (HashMap::<String, Cel>::new(), None);
        for (name, expression) in &self.variables {
            run.context
                .add_variable_from_value("variables", variables.clone());
            match run.evaluate(expression, scope) {
                Ok(value) => drop(variables.insert(name.clone(), value)),
                Err(stop) => drop(failed.get_or_insert(stop)),
            }
        }
        run.context.add_variable_from_value("variables", variables);
        // A variable that fails matters only if the result needs it.
        match run
            .evaluate(&self.expression, scope)
            .map_err(|stop| failed.unwrap_or(stop))
        {
            // Its images were not looked at, which its author can bring about.
            Err(EvaluationError::Unknown)
                if scope.containers.is_empty()
                    && (self.uses("imageConfig") || self.reads_image_files()) =>
            {
                self.on_error(EvaluationError::TooLarge).map(Some)
            }
            Ok(Cel::Bool(true)) | Err(EvaluationError::Unknown) => Ok(None),
            Ok(Cel::Bool(false)) => match self
                .message_expression
                .as_ref()
                .map(|expression| run.evaluate(expression, scope))
            {
                Some(Ok(Cel::String(text))) => Ok(Some(text.to_string())),
                _ => Ok(Some(self.message.clone())),
            },
            other => self
                .on_error(other.err().unwrap_or(EvaluationError::NoBoolean))
                .map(Some),
        }
    }

    /// The message, if an error counts as breaking the rule.
    fn on_error(&self, error: EvaluationError) -> Result<String, EvaluationError> {
        match self.failure_policy {
            FailurePolicy::Fail => Ok(format!(
                "{} The rule could not be evaluated: {error}.",
                self.message
            )),
            FailurePolicy::Ignore => Err(error),
        }
    }

    fn finding(
        &self,
        scope: &Scope,
        container: Option<WrittenContainer>,
        message: &str,
    ) -> Finding {
        let (location, subject) = match &container {
            Some(container) => {
                let (name, field) = (
                    Some(container.name().to_owned()),
                    format!("{}.image", container.field),
                );
                let location = Location {
                    container: name,
                    field,
                    short_field: "image".to_owned(),
                };
                (
                    location,
                    container.json["image"].as_str().unwrap_or_default(),
                )
            }
            None => (Location::at("spec"), scope.workload.name()),
        };
        // Baselines store the message as its value.
        Finding::new(Certainty::Doomed, location, subject, message, &self.fix).about(message)
    }
}

struct WrittenContainer<'a> {
    json: &'a Value,
    field: String,
    /// An operator's template may leave the name out.
    unnamed: String,
}

impl WrittenContainer<'_> {
    fn name(&self) -> &str {
        self.json["name"].as_str().unwrap_or(&self.unnamed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::engine;
    use crate::policy::Policy;
    use crate::testing::{Evidence, with_case};

    /// `deny`, `pass`, or the note on why it was left out.
    fn outcome(expression: &str, case: &str, evidence: Evidence) -> String {
        outcome_of(json!({"expression": expression}), case, evidence)
    }

    fn outcome_of(mut rule: Value, case: &str, evidence: Evidence) -> String {
        json_patch::merge(
            &mut rule,
            &json!({"name": "own", "message": "m", "fix": "f"}),
        );
        let policy = json!({"customRules": [rule]});
        let verdict = with_case(
            case,
            evidence,
            &policy.to_string(),
            |policy, request, _, evidence| engine::run(policy, request, evidence),
        );
        let found = verdict
            .decisions
            .iter()
            .find(|decision| decision.found.rule == "own")
            .map(|decision| decision.enforced.to_string());
        found
            .or(verdict.trace.notes.first().cloned())
            .unwrap_or("pass".to_owned())
    }

    #[test]
    fn unknown_evidence_skips_the_rule() {
        let given = "given: [{configmap: c, keys: [a]}]";
        for expression in [
            "containers.all(c, imageConfig(c.image).user == '0')",
            "containers.all(c, imageHasFile(c.image, '/bin/sh'))",
            "'b' in configMapKeys('c')",
            "namespaceObject.metadata.name != 'default'",
        ] {
            assert_eq!(
                [Evidence::Image, Evidence::Spec].map(|level| outcome(expression, given, level)),
                ["deny", "pass"],
                "{expression}"
            );
        }
    }

    #[test]
    fn files_get_the_api_servers_defaults_and_old_faults_only_warn() {
        assert_eq!(
            outcome(
                "containers.all(c, c.imagePullPolicy == 'IfNotPresent' && !has(c.resources.limits))",
                "kind: Pod",
                Evidence::Spec
            ),
            "pass"
        );
        assert_eq!(
            outcome(
                "object.spec.replicas < 2",
                "replicas: 3, was: {replicas: 4}",
                Evidence::Spec
            ),
            "warn"
        );
        assert_eq!(
            outcome(
                "oldObject == null || object.spec.replicas <= oldObject.spec.replicas",
                "replicas: 3, was: {replicas: 2}",
                Evidence::Spec
            ),
            "deny"
        );
        assert!(outcome("podSpec.missing", "", Evidence::Spec).contains("missing"));
    }

    #[test]
    fn an_error_costs_only_what_needs_it() {
        let each =
            json!({"forEach": "container", "expression": "!container.securityContext.privileged"});
        let case = "securityContext: {privileged: true}, initContainers: [{name: i, image: a}]";
        assert_eq!(outcome_of(each, case, Evidence::Spec), "deny");
        let with_variable = |expression| {
            let rule = json!({"variables": [{"name": "v", "expression": "podSpec.volumes"}], "expression": expression});
            outcome_of(rule, "", Evidence::Spec)
        };
        assert_eq!(
            with_variable("has(podSpec.volumes) && variables.v.size() > 0"),
            "deny"
        );
        assert!(with_variable("variables.v.size() > 0").contains("volumes"));
    }

    #[test]
    fn cost_is_bounded() {
        let ten = "[0,1,2,3,4,5,6,7,8,9]";
        let loops = "abcdefghij".chars().fold("true".to_owned(), |inner, name| {
            format!("{ten}.all({name}, {inner})")
        });
        let doubling = format!("['x']{}.size() == 1", ".map(s, s + s + s + s)".repeat(20));
        let long = "containers[0].args[0]";
        let others = [
            format!("{long}.replace('x', {long}) != ''"),
            format!("lists.range(5000).map(n, '').join({long}) != ''"),
            format!("lists.range(5000).map(n, {long}).size() > 0"),
            format!("lists.range(5000).all(n, !{long}.contains('y'))"),
            format!("{long}.matches('(x?){{1000}}y')"),
            "lists.range(900000).size() > 0".to_owned(),
            "[lists.range(1000)].all(l, l.all(n, l.distinct().size() > 0))".to_owned(),
            "sets.intersects(lists.range(5000), lists.range(5000))".to_owned(),
        ];
        let case = format!("args: [{}]", "x".repeat(60_000));
        for expression in [loops, doubling].into_iter().chain(others) {
            assert!(
                outcome(&expression, &case, Evidence::Spec).contains("cost limit"),
                "{expression}"
            );
        }
    }

    #[test]
    fn mistakes_are_found_at_load_with_their_line() {
        let error = |expression: &str| {
            Policy::parse(
                &format!(
                    "customRules:\n- name: a\n  message: m\n  fix: f\n  expression: {expression}"
                ),
                "p",
            )
            .unwrap_err()
            .to_string()
        };
        insta::assert_snapshot!(
            [
                "podspec.a",
                "size(object) > 1 && object.lenght() > 1",
                "|\n    true &&\n    && false",
                "variables.nope",
                "'true'\n  kinds: [Job, Deployments]"
            ]
            .map(error)
            .join("\n")
        );
    }

    #[test]
    fn expressions_of_a_validating_admission_policy_can_be_pasted() {
        for expression in [
            "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('1000m') == quantity('1') && !isQuantity('1 GB')",
            "quantity('1.5').add(quantity('500m')).sub(1).asInteger() == 1 && quantity('-2k').sign() == -1 && !quantity('1m').isInteger()",
            "quantity('50M').compareTo(quantity('50Mi')) == -1 && quantity('250m').asApproximateFloat() == 0.25",
            "url('https://u@a.test:443/b c?k=1&k=2').getHost() == 'a.test:443' && url('https://[::1]:80').getHostname() == '::1'",
            "url('https://a.test/b c').getEscapedPath() == '/b%20c' && url('/x?k=1&k=2').getQuery() == {'k': ['1', '2']} && !isURL('a/b')",
            "url('https://a.test').getScheme() == 'https' && url('https://a.test').getPort() == '' && url('/x').getScheme() == ''",
            "ip('10.0.0.1').family() == 4 && ip('::1').isLoopback() && !ip.isCanonical('2001:DB8::1') && !isIP('::ffff:1.2.3.4')",
            "cidr('10.0.0.0/8').containsIP(ip('10.1.2.3')) && cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && ip('8.8.8.8').isGlobalUnicast()",
            "cidr('10.1.2.3/8').masked() == cidr('10.0.0.0/8') && string(cidr('10.1.2.3/8').ip()) == '10.1.2.3' && cidr('::/0').prefixLength() == 0",
            "[1, 2].first().value() == 1 && [1, 2].last().orValue(0) == 2 && ![].last().hasValue() && ['a'].includes('a')",
            "optional.unwrap([optional.of(1), optional.none()]) == [1] && [optional.none()].unwrapOpt() == []",
            "quantity('500u').isLessThan(quantity('1m')) && url('https://a.test/b/../c d?e').getEscapedPath() == '/b/../c%20d'",
            "request.resource.resource == 'deployments' && request.requestKind == request.kind && request.kind.version == 'v1'",
            "[1, 2, 3].isSorted() && [1, 3].sum() == 4 && [2, 1].min() == 1 && [2, 1].max() == 2 && [1, 2, 1].lastIndexOf(1) == 2",
            "['a', 'b'].indexOf('b') == 1 && 'héllo'.indexOf('l') == 2 && 'abab'.indexOf('a', 1) == 2 && [2, 1].sort() == [1, 2]",
            "sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])",
            "'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b22'.findAll('[0-9]', 2).size() == 2",
            "{'a': 1, 'b': 2}.all(key, value, size(key) == 1 && value > 0) && [5, 6].exists(i, v, i == 1 && v == 6) && [1, 1].existsOne(i, v, i == v)",
            "[5, 6].transformList(i, v, i > 0, v + i) == [7] && {'a': 1}.transformMap(k, v, v + 1) == {'a': 2} && {'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}",
            "containers.all(i, ip, ip.name.find('p+') == 'pp' && [1].all(j, v, j == i))",
        ] {
            for (expression, denials) in
                [(expression.to_owned(), 0), (format!("!({expression})"), 1)]
            {
                let policy = json!({"customRules": [{"name": "own", "expression": expression, "message": "m", "fix": "f", "failurePolicy": "Fail"}]});
                let found = crate::testing::decisions(
                    "",
                    crate::testing::Evidence::Spec,
                    &policy.to_string(),
                );
                let messages: Vec<_> = found
                    .iter()
                    .map(|decision| decision.found.finding.evidence.as_str())
                    .collect();
                assert_eq!(messages, vec!["m"; denials], "{expression}");
            }
        }
    }

    #[test]
    fn a_rule_may_deny_when_it_errs() {
        let policy = "customRules: [{name: own, expression: podSpec.unset, message: m, fix: f, failurePolicy: Fail}]";
        let found = crate::testing::decisions("", crate::testing::Evidence::Spec, policy);
        assert!(
            found[0].action == crate::policy::action::Action::Deny
                && found[0]
                    .found
                    .finding
                    .evidence
                    .contains("could not be evaluated")
        );
    }

    #[test]
    fn a_finding_is_old_only_if_what_the_expression_reads_is_unchanged() {
        for (expression, expected) in [
            ("containers.all(c, c.image.startsWith('ok/'))", "deny"),
            (
                "containers.map(c, c['image']).all(image, image.matches('^ok/'))",
                "deny",
            ),
            ("variables.first.image.split('/')[0] == 'ok'", "deny"),
            ("containers.all(i, c, c.image == 'ok')", "deny"),
            ("containers.all(c, has(c.resources.limits))", "warn"),
            (
                "containers.filter(c, c.name == 'app').all(c, c.?securityContext.runAsNonRoot.orValue(false))",
                "warn",
            ),
            (
                "size(podSpec.containers) > 1 || variables.first.name == 'main'",
                "warn",
            ),
        ] {
            let rule = json!({"variables": [{"name": "first", "expression": "containers[0]"}], "expression": expression, "failurePolicy": "Fail"});
            assert_eq!(
                outcome_of(rule, "image: evil/b, was: {image: evil/a}", Evidence::Spec),
                expected,
                "{expression}"
            );
        }
    }

    #[test]
    fn an_old_finding_lets_only_a_pure_scale_down_pass() {
        let rule = json!({"expression": "object.spec.replicas < 2 && !has(podSpec.hostIPC)"});
        let mounts = "{name: v, mountPath: /v},".repeat(257);
        for (case, expected) in [
            ("replicas: 3, was: {replicas: 5}".to_owned(), "warn"),
            (
                format!("replicas: 3, volumeMounts: [{mounts}], was: {{replicas: 5}}"),
                "warn",
            ),
            (
                "replicas: 3, hostIPC: true, was: {replicas: 5, hostIPC: null}".to_owned(),
                "deny",
            ),
        ] {
            assert_eq!(
                outcome_of(rule.clone(), &case, Evidence::Spec),
                expected,
                "{case}"
            );
        }
    }

    #[test]
    fn an_annotation_waives_it_only_with_its_consent() {
        let waived = |rule| {
            outcome_of(
                rule,
                "annotations: {seaworthy.dev/allow: own}",
                Evidence::Spec,
            )
        };
        assert_eq!(waived(json!({"expression": "false"})), "deny");
        assert_eq!(
            waived(json!({"expression": "false", "waivable": true})),
            "pass"
        );
    }

    #[test]
    fn no_limit_of_the_analysis_lifts_it() {
        let mounts = format!(
            "volumeMounts: [{}]",
            "{name: v, mountPath: /v},".repeat(257)
        );
        assert_eq!(
            outcome_of(
                json!({"forEach": "container", "expression": "container.image == 'ok'"}),
                &mounts,
                Evidence::Spec
            ),
            "deny"
        );
        let closed = |expression| json!({"expression": expression, "failurePolicy": "Fail"});
        assert_eq!(
            outcome_of(
                closed("imageConfig(containers[0].image).user != ''"),
                &mounts,
                Evidence::Image
            ),
            "deny"
        );
        assert!(outcome_of(closed("true"), &mounts, Evidence::Spec).contains("too many"));
    }
}
