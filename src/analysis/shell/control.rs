//! Lists, pipelines and compound commands.

use std::rc::Rc;

use brush_parser::ast::{self, AndOr, Command, CompoundCommand, CompoundList, Pipeline, SourceLocation};

use super::state::{Context, Dialect, Flow, Function, Interpreter, State, Status, merge};
use super::syntax::{self, Unread};
use crate::analysis::process::{ScriptFault, ScriptFaultKind};
use crate::budget;
use crate::text::is_one_of;

const MAX_COMMANDS: usize = 1000;
/// Of scripts, functions and substitutions within each other.
const MAX_DEPTH: usize = 16;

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
        let (script, items) = (state.script.clone(), program.complete_commands.iter().flat_map(|list| &list.0));
        let items: Vec<_> = items.collect();
        let followed = self.nested(state, |this, state| this.items(&items, text, state, context));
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
        let moment = self.moment(state, Context { passes_failure_on: context.shell_is_fatal, ..context });
        self.run.faults.push(ScriptFault { kind, word: state.script.with(text), moment });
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
        self.items(&list.0.iter().collect::<Vec<_>>(), "", state, context)
    }

    /// `source`: the script's text, for what its syntax tree does not tell.
    fn items(&mut self, items: &[&ast::CompoundListItem], source: &str, mut state: State, context: Context) -> Flow {
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            if let [Command::Function(ast::FunctionDefinition { fname, .. })] = &chain.first.seq[..] {
                let keyword = format!("function {}", fname.value);
                let line = || source.lines().nth(fname.loc.as_ref()?.start.line.checked_sub(1)?);
                let has_keyword = state.dialect == Dialect::Dash
                    && line().is_some_and(|line| line.trim_start().starts_with(&keyword));
                (!has_keyword || self.accepts_bash_syntax(&keyword, &state, context)).then_some(())?;
            }
            if let Some(first) = stranding_exec(chain, &items[index + 1..], |name| self.may_be_server(name, &state))
                .filter(|_| matches!(separator, ast::SeparatorOperator::Sequence))
            {
                self.fault(ScriptFaultKind::StrandedExec, &first.to_string(), &state, context);
            }
            state = match separator {
                ast::SeparatorOperator::Async => {
                    self.in_background(state, context, |this, state, context| this.chain(chain, state, context))
                }
                _ => self.chain(chain, state, if index + 1 == items.len() { context } else { context.followed() })?,
            };
        }
        Some(state)
    }

    fn may_be_server(&self, name: &str, state: &State) -> bool {
        let is_tool = self.world.programs.of_executable(name).is_some_and(|program| program.tool.is_some());
        !(is_tool
            || is_one_of(name, "curl wget")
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
        self.subshell(state.clone(), Context { is_detached: true, ..context.ignored() }, job);
        (self.run.seconds, self.may_be_held_up, self.run.has_background_job) = (seconds, may_be_held_up, true);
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
        let outer = (self.exit.take(), std::mem::take(&mut self.jumps), std::mem::take(&mut self.locals));
        self.doubts += doubt;
        let inner = context.of_child(&state);
        let end = self.nested(state, |this, state| inside(this, state, inner));
        let jumped = (!self.jumps.is_empty()).then_some(Status::Unknown);
        let status = [end.map(|state| state.status), self.exit, jumped].into_iter().flatten().reduce(Status::either);
        self.doubts -= doubt;
        (self.exit, self.jumps, self.locals) = outer;
        status.map(Status::or_failure)
    }

    fn chain(&mut self, chain: &ast::AndOrList, mut state: State, context: Context) -> Flow {
        let links = &chain.additional;
        // To dash, the `&` of a `&>` puts the links before it in the background too.
        if !state.dialect.knows_output_and_error() && links.iter().any(redirects_output_and_error) {
            state = self.lose_track(state)?;
        }
        let context_before = |index: usize| {
            let rest = &links[index..];
            let passes_failure_on = match rest.iter().position(|link| matches!(link, AndOr::Or(_))) {
                Some(at) => matches!(&rest[at], AndOr::Or(fallback) if context.shell_is_fatal && gives_up(fallback)),
                None => context.passes_failure_on,
            };
            if rest.is_empty() { context } else { Context { passes_failure_on, ..context.tested() } }
        };
        // A way on which an earlier link has failed counts against a later one, unless that failure is fatal too.
        let (mut flow, mut skipped, mut doubts) = (self.pipeline(&chain.first, state, context_before(0)), None, 0);
        for (index, link) in links.iter().enumerate() {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
            let needed = if matches!(link, AndOr::And(_)) { Status::Success } else { Status::Failure };
            let Some(state) = merge(flow.take(), skipped.take()) else { break };
            if state.status != needed {
                skipped = Some(state.clone().with_status(needed.negated()));
                let is_fatal = needed == Status::Success && context_before(index).passes_failure_on;
                doubts = if is_fatal { doubts } else { 1 };
            }
            if state.status != needed.negated() {
                let doubt = if state.status == needed { 0 } else { doubts };
                self.doubts += doubt;
                flow = self.pipeline(pipeline, state.with_status(needed), context_before(index + 1));
                self.doubts -= doubt;
            }
        }
        merge(flow, skipped)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, state: State, context: Context) -> Flow {
        if pipeline.timed.is_some() && state.dialect != Dialect::Bash {
            return self.lose_track(state);
        }
        let inner = if pipeline.bang { context.tested() } else { context };
        let mut state = match &pipeline.seq[..] {
            [command] => self.command(command, state, inner)?,
            members => {
                let status = self.piped(members, &state, inner);
                self.settle(state.with_status(status), inner)?
            }
        };
        state.status = if pipeline.bang { state.status.negated() } else { state.status };
        Some(state)
    }

    fn piped(&mut self, members: &[Command], state: &State, context: Context) -> Status {
        let (was_fed, mut statuses) = (self.is_fed, Vec::new());
        for (index, member) in members.iter().enumerate() {
            let counts = index + 1 == members.len() || state.pipefail == Some(true);
            let context =
                Context { is_detached: true, is_last: false, ..if counts { context } else { context.ignored() } };
            self.is_fed = was_fed || index > 0;
            statuses.push(
                self.subshell(state.clone(), context, |this, state, context| this.command(member, state, context)),
            );
        }
        (self.is_fed, self.output) = (was_fed, None);
        let counted =
            if state.pipefail == Some(true) { &statuses[..] } else { &statuses[statuses.len().saturating_sub(1)..] };
        if counted.contains(&Some(Status::Failure)) { Status::Failure } else { Status::Unknown }
    }

    /// Applies `set -e` to a command that has ended.
    pub fn settle(&mut self, state: State, context: Context) -> Flow {
        if context.is_tested || state.errexit == Some(false) || state.status == Status::Success {
            return Some(state);
        }
        self.end_shell(Status::Failure);
        match (state.errexit, state.status) {
            (Some(true), Status::Failure) => None,
            // Shells differ on `set -e` inside a substitution, so the status is not taken as a success.
            _ => Some(state),
        }
    }

    fn command(&mut self, command: &Command, mut state: State, context: Context) -> Flow {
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
            Command::Compound(compound, redirects) => self.redirected(compound, redirects, state, context),
            Command::Function(ast::FunctionDefinition { fname, body }) => {
                budget::keep(64 * state.functions.len() + 16 * length_of(body));
                let function = Function { body: body.clone(), script: state.script.clone() };
                Rc::make_mut(&mut state.functions).insert(fname.value.clone(), Some(function.into()));
                Some(state.with_status(Status::Success))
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
        let (was_fed, mut may_fail) = (self.is_fed, false);
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            may_fail |= self.redirect(redirect, &mut state, context.ignored())?;
        }
        let skipped = may_fail.then(|| state.clone().with_status(Status::Failure));
        self.doubts += usize::from(may_fail);
        let flow = self.compound(compound, state, context);
        self.doubts -= usize::from(may_fail);
        self.is_fed = was_fed;
        merge(flow, skipped)
    }

    fn compound(&mut self, command: &CompoundCommand, mut state: State, context: Context) -> Flow {
        match command {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, state, context),
            CompoundCommand::Subshell(group) => {
                let status = self
                    .subshell(state.clone(), context, |this, state, context| this.list(&group.list, state, context))?;
                self.settle(state.with_status(status), context)
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
                let branches: Vec<_> = [(Some(&clause.condition), &clause.then)].into_iter().chain(others).collect();
                self.branches(&branches, state, context)
            }
            CompoundCommand::CaseClause(clause) => self.case(clause, state, context),
            CompoundCommand::ForClause(clause) => self.for_each(clause, state, context),
            CompoundCommand::WhileClause(clause) => self.repeat(clause, Status::Success, state, context),
            CompoundCommand::UntilClause(clause) => self.repeat(clause, Status::Failure, state, context),
            CompoundCommand::Arithmetic(sum) if state.dialect == Dialect::Bash => {
                self.arithmetic(&sum.expr.value, &mut state);
                self.settle(state.with_status(Status::Unknown), context)
            }
            CompoundCommand::ArithmeticForClause(_) if !self.accepts_bash_syntax("for ((", &state, context) => None,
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
        let Some(condition) = condition else { return self.list(body, state, context) };
        let state = self.list(condition, state, context.tested())?;
        match state.status {
            Status::Success => self.list(body, state, context),
            Status::Failure => self.branches(others, state, context),
            Status::Unknown => self.doubting(|this| {
                let taken = this.list(body, state.clone(), context);
                merge(taken, with_room_on_stack(|| this.branches(others, state, context)))
            }),
        }
    }

    fn case(&mut self, clause: &ast::CaseClauseCommand, mut state: State, context: Context) -> Flow {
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
                let found = self.doubting(|this| this.matches(&pattern.value, value, &mut expanded, context));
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

/// In characters of its script.
fn length_of(body: &ast::FunctionBody) -> usize {
    body.location().map_or(0, |span| span.length())
}

/// Scripts, functions and blocks may each be nested, and their depths multiply.
fn with_room_on_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 2 << 20, step)
}

