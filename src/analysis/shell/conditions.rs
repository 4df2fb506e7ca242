//! `test`, `[` and `[[`.

use brush_parser::ast::{BinaryPredicate, ExtendedTestExpr};

use super::interpreter::Interpreter;
use super::state::{Context, Dialect, Flow, State, Status};
use crate::analysis::files::access::Permission;
use crate::analysis::files::view::FileKind;
use crate::analysis::process::{ChangeKind, Starter, UNKNOWN, Word};
use crate::analysis::user::User;
use crate::evidence::lookup::Lookup;

impl Interpreter<'_> {
    pub fn test(&mut self, words: &[Word], state: &State) -> Option<bool> {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let holds = self.test_texts(&texts, state);
        holds.filter(|_| !words.iter().any(|word| word.may_split))
    }

    fn test_texts(&mut self, words: &[&str], state: &State) -> Option<bool> {
        match *words {
            [] => Some(false),
            [text] => is_filled(text),
            ["!", text] => is_filled(text).map(|filled| !filled),
            [operator, operand] => self.unary(operator, operand, state),
            [left, "==", right] if matches!(state.dialect, Dialect::Bash | Dialect::BusyBox) => {
                compare(left, "=", right)
            }
            [left, operator, right]
                if matches!(
                    operator,
                    "=" | "!=" | "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"
                ) =>
            {
                compare(left, operator, right)
            }
            ["!", ref rest @ ..] if rest.len() < 4 => {
                self.test_texts(rest, state).map(|holds| !holds)
            }
            // Operands that look like operators are read differently by each shell.
            [a, b, c, joint @ ("-a" | "-o"), d, e, f]
                if [a, c, d, f]
                    .iter()
                    .all(|word| !word.starts_with(['-', '!', '(', ')', '='])) =>
            {
                let (left, right) = (
                    self.test_texts(&[a, b, c], state),
                    self.test_texts(&[d, e, f], state),
                );
                left.zip(right).map(|(left, right)| {
                    if joint == "-a" {
                        left && right
                    } else {
                        left || right
                    }
                })
            }
            _ => {
                words
                    .iter()
                    .filter(|word| word.contains('/'))
                    .for_each(|path| self.note_change(ChangeKind::Tested, path, state));
                None
            }
        }
    }

    fn unary(&mut self, operator: &str, operand: &str, state: &State) -> Option<bool> {
        match operator {
            "-n" => return is_filled(operand),
            "-z" => return is_filled(operand).map(|filled| !filled),
            _ if !matches!(
                operator,
                "-e" | "-f" | "-d" | "-x" | "-r" | "-s" | "-w" | "-h" | "-L"
            ) =>
            {
                return None;
            }
            _ if operand.is_empty() => return Some(false),
            _ => self.note_change(ChangeKind::Tested, operand, state),
        }
        let path = self
            .search(state)
            .absolute(operand)
            .filter(|_| !operand.contains(UNKNOWN))?;
        let (files, located) = (self.world.files, self.look_at(&path));
        let is_open = files.obstacle(
            &path,
            state.user.as_deref().unwrap_or(&User {
                uid: 0,
                groups: None,
            }),
            Permission::Execute,
        );
        let is_for_all = |bits: u16| {
            files
                .attributes(&located)
                .is_some_and(|attributes| attributes.mode & bits == bits)
        };
        match (&located.file, operator) {
            (Lookup::Unknown, _) => None,
            (_, "-h" | "-L") => {
                (located.path == path && files.mount_at(&path).is_none()).then_some(false)
            }
            (Lookup::Absent, _) => Some(false),
            (Lookup::Present(FileKind::File { executable: false }), "-x") => Some(false),
            _ if is_open.is_some_and(|obstacle| obstacle.path != located.path) => None,
            (Lookup::Present(_), "-e") => Some(true),
            (Lookup::Present(_), "-x") if is_for_all(0o111) => Some(true),
            (Lookup::Present(_), "-r") if is_for_all(0o444) => Some(true),
            (Lookup::Present(FileKind::Directory), "-d" | "-f") => Some(operator == "-d"),
            (Lookup::Present(FileKind::File { .. }), "-d" | "-f") => Some(operator == "-f"),
            _ => None,
        }
    }

    pub fn extended_test(
        &mut self,
        test: &ExtendedTestExpr,
        mut state: State,
        context: Context,
    ) -> Flow {
        let has_operators = matches!(
            test,
            ExtendedTestExpr::And(..)
                | ExtendedTestExpr::Or(..)
                | ExtendedTestExpr::Parenthesized(_)
        );
        let status = match state.dialect {
            // To dash it is a program, and `&&` or `||` inside it ends that command.
            Dialect::Dash if !has_operators && !test.to_string().contains(['<', '>', '(', '|']) => {
                self.start(
                    vec![state.script.with("[[")],
                    &state,
                    context,
                    Starter::Shell,
                )?
            }
            Dialect::Dash => return self.lose_track(state),
            dialect => {
                let holds = self.extended(test, &mut state, context);
                // BusyBox has it too, but as `[`, which differs on operators and patterns.
                let is_as_in_bash = dialect == Dialect::Bash
                    || (dialect == Dialect::BusyBox && is_plain_comparison(test));
                Status::of(holds.filter(|_| is_as_in_bash))
            }
        };
        Some(state.with_status(status))
    }

    fn extended(
        &mut self,
        test: &ExtendedTestExpr,
        state: &mut State,
        context: Context,
    ) -> Option<bool> {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                let decisive = matches!(test, ExtendedTestExpr::Or(..));
                match self.extended(left, state, context) {
                    Some(holds) if holds == decisive => Some(holds),
                    Some(_) => self.extended(right, state, context),
                    None => self
                        .doubting(|this| this.extended(right, state, context))
                        .filter(|holds| *holds == decisive),
                }
            }
            ExtendedTestExpr::Not(inner) => {
                self.extended(inner, state, context).map(|holds| !holds)
            }
            ExtendedTestExpr::Parenthesized(inner) => self.extended(inner, state, context),
            ExtendedTestExpr::UnaryTest(operator, operand) => {
                let operand = self.text(&operand.value, state, context)?;
                self.unary(&operator.to_string(), &operand, state)
            }
            ExtendedTestExpr::BinaryTest(operator, left, right) => {
                let left = self.text(&left.value, state, context)?;
                match operator {
                    BinaryPredicate::StringExactlyMatchesPattern => {
                        self.matches(&right.value, &left, state, context)
                    }
                    BinaryPredicate::StringDoesNotExactlyMatchPattern => self
                        .matches(&right.value, &left, state, context)
                        .map(|holds| !holds),
                    BinaryPredicate::StringMatchesRegex => {
                        self.matches_regex(&right.value, &left, state)
                    }
                    BinaryPredicate::StringExactlyMatchesString
                        if state.options.nocasematch == Some(false) =>
                    {
                        compare(&left, "=", &self.text(&right.value, state, context)?)
                    }
                    _ => compare(
                        &left,
                        Some(operator.to_string())
                            .filter(|text| text.starts_with('-'))
                            .as_deref()
                            .unwrap_or_default(),
                        &self.text(&right.value, state, context)?,
                    ),
                }
            }
        }
    }
}

