//! Lists, pipelines and compound commands.

use std::sync::Arc;

use brush_parser::ast::{self, AndOr, Command, CompoundCommand, CompoundList, Pipeline, Program};

use super::function_body::Body;
use super::idioms::{gives_up, redirects_output_and_error, stranding_exec};
use super::interpreter::Interpreter;
use super::state::{Context, Dialect, Flow, State, Status, merge};
use super::syntax::{self, Unread};
use crate::analysis::process::{ScriptFault, ScriptFaultKind};
use crate::budget;

const MAX_COMMANDS: usize = 20_000;
/// Of scripts, functions and substitutions within each other.
const MAX_DEPTH: usize = 40;

/// For the commands at the top of a script.
struct TopLevel<'s> {
    /// For what its syntax tree does not tell.
    text: &'s str,
    parsed: &'s Arc<Result<Program, Unread>>,
    /// Where each command is in that tree.
    places: Vec<(usize, usize)>,
}

impl Interpreter<'_> {
    pub fn script(&mut self, text: &str, state: State, context: Context) -> Flow {
        if text.contains("\r\n") {
            self.fault(ScriptFaultKind::CarriageReturn, "\r", &state, context);
            return self.lose_track(state);
        }
        if text.len() > syntax::MAX_SCRIPT_BYTES {
            self.run.is_too_long |= state.script.file.is_none();
            return self.lose_track(state);
        }
        let Ok(parsed) = syntax::script(text) else {
            self.run.is_too_costly = true;
            return self.lose_track(state);
        };
        let program = match &*parsed {
            Ok(program) => program,
            Err(unread) => {
                if *unread == Unread::Unclosed {
                    self.fault(ScriptFaultKind::Syntax, text.trim(), &state, context);
                }
                return self.lose_track(state);
            }
        };
        let (script, mut items, mut places) = (state.script.clone(), Vec::new(), Vec::new());
        for (list, commands) in program.complete_commands.iter().enumerate() {
            items.extend(&commands.0);
            places.extend((0..commands.0.len()).map(|item| (list, item)));
        }
        let top = TopLevel {
            text,
            parsed: &parsed,
            places,
        };
        let followed = self.nested(state, |this, state| {
            this.items(&items, Some(&top), state, context)
        });
        followed.map(|state| State { script, ..state })
    }

    pub fn nested(&mut self, state: State, inside: impl FnOnce(&mut Self, State) -> Flow) -> Flow {
        if self.depth >= MAX_DEPTH {
            return self.lose_track(state);
        }
        self.depth += 1;
        let flow = inside(self, state);
        self.depth -= 1;
        flow
    }

    pub fn fault(&mut self, kind: ScriptFaultKind, text: &str, state: &State, context: Context) {
        let moment = self.moment(
            state,
            Context {
                passes_failure_on: context.shell_is_fatal,
                ..context
            },
        );
        self.run.faults.push(ScriptFault {
            kind,
            word: state.script.with(text),
            moment,
        });
    }

    /// Syntax that ends dash on the spot. Returns whether the shell goes on.
    pub fn accepts_bash_syntax(&mut self, text: &str, state: &State, context: Context) -> bool {
        if state.dialect == Dialect::Dash {
            self.fault(ScriptFaultKind::BashOnly, text, state, context);
            self.end_shell(Status::Failure);
        }
        state.dialect != Dialect::Dash
    }

    pub fn list(&mut self, list: &CompoundList, state: State, context: Context) -> Flow {
        self.items(&list.0.iter().collect::<Vec<_>>(), None, state, context)
    }

    fn items(
        &mut self,
        items: &[&ast::CompoundListItem],
        top: Option<&TopLevel>,
        mut state: State,
        context: Context,
    ) -> Flow {
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            if let (Some(top), [Command::Function(ast::FunctionDefinition { fname, .. })]) =
                (top, &chain.first.seq[..])
            {
                let keyword = format!("function {}", fname.value);
                let line = || {
                    top.text
                        .lines()
                        .nth(fname.loc.as_ref()?.start.line.checked_sub(1)?)
                };
                let has_keyword = state.dialect == Dialect::Dash
                    && line().is_some_and(|line| line.trim_start().starts_with(&keyword));
                if has_keyword && !self.accepts_bash_syntax(&keyword, &state, context) {
                    return None;
                } else if chain.additional.is_empty()
                    && !chain.first.bang
                    && matches!(separator, ast::SeparatorOperator::Sequence)
                {
                    let (list, item) = top.places[index];
                    state = self.define(
                        &fname.value,
                        Body::InScript(top.parsed.clone(), list, item),
                        state,
                    );
                    continue;
                }
            }
            if let Some(first) = stranding_exec(chain, &items[index + 1..], |name| {
                self.may_be_server(name, &state)
            })
            .filter(|_| matches!(separator, ast::SeparatorOperator::Sequence))
            {
                self.fault(
                    ScriptFaultKind::StrandedExec,
                    &first.to_string(),
                    &state,
                    context,
                );
            }
            state = match separator {
                ast::SeparatorOperator::Async => {
                    self.in_background(state, context, |this, state, context| {
                        this.chain(chain, state, context)
                    })
                }
                _ => self.chain(
                    chain,
                    state,
                    if index + 1 == items.len() {
                        context
                    } else {
                        context.followed()
                    },
                )?,
            };
        }
        Some(state)
    }

    fn may_be_server(&self, name: &str, state: &State) -> bool {
        let is_tool = self
            .world
            .programs
            .of_executable(name)
            .is_some_and(|program| program.tool.is_some());
        !(is_tool
            || matches!(name, "curl" | "wget")
            || self.is_built_in(name, state)
            || state.functions.contains_key(name))
    }

    pub fn in_background(
        &mut self,
        state: State,
        context: Context,
        job: impl FnOnce(&mut Self, State, Context) -> Flow,
    ) -> State {
        let (seconds, may_be_held_up) = (self.run.seconds, self.may_be_held_up);
        self.print(None);
        self.subshell(
            state.clone(),
            Context {
                is_detached: true,
                ..context.ignored()
            },
            job,
        );
        (
            self.run.seconds,
            self.may_be_held_up,
            self.run.has_background_job,
        ) = (seconds, may_be_held_up, true);
        state.with_status(Status::Success)
    }

    /// Returns its status, or `None` if it never ends.
    pub fn subshell(
        &mut self,
        state: State,
        context: Context,
        inside: impl FnOnce(&mut Self, State, Context) -> Flow,
    ) -> Option<Status> {
        let doubt = usize::from(!self.is_reached(&state));
        let outer = (
            self.exit.take(),
            std::mem::take(&mut self.jumps),
            std::mem::take(&mut self.locals),
        );
        self.doubts += doubt;
        let inner = context.of_child(&state);
        let end = self.nested(state, |this, state| inside(this, state, inner));
        let jumped = (!self.jumps.is_empty()).then_some(Status::Unknown);
        let status = [end.map(|state| state.status), self.exit, jumped]
            .into_iter()
            .flatten()
            .reduce(Status::either);
        self.doubts -= doubt;
        (self.exit, self.jumps, self.locals) = outer;
        status.map(Status::or_failure)
    }

    /// Also returns what it prints, if that is known.
    pub fn captured_subshell(
        &mut self,
        state: State,
        context: Context,
        inside: impl FnOnce(&mut Self, State, Context) -> Flow,
    ) -> (Option<Status>, Option<String>) {
        let mut output = None;
        let status = self.subshell(state, context, |this, state, context| {
            let flow;
            (flow, output) = this.capturing(|this| inside(this, state, context));
            flow
        });
        (status, output)
    }

    fn chain(&mut self, chain: &ast::AndOrList, mut state: State, context: Context) -> Flow {
        let links = &chain.additional;
        // To dash, the `&` of a `&>` puts the links before it in the background too.
        if !state.dialect.knows_output_and_error() && links.iter().any(redirects_output_and_error) {
            state = self.lose_track(state)?;
        }
        let context_before = |index: usize| {
            let rest = &links[index..];
            let passes_failure_on = match rest.iter().position(|link| matches!(link, AndOr::Or(_)))
            {
                Some(at) => {
                    matches!(&rest[at], AndOr::Or(fallback) if context.shell_is_fatal && gives_up(fallback))
                }
                None => context.passes_failure_on,
            };
            if rest.is_empty() {
                context
            } else {
                Context {
                    passes_failure_on,
                    ..context.tested()
                }
            }
        };
        // A way on which an earlier link has failed counts against a later one, unless that failure is fatal too.
        let (mut flow, mut skipped, mut doubts) = (
            self.pipeline(&chain.first, state, context_before(0)),
            None,
            0,
        );
        for (index, link) in links.iter().enumerate() {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
            let needed = if matches!(link, AndOr::And(_)) {
                Status::Success
            } else {
                Status::Failure
            };
            let Some(state) = merge(flow.take(), skipped.take()) else {
                break;
            };
            if state.status != needed {
                skipped = Some(state.clone().with_status(needed.negated()));
                let is_fatal = needed == Status::Success && context_before(index).passes_failure_on;
                doubts = if is_fatal { doubts } else { 1 };
            }
            if state.status != needed.negated() {
                let doubt = if state.status == needed { 0 } else { doubts };
                self.doubts += doubt;
                flow = self.pipeline(
                    pipeline,
                    state.with_status(needed),
                    context_before(index + 1),
                );
                self.doubts -= doubt;
            }
        }
        merge(flow, skipped)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, state: State, context: Context) -> Flow {
        if pipeline.timed.is_some() && state.dialect != Dialect::Bash {
            return self.lose_track(state);
        }
        let inner = if pipeline.bang {
            context.tested()
        } else {
            context
        };
        let mut state = match &pipeline.seq[..] {
            [command] => self.command(command, state, inner)?,
            members => {
                let status = self.piped(members, &state, inner);
                self.settle(state.with_status(status), inner)?
            }
        };
        state.status = if pipeline.bang {
            state.status.negated()
        } else {
            state.status
        };
        Some(state)
    }

    fn piped(&mut self, members: &[Command], state: &State, context: Context) -> Status {
        let (ends, mut statuses, is_strict) = (
            self.streams.ends.clone(),
            Vec::new(),
            state.options.pipefail == Some(true),
        );
        let (mut passed_on, mut last_read) = (None, Status::Unknown);
        for (index, member) in members.iter().enumerate() {
            let is_last = index + 1 == members.len();
            let context = Context {
                is_detached: true,
                is_last: false,
                ..if is_last || is_strict {
                    context
                } else {
                    context.ignored()
                }
            };
            let input = passed_on.take();
            let run = |this: &mut Self, state, context| {
                if index > 0 {
                    this.feed(input);
                }
                let flow = this.command(member, state, context);
                let is_read = matches!(member, Command::Simple(simple) if simple.word_or_name.as_ref().is_some_and(|name| name.value == "read"));
                last_read = flow
                    .as_ref()
                    .filter(|_| is_read)
                    .map_or(Status::Unknown, |end| end.status);
                flow
            };
            if is_last {
                statuses.push(self.subshell(state.clone(), context, run));
            } else {
                let status;
                (status, passed_on) = self.captured_subshell(state.clone(), context, run);
                statuses.push(status);
            }
        }
        self.streams.ends = ends;
        let counted = if is_strict {
            &statuses[..]
        } else {
            &statuses[statuses.len().saturating_sub(1)..]
        };
        match state.options.pipefail {
            _ if counted.contains(&Some(Status::Failure)) => Status::Failure,
            Some(false) => last_read,
            _ => Status::Unknown,
        }
    }

    /// Applies `set -e` to a command that has ended.
    pub fn settle(&mut self, state: State, context: Context) -> Flow {
        if context.is_tested
            || state.options.errexit == Some(false)
            || state.status == Status::Success
        {
            return Some(state);
        }
        self.end_shell(Status::Failure);
        match (state.options.errexit, state.status) {
            (Some(true), Status::Failure) => None,
            // Shells differ on `set -e` inside a substitution, so the status is not taken as a success.
            _ => Some(state),
        }
    }

    fn command(&mut self, command: &Command, state: State, context: Context) -> Flow {
        self.commands += 1;
        budget::spend(100);
        if self.commands > MAX_COMMANDS {
            self.run.is_too_long |= state.script.file.is_none();
            return self.lose_track(state);
        }
        with_room_on_stack(|| match command {
            Command::Simple(simple) => {
                let state = self.simple(simple, state, context)?;
                self.settle(state, context)
            }
            Command::Compound(compound, redirects) => {
                self.redirected(compound, redirects, state, context)
            }
            Command::Function(ast::FunctionDefinition { fname, body }) => {
                Some(self.define(&fname.value, Body::copy_of(body), state))
            }
            Command::ExtendedTest(test, _) => {
                let state = self.extended_test(&test.expr, state, context)?;
                self.settle(state, context)
            }
        })
    }

    pub fn redirected(
        &mut self,
        compound: &CompoundCommand,
        redirects: &Option<ast::RedirectList>,
        mut state: State,
        context: Context,
    ) -> Flow {
        let (ends, mut may_fail) = (self.streams.ends.clone(), false);
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            let Some(is_unsure) = self.redirect(redirect, &mut state, context.ignored()) else {
                self.streams.ends = ends;
                return None;
            };
            may_fail |= is_unsure;
        }
        let skipped = may_fail.then(|| state.clone().with_status(Status::Failure));
        self.doubts += usize::from(may_fail);
        let flow = self.compound(compound, state, context);
        self.doubts -= usize::from(may_fail);
        self.streams.ends = ends;
        merge(flow, skipped)
    }

    fn compound(&mut self, command: &CompoundCommand, mut state: State, context: Context) -> Flow {
        match command {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, state, context),
            CompoundCommand::Subshell(group) => {
                let status = self.subshell(state.clone(), context, |this, state, context| {
                    this.list(&group.list, state, context)
                })?;
                self.settle(state.with_status(status), context)
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .map(|other| (other.condition.as_ref(), &other.body));
                let branches: Vec<_> = [(Some(&clause.condition), &clause.then)]
                    .into_iter()
                    .chain(others)
                    .collect();
                self.branches(&branches, state, context)
            }
            CompoundCommand::CaseClause(clause) => self.case(clause, state, context),
            CompoundCommand::ForClause(clause) => self.for_each(clause, state, context),
            CompoundCommand::WhileClause(clause) => {
                self.repeat(clause, Status::Success, state, context)
            }
            CompoundCommand::UntilClause(clause) => {
                self.repeat(clause, Status::Failure, state, context)
            }
            CompoundCommand::Arithmetic(sum) if state.dialect == Dialect::Bash => {
                self.arithmetic(&sum.expr.value, &mut state);
                self.settle(state.with_status(Status::Unknown), context)
            }
            CompoundCommand::ArithmeticForClause(_)
                if !self.accepts_bash_syntax("for ((", &state, context) =>
            {
                None
            }
            CompoundCommand::ArithmeticForClause(clause) if state.dialect == Dialect::Bash => {
                self.count_through(clause, state, context)
            }
            _ => self.lose_track(state),
        }
    }

    fn branches(
        &mut self,
        branches: &[(Option<&CompoundList>, &CompoundList)],
        state: State,
        context: Context,
    ) -> Flow {
        let Some(((condition, body), others)) = branches.split_first() else {
            return Some(state.with_status(Status::Success));
        };
        let Some(condition) = condition else {
            return self.list(body, state, context);
        };
        let state = self.list(condition, state, context.tested())?;
        match state.status {
            Status::Success => self.list(body, state, context),
            Status::Failure => self.branches(others, state, context),
            Status::Unknown => self.doubting(|this| {
                let taken = this.list(body, state.clone(), context);
                merge(
                    taken,
                    with_room_on_stack(|| this.branches(others, state, context)),
                )
            }),
        }
    }

    fn case(
        &mut self,
        clause: &ast::CaseClauseCommand,
        mut state: State,
        context: Context,
    ) -> Flow {
        let value = self.text(&clause.value.value, &mut state, context)?;
        let (mut flow, mut doubt) = (None, 0);
        for item in &clause.cases {
            let is_match = self.matches_any(&item.patterns, &value, doubt > 0, &mut state, context);
            if is_match == Some(false) {
                continue;
            } else if !matches!(item.post_action, ast::CaseItemPostAction::ExitCase) {
                return self.lose_track(state);
            }
            let (is_sure, entry) = (is_match == Some(true), state.clone());
            doubt |= usize::from(!is_sure);
            self.doubts += doubt;
            let taken = match &item.cmd {
                Some(body) => self.list(body, entry, context),
                None => Some(entry.with_status(Status::Success)),
            };
            self.doubts -= doubt;
            flow = merge(flow, taken);
            if is_sure {
                return flow;
            }
        }
        merge(flow, Some(state.with_status(Status::Success)))
    }

    /// The shell expands a pattern only if none before it has matched. `may_have_matched`: one of an earlier item.
    fn matches_any(
        &mut self,
        patterns: &[ast::Word],
        value: &str,
        may_have_matched: bool,
        state: &mut State,
        context: Context,
    ) -> Option<bool> {
        let mut is_unsure = false;
        for pattern in patterns {
            let found = if may_have_matched || is_unsure {
                let mut expanded = state.clone();
                let found = self
                    .doubting(|this| this.matches(&pattern.value, value, &mut expanded, context));
                *state = merge(Some(state.clone()), Some(expanded))?;
                found
            } else {
                self.matches(&pattern.value, value, state, context)
            };
            if found == Some(true) {
                return found;
            }
            is_unsure |= found.is_none();
        }
        (!is_unsure).then_some(false)
    }
}

/// Scripts, functions and blocks may each be nested, and their depths multiply.
fn with_room_on_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 2 << 20, step)
}
