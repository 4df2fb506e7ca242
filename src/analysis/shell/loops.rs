//! Loops, and whether they end.

use brush_parser::ast::{
    ArithmeticForClauseCommand, Command, CompoundList, ForClauseCommand, WhileOrUntilClauseCommand,
};

use super::interpreter::{Interpreter, Jump};
use super::state::{Context, Flow, State, Status, merge};
use crate::analysis::process::{ScriptFaultKind, Starter, UNKNOWN, Wait};
use crate::analysis::program::table::Tool;
use crate::budget;
use crate::evidence::lookup::Lookup;

const MAX_UNROLLED: usize = 128;
/// Each pass makes unknown what the last one has changed.
const MAX_PASSES: usize = 5;

impl Interpreter<'_> {
    /// Joins the ways that have jumped here since there were `first` jumps.
    pub fn land(&mut self, kind: Jump, first: usize, flow: Flow) -> Flow {
        self.jumps
            .extract_if(first.., |(jump, _)| *jump == kind)
            .fold(flow, |flow, (_, state)| merge(flow, Some(state)))
    }

    pub fn for_each(
        &mut self,
        clause: &ForClauseCommand,
        mut state: State,
        context: Context,
    ) -> Flow {
        // A loop that cannot set its variable ends, or is skipped, as each shell sees fit.
        if state
            .variables
            .get(clause.variable_name.as_str())
            .is_some_and(|variable| variable.is_special)
        {
            return self.lose_track(state);
        }
        let mut items = if clause.values.is_none() {
            state.arguments.to_vec()
        } else {
            Vec::new()
        };
        for word in clause.values.iter().flatten() {
            let fields = self.fields(&word.value, &mut state, context)?;
            items.extend(self.with_pathnames(fields, &state));
        }
        if items.len() > MAX_UNROLLED || items.iter().any(|item| item.may_split) {
            // Whatever a wildcard in a directory stands for, it is a path.
            let are_paths = items
                .iter()
                .all(|item| item.text.starts_with('/') && !item.text.contains(UNKNOWN));
            let item = if are_paths {
                Lookup::Present(format!("/{UNKNOWN}"))
            } else {
                Lookup::Unknown
            };
            // Its body's time is counted only once.
            let before = self.run.seconds;
            let flow = self
                .any_number_of_times(state, |this, mut state| {
                    this.assign(&clause.variable_name, item.clone(), &mut state);
                    this.list(&clause.body.list, state, context.followed())
                })
                .0;
            self.run.seconds = before.filter(|_| self.run.seconds == before);
            return flow;
        }
        let (first, mut flow) = (
            self.jumps.len(),
            Some(state.with_status(if items.is_empty() {
                Status::Success
            } else {
                Status::Unknown
            })),
        );
        for item in items {
            let Some(mut state) = flow.take() else { break };
            self.assign(
                &clause.variable_name,
                Lookup::Present(item.text),
                &mut state,
            );
            flow = self.list(&clause.body.list, state, context.followed());
            flow = self.land(Jump::Continue, first, flow);
        }
        self.land(Jump::Break, first, flow)
    }

    /// `for ((…; …; …))`
    pub fn count_through(
        &mut self,
        clause: &ArithmeticForClauseCommand,
        mut state: State,
        context: Context,
    ) -> Flow {
        for sum in [&clause.initializer, &clause.condition, &clause.updater]
            .into_iter()
            .flatten()
        {
            self.arithmetic(&sum.value, &mut state);
        }
        self.run.seconds = None;
        self.may_be_held_up |= clause.condition.is_none();
        self.any_number_of_times(state, |this, state| {
            this.list(&clause.body.list, state, context.followed())
        })
        .0
    }

    /// Goes through a loop until whatever a turn changes is unknown, so that all its ways are seen. Also returns whether it can be left.
    fn any_number_of_times(
        &mut self,
        state: State,
        mut turn: impl FnMut(&mut Self, State) -> Flow,
    ) -> (Flow, bool) {
        let (first, exit, was_after_unknown) =
            (self.jumps.len(), self.exit.take(), self.is_after_unknown);
        let (processes, opened, faults) = (
            self.run.processes.len(),
            self.run.opened.len(),
            self.run.faults.len(),
        );
        // A later turn sees the files as an earlier one has left them.
        self.is_after_unknown = true;
        let mut entry = state.with_status(Status::Unknown);
        for pass in 1.. {
            let flow = self.doubting(|this| turn(this, entry.clone()));
            let end = self.land(Jump::Continue, first, flow);
            let Some(next) = merge(Some(entry.clone()), end)
                .filter(|next| !next.is_like(&entry) && !entry.is_lost)
            else {
                break;
            };
            entry = if pass < MAX_PASSES { next } else { next.lost() };
            // Only the last pass holds for every turn.
            self.run.processes.truncate(processes);
            self.run.opened.truncate(opened);
            self.run.faults.truncate(faults);
            self.jumps.truncate(first);
            self.exit = None;
        }
        let can_be_left = self.exit.is_some()
            || self.jumps.len() > first
            || entry.is_lost
            || entry.has_other_variables;
        let is_understood = self.run.processes[processes..]
            .iter()
            .all(|process| process.tool().is_some_and(Tool::is_harmless));
        self.is_after_unknown =
            was_after_unknown || !is_understood || entry.is_lost || entry.has_other_variables;
        exit.map(|status| self.end_shell(status));
        let after = self.land(Jump::Break, first, Some(entry));
        (
            after.map(|state| state.with_status(Status::Unknown)),
            can_be_left,
        )
    }

    /// Takes the turns of a loop for as long as its condition is known. Returns `Ok` if the loop has ended by then.
    fn unroll(
        &mut self,
        clause: &WhileOrUntilClauseCommand,
        goes_on: Status,
        mut state: State,
        context: Context,
    ) -> Result<Flow, State> {
        let first = self.jumps.len();
        for _ in 0..MAX_UNROLLED {
            let (before, input) = (state.clone(), self.input_length());
            let tested = self.list(&clause.0, state, context.tested());
            let flow = match tested {
                Some(tested) if tested.status == Status::Unknown => {
                    state = tested;
                    break;
                }
                Some(tested) if tested.status == goes_on => {
                    self.list(&clause.1.list, tested, context.followed())
                }
                ended => {
                    return Ok(self.land(
                        Jump::Break,
                        first,
                        ended.map(|end| end.with_status(Status::Unknown)),
                    ));
                }
            };
            let Some(next) = self.land(Jump::Continue, first, flow) else {
                return Ok(self.land(Jump::Break, first, None));
            };
            state = next;
            if state.is_like(&before) && input == self.input_length() {
                break;
            }
        }
        Err(state)
    }

    /// The program with which a loop began, if it is not there and nothing in the loop could bring it.
    fn absent_condition(&self, first: usize) -> Option<String> {
        let (condition, body) = self.run.processes[first..].split_first()?;
        let name = condition.argv[0]
            .known()
            .filter(|name| !name.contains('/'))?;
        let is_absent = condition.starter == Starter::Shell
            && condition.moment.is_tested
            && self
                .world
                .files
                .find_program(name, &condition.moment.search)
                .is_absent();
        (is_absent
            && body
                .iter()
                .all(|process| process.tool().is_some_and(Tool::is_harmless)))
        .then(|| name.to_owned())
    }

    /// A `while` loop goes on at success, and an `until` loop at failure.
    pub fn repeat(
        &mut self,
        clause: &WhileOrUntilClauseCommand,
        goes_on: Status,
        state: State,
        context: Context,
    ) -> Flow {
        let (first, may_unroll) = (
            self.jumps.len(),
            is_own_test(&clause.0) && !sleeps(&clause.1.list),
        );
        let flow = match if may_unroll {
            self.unroll(clause, goes_on, state, context)
        } else {
            Err(state)
        } {
            Ok(ended) => return ended,
            Err(state) => self.repeat_any_number_of_times(clause, goes_on, state, context),
        };
        self.land(Jump::Break, first, flow)
    }

    fn repeat_any_number_of_times(
        &mut self,
        clause: &WhileOrUntilClauseCommand,
        goes_on: Status,
        state: State,
        context: Context,
    ) -> Flow {
        let (condition, body) = (&clause.0, &clause.1.list);
        let (is_reached, processes, mut is_constant) =
            (self.is_reached(&state), self.run.processes.len(), false);
        let (entry, was_understood) = (
            state.clone(),
            !self.is_after_unknown && !self.run.may_have_installed,
        );
        let (flow, can_be_left) = self.any_number_of_times(state, |this, state| {
            let state = this.list(condition, state, context.tested())?;
            is_constant = state.status == goes_on;
            merge(
                this.list(body, state.clone(), context.followed()),
                Some(state),
            )
        });
        let is_one_command = matches!(&condition.0[..], [item] if item.0.additional.is_empty() && item.0.first.seq.len() == 1 && !item.0.first.bang);
        let is_plain_wait =
            goes_on == Status::Failure && is_one_command && was_understood && !can_be_left;
        if let Some(name) = self.absent_condition(processes).filter(|_| is_plain_wait) {
            self.fault(ScriptFaultKind::HopelessWait, &name, &entry, context);
        }
        let ran = &self.run.processes[processes..];
        let sleeps = ran
            .iter()
            .any(|process| process.tool() == Some(Tool::Sleep));
        let is_endless = is_constant && !can_be_left;
        if self.run.wait.is_none() && !context.is_detached && (is_endless || sleeps) {
            let keyword = if goes_on == Status::Success {
                "while"
            } else {
                "until"
            };
            let first = condition
                .0
                .first()
                .and_then(|item| item.0.first.seq.first())
                .map(ToString::to_string)
                .unwrap_or_default();
            let text = format!("{keyword} {first}; do …");
            self.run.wait = match is_endless && is_reached {
                true => Some(Wait::Endless(text)),
                false => {
                    (sleeps && !counts_turns(&clause.to_string())).then_some(Wait::Unbounded(text))
                }
            };
        }
        // A loop with no end in sight may be what the container is there for.
        self.run.seconds = None;
        self.may_be_held_up |= !self.world.files.workload.runs_to_completion();
        if is_endless {
            self.end_shell(Status::Unknown)
        } else {
            flow
        }
    }
}

/// Whether the shell decides a condition by itself.
fn is_own_test(condition: &CompoundList) -> bool {
    condition
        .0
        .iter()
        .flat_map(|item| &item.0.first.seq)
        .all(|command| match command {
            Command::Simple(simple) => simple
                .word_or_name
                .as_ref()
                .is_some_and(|name| ["read", "[", "test"].contains(&name.value.as_str())),
            other => matches!(other, Command::ExtendedTest(..)),
        })
}

/// Then it waits for something else, and is not followed turn by turn.
fn sleeps(body: &CompoundList) -> bool {
    let text = body.to_string();
    budget::spend(text.len());
    text.split(|c: char| !c.is_alphanumeric())
        .any(|word| word == "sleep")
}

fn counts_turns(text: &str) -> bool {
    budget::spend(4 * text.len());
    let has_counter = text.contains("((")
        && (text.contains(" -eq ")
            || text.contains("==")
            || text.contains(['<', '>']) && !text.contains("/dev/null"));
    has_counter
        || text.split_whitespace().any(|word| {
            matches!(
                word,
                "-lt" | "-le" | "-gt" | "-ge" | "let" | "expr" | "shift" | "read"
            )
        })
}