/// Of two quoted words.
fn is_plain_comparison(test: &ExtendedTestExpr) -> bool {
    let is_quoted = |word: &str| {
        ['"', '\'']
            .iter()
            .any(|quote| word.starts_with(*quote) && word.ends_with(*quote))
            && !word.contains(['@', '*', '?', '['])
    };
    matches!(test, ExtendedTestExpr::BinaryTest(BinaryPredicate::StringExactlyMatchesPattern, left, right) if is_quoted(&left.value) && is_quoted(&right.value))
}

fn is_filled(text: &str) -> Option<bool> {
    (!text.starts_with(UNKNOWN)).then_some(!text.is_empty())
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    if left.contains(UNKNOWN) || right.contains(UNKNOWN) {
        return None;
    }
    let number = |text: &str| {
        text.parse::<i64>()
            .ok()
            .filter(|number| number.to_string() == text)
    };
    let order = || Some(number(left)?.cmp(&number(right)?));
    Some(match operator {
        "=" => left == right,
        "!=" => left != right,
        "-eq" => order()?.is_eq(),
        "-ne" => order()?.is_ne(),
        "-lt" => order()?.is_lt(),
        "-le" => order()?.is_le(),
        "-gt" => order()?.is_gt(),
        "-ge" => order()?.is_ge(),
        _ => return None,
    })
}
