//! A workload whose pods are failing, as `audit` shows it.

use serde::Serialize;

/// Its serialised fields are a public format.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failing {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// What all its pods are doing.
    pub pods: String,
    /// The rest is about this one.
    pub pod: Option<String>,
    pub container: Option<String>,
    pub state: String,
    pub message: Option<String>,
    pub exit_code: Option<i64>,
    pub exit_reason: Option<String>,
    pub log: Vec<String>,
    pub log_error: Option<String>,
    pub event: Option<String>,
    /// The revision that `changes` are from, in words.
    pub changed_since: Option<String>,
    pub changes: Vec<String>,
}

impl Failing {
    pub fn object(&self) -> String {
        format!("{} {}/{}", self.kind, self.namespace, self.name)
    }

    /// Sentences, each with the lines that it introduces.
    pub fn parts(&self) -> Vec<(String, &[String])> {
        let with = |part: &Option<String>, before: &str| {
            part.as_ref()
                .map(|text| format!("{before}{text}"))
                .unwrap_or_default()
        };
        let exit = self.exit_code.map(|code| {
            format!(
                ", exit code {code}{}",
                with(
                    &self
                        .exit_reason
                        .as_ref()
                        .map(|reason| format!("({reason})")),
                    " "
                )
            )
        });
        let place = self
            .pod
            .as_ref()
            .map(|pod| format!("Pod {pod}{}: ", with(&self.container, ", container ")));
        let state = format!(
            "{}{}{}{}",
            with(&place, ""),
            self.state,
            with(&exit, ""),
            with(&self.message, ": ")
        );
        let all = [
            Some((state, &[][..])),
            self.log
                .first()
                .map(|_| ("Its log ends:".to_owned(), &self.log[..])),
            self.log_error
                .as_ref()
                .map(|error| (format!("Its log could not be read: {error}"), &[][..])),
            self.event
                .as_ref()
                .map(|event| (format!("Event: {event}"), &[][..])),
            self.changed_since
                .as_ref()
                .map(|revision| (format!("Changed since {revision}:"), &self.changes[..])),
        ];
        all.into_iter().flatten().collect()
    }
}
