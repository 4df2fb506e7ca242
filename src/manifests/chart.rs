//! Renders a chart with the user's own helm.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::chart_copy::ChartCopy;
use super::fetch::Fetcher;
use super::gap::{Cause, Failure, Lack};
use super::job::Release;
use super::repository::{read_text, read_yaml, shown};
use super::tools::{ToolError, offline, output_of};
use super::unit::Values;
use crate::analysis::fidelity::STAND_IN_RELEASE;

const KUBERNETES_VERSION: &str = "1.34.0";
/// Without a cluster, helm lists no kinds, and a chart that asks for these would fall back to versions that are gone.
const KINDS: &str = "apps/v1/Deployment,apps/v1/StatefulSet,apps/v1/DaemonSet,batch/v1/CronJob,autoscaling/v2/HorizontalPodAutoscaler,\
    policy/v1/PodDisruptionBudget,networking.k8s.io/v1/Ingress";
const MAX_RELEASE_NAME: usize = 53;

pub struct Rendering<'a> {
    pub chart: &'a Path,
    pub top: &'a Path,
    pub release: &'a Release,
    pub namespace: &'a str,
    /// Some of its values are unknown to us, so a failure may be none.
    pub lacks_values: bool,
    pub time_limit: Duration,
}

impl Rendering<'_> {
    /// `lacks` gets the dependencies that it was rendered without.
    pub fn run(&self, fetcher: &Fetcher, lacks: &mut Vec<Lack>) -> Result<String, Failure> {
        let scratch = tempfile::tempdir()?;
        let (copy, mut copying) = (
            scratch.path().join("chart"),
            ChartCopy {
                fetcher,
                lacks: Vec::new(),
            },
        );
        copying.make(self.chart, self.top, &copy, 0)?;
        let mut helm = Command::new("helm");
        helm.args([
            "template",
            "--kube-version",
            KUBERNETES_VERSION,
            "--api-versions",
            KINDS,
        ])
        .arg(format!("--namespace={}", self.namespace));
        for (index, values) in self.release.values.iter().enumerate() {
            // A copy, since helm takes a comma in a path for a list.
            let file = scratch.path().join(format!("values-{index}.yaml"));
            match values {
                Values::File(source) => std::fs::write(
                    &file,
                    read_text(source).map_err(|error| {
                        Failure::Fault(format!("{}: {error}", shown(source).display()))
                    })?,
                )?,
                Values::Inline { values, .. } => std::fs::write(&file, values.to_string())?,
            }
            helm.arg("--values").arg(file);
        }
        helm.args(&self.release.flags)
            .args(["--", self.release_name()])
            .arg(&copy);
        let rendered = output_of(offline(&mut helm), self.time_limit);
        let without = copying.lacks.first().cloned();
        lacks.append(&mut copying.lacks);
        match (rendered, without) {
            (Ok(text), _) => Ok(text),
            (Err(ToolError::NotInstalled(_)), _) => {
                Err(Cause::NoHelm.because("its templates were left out").into())
            }
            (Err(ToolError::Failed { said, .. }), without) => {
                Err(self.explain(&self.with_own_paths(&said, scratch.path()), without))
            }
            (Err(error), _) => Err(Failure::Fault(error.to_string())),
        }
    }

    fn release_name(&self) -> &str {
        let is_valid = |name: &&str| {
            (1..=MAX_RELEASE_NAME).contains(&name.len())
                && name
                    .bytes()
                    .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
        };
        self.release
            .name
            .as_deref()
            .filter(is_valid)
            .unwrap_or(STAND_IN_RELEASE)
    }

    fn with_own_paths(&self, said: &str, scratch: &Path) -> String {
        let mut said = said.replace(
            &scratch.join("chart").display().to_string(),
            &shown(self.chart).display().to_string(),
        );
        for (index, values) in self.release.values.iter().enumerate() {
            if let Values::File(source) = values {
                said = said.replace(
                    &scratch
                        .join(format!("values-{index}.yaml"))
                        .display()
                        .to_string(),
                    &shown(source).display().to_string(),
                );
            }
        }
        said.replace("Use --debug flag to render out invalid YAML", "")
            .trim()
            .to_owned()
    }

    /// helm has one exit status for all failures, so only its words tell a broken chart from one that waits for values.
    fn explain(&self, said: &str, without: Option<Lack>) -> Failure {
        let has = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let is_unreadable = has(&[
            "parse error at",
            "parse error in",
            "Chart.yaml",
            "chart.metadata",
            "cannot load values",
            "failed to parse",
        ]);
        let asks_for_values = has(&[
            "execution error at",
            "nil pointer",
            "schema",
            "kubeVersion",
            "error calling",
            "invalid value",
            "wrong type for value",
        ]);
        match without {
            _ if is_unreadable => Failure::Fault(format!("helm failed: {said}")),
            Some(lack) => lack.into(),
            // No value would define it.
            None if has(&["template: no template "]) => {
                Failure::Fault(format!("helm failed: {said}"))
            }
            None if asks_for_values || (self.lacks_values && self.may_be_for_a_blank(said)) => {
                Cause::NeedsValues
                    .because(said.trim_start_matches("Error: "))
                    .into()
            }
            None => Failure::Fault(format!("helm failed: {said}")),
        }
    }

    /// Whether the template that helm names prints a value that the chart leaves blank.
    fn may_be_for_a_blank(&self, said: &str) -> bool {
        static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"YAML parse error on [^/\s]+/(\S+):").expect("the pattern is fixed")
        });
        static VALUE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\.Values((?:\.\w+)+)").expect("the pattern is fixed"));
        let Some(template) = TEMPLATE
            .captures(said)
            .and_then(|found| read_text(&self.chart.join(&found[1])).ok())
        else {
            return true;
        };
        let defaults = read_yaml(&self.chart.join("values.yaml"));
        let is_blank = |path: &str| {
            defaults
                .pointer(&path.replace('.', "/"))
                .is_none_or(|value| value.is_null() || value == "")
        };
        template.contains("include ")
            || VALUE
                .captures_iter(&template)
                .any(|found| is_blank(&found[1]))
    }
}
