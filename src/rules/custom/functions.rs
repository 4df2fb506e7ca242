//! The functions through which CEL sees our evidence.

use std::collections::HashMap;
use std::sync::Arc;

use cel::extractors::Arguments;
use cel::{Context, ExecutionError, Value};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use super::expression::{ENVIRONMENT, Expression};
use super::libraries::{self, DISPATCH};
use super::meter::Meter;
use crate::analysis::pod_files::FileView;
use crate::analysis::scope::Scope;
use crate::budget;
use crate::k8s::kind::Kind;
use crate::k8s::quantity::Quantity;
use crate::text::{masked, shorten};

const MAX_LOOK_UPS: usize = 64;
/// What even the smallest expression costs.
const STEPS_TO_START: usize = 500;
/// For the deepest expression that compiles. An unoptimised interpreter has far larger frames.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    32 << 20
} else {
    1 << 20
};

/// Why an expression has no result.
#[derive(Debug, thiserror::Error)]
pub enum EvaluationError {
    #[error("evidence that it needs is unknown")]
    Unknown,
    #[error("it ran past its cost limit")]
    TooCostly,
    #[error("the object is too large")]
    TooLarge,
    #[error("its expression gives neither true nor false")]
    NoBoolean,
    #[error("{}", shorten(&masked(&.0.to_string()), 200))]
    Execution(Box<ExecutionError>),
    #[error("in container {0:?}, {1}")]
    InContainer(String, Box<Self>),
}

type Question = (&'static str, Arc<String>, Arc<String>);

/// Functions may not borrow the scope. So they note what they are asked, and the expression runs again with the answer.
#[derive(Default)]
struct Shared {
    answers: HashMap<Question, Option<Value>>,
    unanswered: Vec<Question>,
    met_unknown: bool,
}

pub struct Run {
    pub context: Context<'static, 'static>,
    shared: Arc<Mutex<Shared>>,
    meter: Arc<Meter>,
}

impl Shared {
    fn ask(&mut self, question: Question) -> Result<Value, ExecutionError> {
        let answer = self.answers.get(&question).cloned();
        self.met_unknown |= matches!(answer, Some(None));
        self.unanswered
            .extend(answer.is_none().then(|| question.clone()));
        answer
            .flatten()
            .ok_or_else(|| ExecutionError::function_error(question.0, "unknown"))
    }
}

impl Run {
    pub fn new() -> Self {
        let (mut context, shared) = (
            Context::with_env(ENVIRONMENT.clone()),
            Arc::<Mutex<Shared>>::default(),
        );
        let (file, meter) = (shared.clone(), Arc::<Meter>::default());
        meter.install(&mut context);
        let mut added = vec![
            context.add_function(
                "imageHasFile",
                move |image: Arc<String>, path: Arc<String>| {
                    file.lock().ask(("imageHasFile", image, path))
                },
            ),
            context.add_function("amount", amount),
            context.add_function(DISPATCH, |Arguments(arguments): Arguments| {
                libraries::call(&arguments)
            }),
        ];
        for name in ["imageConfig", "configMapKeys", "secretKeys"] {
            let shared = shared.clone();
            added.push(context.add_function(name, move |subject: Arc<String>| {
                shared.lock().ask((name, subject, Arc::default()))
            }));
        }
        debug_assert!(added.iter().all(Result::is_ok));
        Self {
            context,
            shared,
            meter,
        }
    }

    pub fn evaluate(
        &self,
        expression: &Expression,
        scope: &Scope,
    ) -> Result<Value, EvaluationError> {
        loop {
            budget::spend(STEPS_TO_START);
            self.shared.lock().met_unknown = false;
            let result = stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, || {
                self.context.resolve(&expression.tree)
            });
            let mut shared = self.shared.lock();
            let questions = std::mem::take(&mut shared.unanswered);
            if self.meter.is_spent() || shared.answers.len() + questions.len() > MAX_LOOK_UPS {
                return Err(EvaluationError::TooCostly);
            }
            match result {
                Ok(value) => return Ok(value),
                Err(_) if !questions.is_empty() => shared.answers.extend(
                    questions
                        .into_iter()
                        .map(|question| (question.clone(), answer(scope, &question))),
                ),
                Err(_) if shared.met_unknown => return Err(EvaluationError::Unknown),
                Err(error) => {
                    return Err(EvaluationError::Execution(error.into()));
                }
            }
        }
    }
}

/// An absent object has no keys to check, and may yet arrive, so it is unknown too.
fn answer(scope: &Scope, (function, subject, path): &Question) -> Option<Value> {
    let container = || {
        scope
            .containers
            .iter()
            .find(|container| container.spec.image == **subject)
    };
    match *function {
        "imageConfig" => {
            let config = container()?.config()?;
            Some(to_cel(
                &json!({"user": config.user, "entrypoint": config.entrypoint, "cmd": config.cmd, "env": config.env, "workingDir": config.working_dir}),
            ))
        }
        "imageHasFile" => container()
            .filter(|container| container.layers().is_some())
            .map(|container| {
                FileView::of(scope, container)
                    .in_image(path)
                    .is_present()
                    .into()
            }),
        _ => {
            let keys = scope
                .cluster
                .keys(
                    if *function == "secretKeys" {
                        &Kind::Secret
                    } else {
                        &Kind::ConfigMap
                    },
                    subject,
                )
                .present()?;
            Some(keys.all().map(Value::from).collect::<Vec<_>>().into())
        }
    }
}

/// A quantity as a number, so that `500m` and `1` can be compared.
fn amount(quantity: Value) -> Result<Value, ExecutionError> {
    let number = match &quantity {
        Value::String(text) => {
            Quantity::parse(text).map(|quantity| quantity.millis as f64 / 1000.0)
        }
        Value::Int(whole) => Some(*whole as f64),
        Value::Float(real) => Some(*real),
        _ => None,
    };
    number
        .map(Value::Float)
        .ok_or_else(|| ExecutionError::function_error("amount", "its argument is no quantity"))
}

/// Whole numbers become ints, as in Kubernetes' own CEL.
pub fn to_cel(value: &Json) -> Value {
    match value {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => number.as_i64().map_or_else(
            || Value::Float(number.as_f64().unwrap_or(f64::NAN)),
            Value::Int,
        ),
        Json::String(text) => Value::String(Arc::new(text.clone())),
        Json::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Json::Object(map) => map
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), to_cel(value)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}