fn redirects_output_and_error((AndOr::And(pipeline) | AndOr::Or(pipeline)): &AndOr) -> bool {
    let is_both = |redirect: &ast::IoRedirect| matches!(redirect, ast::IoRedirect::OutputAndError(..));
    pipeline.seq.iter().any(|command| match command {
        Command::Simple(ast::SimpleCommand { prefix, suffix, .. }) => {
            let mut items =
                prefix.iter().flat_map(|prefix| &prefix.0).chain(suffix.iter().flat_map(|suffix| &suffix.0));
            items.any(|item| matches!(item, ast::CommandPrefixOrSuffixItem::IoRedirect(redirect) if is_both(redirect)))
        }
        Command::Compound(_, Some(redirects)) => redirects.0.iter().any(is_both),
        _ => false,
    })
}

/// Whether it is `exit 1`, alone or in braces after some messages.
fn gives_up(pipeline: &Pipeline) -> bool {
    let is_exit =
        |text: &str| text.strip_prefix("exit ").is_some_and(|code| code.parse::<u8>().is_ok_and(|code| code > 0));
    match &pipeline.seq[..] {
        [Command::Simple(simple)] => is_exit(&simple.to_string()),
        [Command::Compound(CompoundCommand::BraceGroup(group), None)] => group.list.0.split_last().is_some_and(|(last, earlier)| {
            let is_message = |item: &ast::CompoundListItem| {
                item.0.additional.is_empty() && matches!(&item.0.first.seq[..], [Command::Simple(simple)] if simple.to_string().starts_with("echo "))
            };
            matches!(last.1, ast::SeparatorOperator::Sequence) && last.0.additional.is_empty() && gives_up(&last.0.first) && earlier.iter().all(is_message)
        }),
        _ => false,
    }
}

