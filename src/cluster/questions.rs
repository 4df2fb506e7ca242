//! Asks the server for what a user's own rights do not show.
//!
//! The question is a dry run, so the API server tells the server who asks, and nothing is stored. The answer comes as its denial.

use kube::Client;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::canary::dry_run;

pub const QUESTIONS_ENTRY: &str = "questions.seaworthy.dev";
pub const QUESTION_LABEL: &str = "seaworthy.dev/question";
const ANSWER_MARK: &str = "the answer is ";

/// The values of [`QUESTION_LABEL`].
pub const POLICY: &str = "policy";
pub const HISTORY: &str = "history";

#[derive(Serialize, Deserialize)]
pub struct PolicyInForce {
    /// The server's file, and what the server calls it.
    pub file: Option<(String, String)>,
    pub objects: Vec<Value>,
}

pub fn answer<T: Serialize>(outcome: &Result<T, String>) -> String {
    format!("{ANSWER_MARK}{}", json!(outcome))
}

/// `None` if no answer came. The error is the server's.
pub async fn ask<T: DeserializeOwned>(
    client: &Client,
    namespace: &str,
    question: &str,
) -> Option<Result<T, String>> {
    match dry_run(
        client,
        namespace,
        json!({"labels": {QUESTION_LABEL: question}}),
    )
    .await
    {
        Err(kube::Error::Api(status)) => {
            serde_json::from_str(status.message.split_once(ANSWER_MARK)?.1).ok()
        }
        _ => None,
    }
}
