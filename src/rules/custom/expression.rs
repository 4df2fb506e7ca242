//! Compiles CEL, checks the names in it, and builds the calls of the meter into it.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{EntryExpr, Expr, operators};
use cel::{Context, Env, IdedExpr};

use super::libraries::DISPATCH;
use super::meter::{BUILT, COPIED, READ, TURN};
use super::rewrite::{call, foresee, operands_of, rewritten};
use crate::text::UnknownName;

pub const OWN_FUNCTIONS: [&str; 5] = [
    "imageConfig",
    "imageHasFile",
    "configMapKeys",
    "secretKeys",
    "amount",
];

const MAX_SOURCE_BYTES: usize = 8192;
/// Names that CEL itself gives a meaning.
const RESERVED: [&str; 14] = [
    "int",
    "uint",
    "double",
    "bool",
    "string",
    "bytes",
    "list",
    "map",
    "type",
    "null_type",
    "dyn",
    "optional",
    "strings",
    "lists",
];

pub static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib().with_optional_support(true);
    environment
        .add_extension(cel::extensions::strings)
        .expect("the string functions clash with no standard one");
    environment
        .add_extension(cel::extensions::lists)
        .expect("the list functions clash with no standard one");
    Arc::new(environment)
});

#[derive(Debug, thiserror::Error)]
pub enum ExpressionError {
    #[error("the expression is longer than 8 KiB")]
    TooLong,
    #[error("the expression is nested more than 48 deep; move parts of it to variables")]
    TooDeep,
    #[error("the expression cannot be parsed")]
    Unparsable,
    #[error("{message}")]
    Syntax { line: u64, message: String },
    #[error(transparent)]
    UnknownVariable(UnknownName),
    #[error("unknown function {0:?}")]
    UnknownFunction(String),
    #[error("no variable {0:?} is declared before it")]
    Undeclared(String),
    #[error("there are no message types to construct")]
    MessageType,
}

impl ExpressionError {
    /// Counted from 1.
    pub fn line_in(&self, source: &str) -> u64 {
        match self {
            Self::Syntax { line, .. } => *line,
            Self::UnknownVariable(UnknownName { name, .. })
            | Self::UnknownFunction(name)
            | Self::Undeclared(name) => {
                source
                    .lines()
                    .position(|line| line.contains(name))
                    .unwrap_or(0) as u64
                    + 1
            }
            _ => 1,
        }
    }
}

#[derive(Debug)]
pub struct Expression {
    pub tree: IdedExpr,
    /// The variables and functions that it names.
    used: Vec<String>,
}

impl Expression {
    /// `declared`: the fields of `variables`.
    pub fn compile(
        source: &str,
        known: &[&str],
        declared: &[&str],
    ) -> Result<Self, ExpressionError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(ExpressionError::TooLong);
        }
        // The parser recurses deeply, and a thread of our own is the only way to know how much stack it has.
        let parsed = std::thread::scope(|scope| {
            let parser = std::thread::Builder::new()
                .stack_size(64 << 20)
                .spawn_scoped(scope, || {
                    ENVIRONMENT
                        .compile(source)
                        .map(|program| program.expression().clone())
                });
            parser.ok()?.join().ok()
        });
        let mut tree = parsed
            .ok_or(ExpressionError::Unparsable)?
            .map_err(|errors| {
                errors
                    .errors
                    .first()
                    .map_or(ExpressionError::Unparsable, |error| {
                        ExpressionError::Syntax {
                            line: error.pos.0.max(1) as u64,
                            message: error
                                .msg
                                .split(" expecting {")
                                .next()
                                .unwrap_or_default()
                                .to_owned(),
                        }
                    })
            })?;
        let mut walk = Walk {
            known,
            declared,
            bound: Vec::new(),
            used: Vec::new(),
        };
        walk.visit(&mut tree, 0)?;
        Ok(Self {
            tree,
            used: walk.used,
        })
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.iter().any(|used| used == name)
    }
}

struct Walk<'a> {
    known: &'a [&'a str],
    declared: &'a [&'a str],
    bound: Vec<String>,
    used: Vec<String>,
}

fn is_function(name: &str) -> bool {
    let is_standard = || {
        Context::with_env(ENVIRONMENT.clone())
            .add_function(name, || true)
            .is_err()
    };
    !name.starts_with(char::is_alphabetic)
        || OWN_FUNCTIONS.contains(&name)
        || RESERVED.contains(&name)
        || is_standard()
}