/// The first command of `exec a && b`, `exec a; exec b` or `exec a; server`.
fn stranding_exec<'s>(
    chain: &'s ast::AndOrList,
    later: &[&ast::CompoundListItem],
    may_be_server: impl Fn(&str) -> bool,
) -> Option<&'s Pipeline> {
    let is_exec = |pipeline: &Pipeline| match &pipeline.seq[..] {
        [Command::Simple(ast::SimpleCommand { word_or_name: Some(name), suffix: Some(suffix), .. })] => {
            name.value == "exec" && matches!(suffix.0.first(), Some(ast::CommandPrefixOrSuffixItem::Word(_)))
        }
        _ => false,
    };
    let matters = |pipeline: &Pipeline| {
        !["echo", "exit", "true", "sleep", "tail"].iter().any(|name| pipeline.to_string().starts_with(name))
    };
    let starts_server = |pipeline: &Pipeline| match &pipeline.seq[..] {
        [Command::Simple(ast::SimpleCommand { word_or_name: Some(name), .. })] => may_be_server(&name.value),
        _ => false,
    };
    let is_followed = || {
        chain.additional.iter().any(|next| matches!(next, AndOr::And(pipeline) if matters(pipeline)))
            || later.iter().any(|item| is_exec(&item.0.first))
            || later.last().is_some_and(|item| starts_server(&item.0.first))
    };
    (is_exec(&chain.first) && is_followed()).then_some(&chain.first)
}
