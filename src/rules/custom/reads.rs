//! Which parts of the object an expression reads, so that a change to others leaves its finding an old one.

use std::collections::{BTreeSet, HashMap};

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use serde_json::{Value, json};

use super::meter::{BUILT, COPIED, READ};
use crate::hash::hash;

/// A variable, and the fields below it. A step that meets a list is taken in each of its items.
type Path = Vec<String>;
type Paths = BTreeSet<Path>;

#[derive(Debug, Default)]
pub struct Reads {
    whole: Paths,
    /// Of these it reads only whether they are there, and how many items they have.
    shapes: Paths,
    /// What each variable in scope may stand for.
    variables: HashMap<String, Paths>,
}

impl Reads {
    pub fn of<'a>(
        variables: impl Iterator<Item = (&'a str, &'a IdedExpr)>,
        expression: &IdedExpr,
    ) -> Self {
        let mut reads = Self::default();
        for name in ["object", "podSpec", "containers", "container"] {
            reads
                .variables
                .insert(name.to_owned(), [vec![name.to_owned()]].into());
        }
        for (name, value) in variables {
            let paths = reads.follow(value);
            reads.variables.insert(format!("variables.{name}"), paths);
        }
        reads.consume(expression);
        reads
    }

    /// `variable` gives the value of each that a path may start with.
    pub fn digest<'a>(&self, variable: impl Fn(&str) -> &'a Value) -> u64 {
        let of_whole = self
            .whole
            .iter()
            .map(|path| at(variable(&path[0]), &path[1..], without_bookkeeping));
        let of_shapes = self
            .shapes
            .iter()
            .map(|path| at(variable(&path[0]), &path[1..], shape));
        hash(&of_whole.chain(of_shapes).collect::<Value>())
    }

    fn consume(&mut self, node: &IdedExpr) {
        let paths = self.follow(node);
        self.whole.extend(paths);
    }

    fn look_at(&mut self, paths: Paths) -> Paths {
        self.shapes.extend(paths);
        Paths::new()
    }

    /// The parts of the object that a node's value may be, or may be a list of.
    fn follow(&mut self, node: &IdedExpr) -> Paths {
        match &node.expr {
            Expr::Ident(name) if name == "variables" => {
                self.variables.values().flatten().cloned().collect()
            }
            Expr::Ident(name) => self.variables.get(name).cloned().unwrap_or_default(),
            Expr::Select(select) if matches!(&select.operand.expr, Expr::Ident(name) if name == "variables") => {
                self.variables
                    .get(&format!("variables.{}", select.field))
                    .cloned()
                    .unwrap_or_default()
            }
            Expr::Select(select) => {
                let paths = below(self.follow(&select.operand), &select.field);
                if select.test {
                    self.look_at(paths)
                } else {
                    paths
                }
            }
            Expr::List(list) => list
                .elements
                .iter()
                .flat_map(|item| self.follow(item))
                .collect(),
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.consume(&entry.key);
                        self.consume(&entry.value);
                    }
                }
                Paths::new()
            }
            Expr::Call(call) => self.follow_call(call),
            Expr::Comprehension(each) => {
                let (range, first) = (self.follow(&each.iter_range), self.follow(&each.accu_init));
                self.look_at(range.clone());
                let outer = self.variables.clone();
                self.variables.extend([
                    (each.iter_var.clone(), range),
                    (each.accu_var.clone(), first.clone()),
                ]);
                let collected = self
                    .follow(&each.loop_step)
                    .into_iter()
                    .chain(first)
                    .collect();
                self.variables.insert(each.accu_var.clone(), collected);
                let result = self.follow(&each.result);
                self.variables = outer;
                result
            }
            _ => Paths::new(),
        }
    }

    fn follow_call(&mut self, call: &CallExpr) -> Paths {
        let operands: Vec<&IdedExpr> = call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect();
        match (call.func_name.as_str(), &operands[..]) {
            (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [whole, key]) => {
                match &key.expr {
                    Expr::Literal(LiteralValue::String(field)) => {
                        below(self.follow(whole), field.inner())
                    }
                    Expr::Literal(_) => self.follow(whole),
                    _ => self.consume_all(&operands),
                }
            }
            (operators::CONDITIONAL, [condition, branches @ ..]) => {
                self.consume(condition);
                branches
                    .iter()
                    .flat_map(|branch| self.follow(branch))
                    .collect()
            }
            (READ | COPIED | BUILT | operators::ADD | "orValue" | "or" | "value", _) => operands
                .iter()
                .flat_map(|operand| self.follow(operand))
                .collect(),
            ("size" | "hasValue", [operand]) => {
                let paths = self.follow(operand);
                self.look_at(paths)
            }
            _ => self.consume_all(&operands),
        }
    }

    fn consume_all(&mut self, operands: &[&IdedExpr]) -> Paths {
        operands.iter().for_each(|operand| self.consume(operand));
        Paths::new()
    }
}

fn below(paths: Paths, field: &str) -> Paths {
    paths
        .into_iter()
        .map(|path| [path, vec![field.to_owned()]].concat())
        .collect()
}

fn at(value: &Value, steps: &[String], reduce: fn(&Value) -> Value) -> Value {
    match (value, steps) {
        (_, []) => reduce(value),
        (Value::Array(items), _) => items.iter().map(|item| at(item, steps, reduce)).collect(),
        (_, [step, rest @ ..]) => at(&value[step], rest, reduce),
    }
}

/// What the API server changes with every write.
fn without_bookkeeping(value: &Value) -> Value {
    let mut value = value.clone();
    for pointer in ["", "/metadata"] {
        if let Some(fields) = value.pointer_mut(pointer).and_then(Value::as_object_mut) {
            fields.retain(|name, _| {
                !["resourceVersion", "generation", "managedFields"].contains(&name.as_str())
            });
        }
    }
    value
}

fn shape(value: &Value) -> Value {
    match value {
        Value::Array(items) => json!([items.len()]),
        Value::Object(fields) => fields.keys().map(String::as_str).collect(),
        Value::String(text) => text.len().into(),
        other => (!other.is_null()).into(),
    }
}
