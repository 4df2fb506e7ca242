//! Loops, and whether they end.

use std::collections::BTreeSet;
use std::rc::Rc;

use brush_parser::ast::{ForClauseCommand, WhileOrUntilClauseCommand};

use super::state::{Context, Flow, Interpreter, Jump, State, Status, merge};
use crate::analysis::process::{ScriptFaultKind, Starter, UNKNOWN, Wait, Word};
use crate::analysis::programs::table::Tool;
use crate::budget;
use crate::evidence::lookup::Lookup;
use crate::paths::base_name;
use crate::text::{glob, is_one_of};

const MAX_UNROLLED: usize = 16;

impl Interpreter<'_> {
    /// Joins the ways that have jumped here since there were `first` jumps.
    pub fn land(&mut self, kind: Jump, first: usize, flow: Flow) -> Flow {
        self.jumps
            .extract_if(first.., |(jump, _)| *jump == kind)
            .fold(flow, |flow, (_, state)| merge(flow, Some(state)))
    }

    /// The files of a ConfigMap or Secret volume that a pattern such as `/hooks/*.sh` stands for.
    fn mounted_matches(&mut self, pattern: &Word, state: &State) -> Option<Vec<Word>> {
        let (files, (directory, name)) = (self.world.files, pattern.text.rsplit_once('/')?);
        let is_plain = |text: &str| !text.contains(['?', '[', '{', '\\', UNKNOWN]);
        (pattern.may_split && !state.is_lost && directory.starts_with('/') && is_plain(&pattern.text)).then_some(())?;
        files.mount_at(directory).filter(|mount| mount.is_projected() && !directory.contains('*'))?;
        let listed = files.list(directory)?;
        let names = listed.iter().map(|path| base_name(path)).filter(|file| !file.starts_with('.') && glob(name, file));
        let found: Vec<_> = names.map(|file| pattern.with(format!("{directory}/{file}"))).collect();
        self.run.rests_on_content |= !found.is_empty();
        (!found.is_empty()).then_some(found)
    }

    pub fn for_each(&mut self, clause: &ForClauseCommand, mut state: State, context: Context) -> Flow {
        // A loop that cannot set its variable ends, or is skipped, as each shell sees fit.
        if state.variables.get(&clause.variable_name).is_some_and(|variable| variable.is_special) {
            return self.lose_track(state);
        }
        let mut items = if clause.values.is_none() { state.arguments.to_vec() } else { Vec::new() };
        for word in clause.values.iter().flatten() {
            for field in self.fields(&word.value, &mut state, context)? {
                items.extend(self.mounted_matches(&field, &state).unwrap_or_else(|| vec![field]));
            }
        }
        if items.len() > MAX_UNROLLED || items.iter().any(|item| item.may_split) {
            self.assign(&clause.variable_name, Lookup::Unknown, &mut state);
            // Its body's time is counted only once.
            let before = self.run.seconds;
            let flow = self
                .any_number_of_times(state, |this, state| this.list(&clause.body.list, state, context.followed()))
                .0;
            self.run.seconds = before.filter(|_| self.run.seconds == before);
            return flow;
        }
        let (first, mut flow) = (
            self.jumps.len(),
            Some(state.with_status(if items.is_empty() { Status::Success } else { Status::Unknown })),
        );
        for item in items {
            let Some(mut state) = flow.take() else { break };
            self.assign(&clause.variable_name, Lookup::Present(item.text), &mut state);
            flow = self.list(&clause.body.list, state, context.followed());
            flow = self.land(Jump::Continue, first, flow);
        }
        self.land(Jump::Break, first, flow)
    }

    /// Goes through a loop once, with every variable unknown, so that all its ways are seen. Also returns whether it can be left.
    fn any_number_of_times(&mut self, state: State, turn: impl FnOnce(&mut Self, State) -> Flow) -> (Flow, bool) {
        let (first, outer_names, exit) =
            (self.jumps.len(), self.assigned_in_loop.replace(BTreeSet::new()), self.exit.take());
        let entry =
            State { arguments: state.unknown_words(), directory: None, status: Status::Unknown, ..state.clone() };
        let (arguments, was_after_unknown) = (entry.arguments.clone(), self.is_after_unknown);
        // A later turn sees the files as an earlier one has left them.
        self.is_after_unknown = true;
        let processes = self.run.processes.len();
        let flow = self.doubting(|this| turn(this, entry));
        let can_be_left = self.exit.is_some() || self.jumps[first..].iter().any(|(jump, _)| *jump != Jump::Continue);
        let flow = self.land(Jump::Continue, first, flow);
        let flow = self.land(Jump::Break, first, flow);
        let is_understood =
            self.run.processes[processes..].iter().all(|process| process.tool().is_some_and(Tool::is_harmless));
        self.is_after_unknown = was_after_unknown || !is_understood;
        exit.map(|status| self.end_shell(status));

        let names = std::mem::replace(&mut self.assigned_in_loop, outer_names).unwrap_or_default();
        let flow = flow.map(|end| State {
            arguments: if Rc::ptr_eq(&end.arguments, &arguments) {
                state.arguments.clone()
            } else {
                end.arguments.clone()
            },
            directory: state.directory.clone().filter(|_| !names.contains("PWD")),
            ..end
        });
        let is_lost = flow.as_ref().is_some_and(|state| state.is_lost);
        let mut after = merge(flow, Some(state)).map(|state| state.with_status(Status::Unknown));
        let mut returns: Vec<_> = self.jumps.drain(first..).collect();
        for state in after.iter_mut().chain(returns.iter_mut().map(|(_, state)| state)) {
            names.iter().for_each(|name| self.assign(name, Lookup::Unknown, state));
        }
        self.jumps.extend(returns);
        (after, can_be_left || is_lost)
    }

    /// The program with which a loop began, if it is not there and nothing in the loop could bring it.
    fn absent_condition(&self, first: usize) -> Option<String> {
        let (condition, body) = self.run.processes[first..].split_first()?;
        let name = condition.argv[0].known().filter(|name| !name.contains('/'))?;
        let is_absent = condition.starter == Starter::Shell
            && condition.moment.is_tested
            && self.world.files.find_program(name, &condition.moment.search).is_absent();
        (is_absent && body.iter().all(|process| process.tool().is_some_and(Tool::is_harmless))).then(|| name.to_owned())
    }

    /// A `while` loop goes on at success, and an `until` loop at failure.
    pub fn repeat(
        &mut self,
        clause: &WhileOrUntilClauseCommand,
        goes_on: Status,
        state: State,
        context: Context,
    ) -> Flow {
        let (condition, body) = (&clause.0, &clause.1.list);
        let (is_reached, processes, mut is_constant) = (self.is_reached(&state), self.run.processes.len(), false);
        let (entry, was_understood) = (state.clone(), !self.is_after_unknown && !self.run.may_have_installed);
        let (flow, can_be_left) = self.any_number_of_times(state, |this, state| {
            let state = this.list(condition, state, context.tested())?;
            is_constant = state.status == goes_on;
            merge(this.list(body, state.clone(), context.followed()), Some(state))
        });
        let is_one_command = matches!(&condition.0[..], [item] if item.0.additional.is_empty() && item.0.first.seq.len() == 1 && !item.0.first.bang);
        let is_plain_wait = goes_on == Status::Failure && is_one_command && was_understood && !can_be_left;
        if let Some(name) = self.absent_condition(processes).filter(|_| is_plain_wait) {
            self.fault(ScriptFaultKind::HopelessWait, &name, &entry, context);
        }
        let ran = &self.run.processes[processes..];
        let sleeps = ran.iter().any(|process| process.tool() == Some(Tool::Sleep));
        let is_endless = is_constant && !can_be_left;
        if self.run.wait.is_none() && !context.is_detached && (is_endless || sleeps) {
            let keyword = if goes_on == Status::Success { "while" } else { "until" };
            let first = condition
                .0
                .first()
                .and_then(|item| item.0.first.seq.first())
                .map(ToString::to_string)
                .unwrap_or_default();
            let text = format!("{keyword} {first}; do …");
            self.run.wait = match is_endless && is_reached {
                true => Some(Wait::Endless(text)),
                false => (sleeps && !counts_turns(&clause.to_string())).then_some(Wait::Unbounded(text)),
            };
        }
        // A loop with no end in sight may be what the container is there for.
        self.run.seconds = None;
        self.may_be_held_up |= !self.world.files.workload.runs_to_completion();
        if is_endless { self.end_shell(Status::Unknown) } else { flow }
    }
}

fn counts_turns(text: &str) -> bool {
    budget::spend(4 * text.len());
    let has_counter = text.contains("((")
        && (text.contains(" -eq ") || text.contains("==") || text.contains(['<', '>']) && !text.contains("/dev/null"));
    has_counter || text.split_whitespace().any(|word| is_one_of(word, "-lt -le -gt -ge let expr shift read"))
}
