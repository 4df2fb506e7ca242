//! Turns what only Kubernetes' CEL has into calls and loops that the interpreter knows.

use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, ListExpr, LiteralValue,
    MapEntryExpr, MapExpr, operators,
};

use super::libraries::{DISPATCH, FUNCTIONS, MERGE, PAIRS};
use super::meter::{COPIED, FORESEE, FORESEEN};

const RESULT: &str = "@result";
const PAIR: &str = "@pair";

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub fn call(name: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr {
        func_name: name.to_owned(),
        target: None,
        args,
    }))
}

fn name(name: &str) -> IdedExpr {
    node(Expr::Ident(name.to_owned()))
}

fn flag(value: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(value.into())))
}

fn number(value: i64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(value.into())))
}

fn list(items: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::List(ListExpr::new(items)))
}

fn library(function: &str, args: impl IntoIterator<Item = IdedExpr>) -> IdedExpr {
    call(DISPATCH, [text(function)].into_iter().chain(args).collect())
}

fn text(value: &str) -> IdedExpr {
    node(Expr::Literal(LiteralValue::String(value.to_owned().into())))
}

/// The name that a call was written with, and its operands, a receiver first.
pub fn operands_of(found: &mut CallExpr, has_receiver: bool) -> (String, Vec<&mut IdedExpr>) {
    let mut operands: Vec<_> = found
        .target
        .as_deref_mut()
        .filter(|_| has_receiver)
        .into_iter()
        .collect();
    operands.extend(&mut found.args);
    if found.func_name == DISPATCH
        && let Expr::Literal(LiteralValue::String(function)) = &operands.remove(0).expr
    {
        return (function.inner().to_owned(), operands);
    }
    (found.func_name.clone(), operands)
}

/// If a call may cost far more than the size of its operands, shows them to the meter before it is made.
pub fn foresee(written: &mut IdedExpr, has_receiver: bool) {
    let Expr::Call(found) = &mut written.expr else {
        return;
    };
    let (function, operands) = operands_of(found, has_receiver);
    if !FORESEEN.contains(&function.as_str()) {
        return;
    }
    let (mut shown, mut bindings) = (vec![text(&function)], Vec::new());
    for (index, operand) in operands.into_iter().enumerate() {
        if !matches!(operand.expr, Expr::Literal(_)) {
            let variable = format!("@operand{index}");
            let value = std::mem::replace(operand, name(&variable));
            bindings.push((variable, call(COPIED, vec![value])));
        }
        shown.push(operand.clone());
    }
    let is_affordable = call(
        operators::EQUALS,
        vec![call(FORESEE, shown), text(&function)],
    );
    let guarded = call(
        operators::CONDITIONAL,
        vec![is_affordable, std::mem::take(written), flag(false)],
    );
    *written = bindings
        .into_iter()
        .rfold(guarded, |body, (variable, value)| {
            bind(&variable, value, body)
        });
}

fn fold(
    range: IdedExpr,
    item: &str,
    result: &str,
    [accu_init, loop_cond, loop_step, last]: [IdedExpr; 4],
) -> IdedExpr {
    let (iter_var, accu_var) = (item.to_owned(), result.to_owned());
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: range,
        iter_var,
        iter_var2: None,
        accu_var,
        accu_init,
        loop_cond,
        loop_step,
        result: last,
    })))
}

/// A loop over nothing, whose accumulator is the variable.
fn bind(variable: &str, value: IdedExpr, body: IdedExpr) -> IdedExpr {
    fold(
        list(Vec::new()),
        "@unused",
        variable,
        [value, flag(false), name(variable), body],
    )
}

/// `None` if the interpreter knows the call as it is. `is_variable` tells a receiver from a library's namespace.
pub fn rewritten(found: &CallExpr, is_variable: impl Fn(&str) -> bool) -> Option<IdedExpr> {
    let CallExpr {
        func_name: function,
        target,
        args,
    } = found;
    match target.as_deref().map(|target| &target.expr) {
        Some(Expr::Ident(space)) if !is_variable(space) => {
            let function = format!("{space}.{function}");
            FUNCTIONS
                .contains(&function.as_str())
                .then(|| library(&function, args.clone()))
        }
        // Only strings have the form with a starting point, and the interpreter has that.
        _ if function.ends_with("ndexOf") && args.len() > 1 => None,
        _ if FUNCTIONS.contains(&function.as_str()) => Some(library(
            function,
            target.as_deref().into_iter().chain(args).cloned(),
        )),
        _ => with_two_variables(function, target.as_deref()?, args),
    }
}

/// Such as `labels.all(key, value, …)`, as a loop over pairs.
fn with_two_variables(function: &str, range: &IdedExpr, args: &[IdedExpr]) -> Option<IdedExpr> {
    let [
        IdedExpr {
            expr: Expr::Ident(key),
            ..
        },
        IdedExpr {
            expr: Expr::Ident(value),
            ..
        },
        filter @ ..,
        body,
    ] = args
    else {
        return None;
    };
    let part = |index| call(operators::INDEX, vec![name(PAIR), number(index)]);
    let bound = |body: &IdedExpr| bind(key, part(0), bind(value, part(1), body.clone()));
    let over_pairs = |parts| fold(library(PAIRS, [range.clone()]), PAIR, RESULT, parts);
    let unless_false = |value| call(operators::NOT_STRICTLY_FALSE, vec![value]);
    let collected = |filter: Option<&IdedExpr>, item: &IdedExpr| {
        let added = call(operators::ADD, vec![name(RESULT), list(vec![bound(item)])]);
        let step = call(
            operators::CONDITIONAL,
            vec![filter.map_or(flag(true), bound), added, name(RESULT)],
        );
        over_pairs([list(Vec::new()), flag(true), step, name(RESULT)])
    };
    Some(match (function, filter) {
        ("all", []) => {
            let step = call(operators::LOGICAL_AND, vec![name(RESULT), bound(body)]);
            over_pairs([flag(true), unless_false(name(RESULT)), step, name(RESULT)])
        }
        ("exists", []) => {
            let step = call(operators::LOGICAL_OR, vec![name(RESULT), bound(body)]);
            over_pairs([
                flag(false),
                unless_false(call(operators::LOGICAL_NOT, vec![name(RESULT)])),
                step,
                name(RESULT),
            ])
        }
        ("existsOne" | "exists_one", []) => call(
            operators::EQUALS,
            vec![
                call("size", vec![collected(Some(body), &flag(true))]),
                number(1),
            ],
        ),
        ("transformList", [] | [_]) => collected(filter.first(), body),
        ("transformMapEntry", [] | [_]) => library(MERGE, [collected(filter.first(), body)]),
        ("transformMap", [] | [_]) => {
            let entry = EntryExpr::MapEntry(MapEntryExpr {
                key: name(key),
                value: body.clone(),
                optional: false,
            });
            library(
                MERGE,
                [collected(
                    filter.first(),
                    &node(Expr::Map(MapExpr {
                        entries: vec![IdedEntryExpr { id: 0, expr: entry }],
                    })),
                )],
            )
        }
        _ => return None,
    })
}