impl Walk<'_> {
    fn visit(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), ExpressionError> {
        let is_variable =
            |name: &str| self.known.contains(&name) || self.bound.iter().any(|bound| bound == name);
        if let Expr::Call(found) = &node.expr
            && let Some(plain) = rewritten(found, is_variable)
        {
            *node = plain;
        }
        let children: Vec<&mut IdedExpr> = match &mut node.expr {
            _ if depth > 48 => return Err(ExpressionError::TooDeep),
            Expr::Ident(name) if self.bound.contains(name) || RESERVED.contains(&name.as_str()) => {
                return Ok(());
            }
            Expr::Ident(name) if self.known.contains(&name.as_str()) => {
                self.used.push(name.clone());
                return Ok(());
            }
            Expr::Ident(name) => {
                return Err(ExpressionError::UnknownVariable(UnknownName::new(
                    "variable", name, self.known,
                )));
            }
            Expr::Call(found) => {
                let is_namespaced = found.target.as_deref().is_some_and(is_namespace);
                if !is_namespaced && !is_function(&found.func_name) {
                    return Err(ExpressionError::UnknownFunction(found.func_name.clone()));
                }
                self.used.push(found.func_name.clone());
                found
                    .target
                    .as_deref_mut()
                    .into_iter()
                    .chain(&mut found.args)
                    .collect()
            }
            Expr::Select(select) => {
                let is_ours = |name: &String| name == "variables" && !self.bound.contains(name);
                let is_variable =
                    matches!(&select.operand.expr, Expr::Ident(name) if is_ours(name));
                if is_variable && !self.declared.contains(&select.field.as_str()) {
                    return Err(ExpressionError::Undeclared(select.field.clone()));
                }
                vec![&mut select.operand]
            }
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => {
                let entries = map.entries.iter_mut().filter_map(|entry| {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        Some(entry)
                    } else {
                        None
                    }
                });
                entries
                    .flat_map(|entry| [&mut entry.key, &mut entry.value])
                    .collect()
            }
            Expr::Comprehension(found) => {
                self.visit(&mut found.iter_range, depth + 1)?;
                let outer = self.bound.len();
                self.bound.extend(
                    [found.iter_var.clone(), found.accu_var.clone()]
                        .into_iter()
                        .chain(found.iter_var2.clone()),
                );
                [
                    &mut found.accu_init,
                    &mut found.loop_step,
                    &mut found.result,
                ]
                .into_iter()
                .try_for_each(|part| self.visit(part, depth + 1))?;
                self.bound.truncate(outer);
                charge(READ, &mut found.iter_range);
                charge(COPIED, &mut found.accu_init);
                found.loop_cond = call(
                    "_&&_",
                    vec![call(TURN, Vec::new()), std::mem::take(&mut found.loop_cond)],
                );
                return Ok(());
            }
            Expr::Struct(_) => return Err(ExpressionError::MessageType),
            _ => return Ok(()),
        };
        children
            .into_iter()
            .try_for_each(|child| self.visit(child, depth + 1))?;
        add_meter(node);
        Ok(())
    }
}

fn is_namespace(target: &IdedExpr) -> bool {
    matches!(&target.expr, Expr::Ident(name) if RESERVED.contains(&name.as_str()))
}

fn is_accumulator(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if name.starts_with(['@', '_']))
}

fn is_constant(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::List(list) => list.elements.is_empty(),
        other => matches!(other, Expr::Literal(_)),
    }
}

fn charge(how: &str, node: &mut IdedExpr) {
    if !is_constant(node) {
        *node = call(how, vec![std::mem::take(node)]);
    }
}

/// Charges for what a node reads and builds. Its children have been seen to.
fn add_meter(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::List(list) if list.elements.len() > 1 && !list.elements.iter().all(is_constant) => {
            charge(BUILT, node)
        }
        Expr::List(list) => list
            .elements
            .iter_mut()
            .for_each(|item| charge(COPIED, item)),
        Expr::Map(_) => charge(BUILT, node),
        Expr::Call(found) if !found.args.first().is_some_and(is_accumulator) => {
            let has_receiver = !found.target.as_deref().is_some_and(is_namespace);
            let is_library = found.func_name == DISPATCH;
            let (function, operands) = operands_of(found, has_receiver);
            let reads_little = match function.as_str() {
                operators::EQUALS | operators::NOT_EQUALS => {
                    operands.iter().any(|operand| is_constant(operand))
                }
                operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT => true,
                operators::NOT_STRICTLY_FALSE
                | operators::CONDITIONAL
                | operators::INDEX
                | "size" => true,
                operators::OPT_SELECT | operators::OPT_INDEX | "or" | "orValue" => true,
                _ => false,
            };
            if !reads_little {
                operands
                    .into_iter()
                    .for_each(|operand| charge(READ, operand));
            }
            foresee(node, has_receiver);
            if is_library && function != "matches"
                || [operators::ADD, "format", "flatten"].contains(&function.as_str())
            {
                charge(BUILT, node);
            }
        }
        _ => {}
    }
}
