//! A simple command: its assignments, words and redirections, and what its first word stands for.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use super::declarations::{Assigned, DECLARING};
use super::interpreter::Interpreter;
use super::state::{Context, Dialect, Flow, State, Status, merge};
use super::syntax::is_name;
use crate::analysis::process::{ScriptFaultKind, Starter, UNKNOWN, Variable, Word};
use crate::evidence::lookup::Lookup;

/// A command with its words expanded.
#[derive(Default)]
struct Expanded<'c> {
    argv: Vec<Word>,
    /// Those before the command.
    assignments: Vec<&'c ast::Assignment>,
    /// Those after a command such as `export`.
    declarations: Vec<(String, Assigned)>,
    redirects: Vec<&'c ast::IoRedirect>,
}

impl Interpreter<'_> {
    pub fn simple(
        &mut self,
        command: &ast::SimpleCommand,
        mut state: State,
        context: Context,
    ) -> Flow {
        let previous = std::mem::replace(&mut state.status, Status::Success);
        let expanded = self.expand_command(command, &mut state, context)?;
        let ends = self.streams.ends.clone();
        let flow = self.run_command(expanded, previous, state, context);
        self.streams.ends = ends;
        flow
    }

    fn expand_command<'c>(
        &mut self,
        command: &'c ast::SimpleCommand,
        state: &mut State,
        context: Context,
    ) -> Option<Expanded<'c>> {
        let mut expanded = Expanded::default();
        for item in command.prefix.iter().flat_map(|items| &items.0) {
            match item {
                Item::AssignmentWord(assignment, _) => expanded.assignments.push(assignment),
                _ => self.expand_item(item, &mut expanded, state, context)?,
            }
        }
        if let Some(name) = &command.word_or_name {
            expanded
                .argv
                .extend(self.fields(&name.value, state, context)?);
        }
        for item in command.suffix.iter().flat_map(|items| &items.0) {
            self.expand_item(item, &mut expanded, state, context)?;
        }
        Some(expanded)
    }

    fn expand_item<'c>(
        &mut self,
        item: &'c Item,
        expanded: &mut Expanded<'c>,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        let name = expanded.argv.first().map_or("", |first| &first.text);
        match item {
            Item::IoRedirect(redirect) => {
                // With `{name}>file`, bash chooses the descriptor.
                let chosen = expanded
                    .argv
                    .last()
                    .and_then(|word| word.text.strip_prefix('{')?.strip_suffix('}'));
                if let Some(variable) =
                    chosen.filter(|name| is_name(name) && state.dialect != Dialect::Dash)
                {
                    self.assign(variable, Lookup::Unknown, state);
                    expanded.argv.pop();
                }
                expanded.redirects.push(redirect);
            }
            Item::AssignmentWord(assignment, _) if DECLARING.contains(&name) => expanded
                .declarations
                .push(self.assignment(assignment, state, context)?),
            Item::Word(word) | Item::AssignmentWord(_, word) if name == "eval" => expanded
                .argv
                .extend(self.code(&word.value, state, context)?),
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                expanded
                    .argv
                    .extend(self.fields(&word.value, state, context)?)
            }
            Item::ProcessSubstitution(_, job) => {
                *state = self.process_substitution(job, state.clone(), context)?;
                expanded.argv.push(state.script.with(UNKNOWN));
            }
        }
        Some(())
    }

    fn run_command(
        &mut self,
        expanded: Expanded,
        previous: Status,
        mut state: State,
        context: Context,
    ) -> Flow {
        let Expanded {
            argv,
            assignments,
            declarations,
            redirects,
        } = expanded;
        let name = argv.first().map(|first| first.text.clone());
        if !redirects.is_empty()
            && (name.is_none() || (name.as_deref() == Some("exec") && argv.len() == 1))
        {
            // As in `$(<file)`, or for all that follows.
            self.print(None);
            self.take_input(false);
        }
        let mut may_fail = false;
        for redirect in redirects {
            let passes_failure_on = context.passes_failure_on && name.as_deref() != Some("exec");
            may_fail |= self.redirect(
                redirect,
                &mut state,
                Context {
                    passes_failure_on,
                    ..context
                },
            )?;
        }
        // If a redirection fails, the command is not run, and what it would have done to the shell is not done.
        let skipped =
            (may_fail && name.is_some()).then(|| state.clone().with_status(Status::Failure));
        let mut replaced = Vec::new();
        for assignment in assignments {
            let (variable, assigned) = self.assignment(assignment, &mut state, context)?;
            let old = state.variables.get(variable.as_str()).cloned();
            self.carry_out(&variable, assigned, &mut state);
            if let Some(new) = state
                .variables
                .get(variable.as_str())
                .filter(|_| name.is_some())
            {
                let exported = Variable {
                    is_exported: true,
                    ..Variable::clone(new)
                };
                state.put(&variable, Some(exported.into()));
            }
            // To other shells than bash, `name+=value` is a command.
            may_fail |= assignment.append && state.dialect != Dialect::Bash;
            replaced.push((variable, old));
        }
        // Shells differ on whether an assignment outlasts a function or one of the special built-in commands.
        let is_temporary = name.as_deref().is_some_and(|name| {
            name == "read"
                || !(self.is_built_in(name, &state)
                    || (state.dialect != Dialect::Bash && state.functions.contains_key(name)))
        });
        let flow = match name.as_deref() {
            None => Some(state),
            Some(name)
                if DECLARING.contains(&name)
                    && self.is_built_in(name, &state)
                    && !state.functions.contains_key(name) =>
            {
                self.declare(&argv, declarations, state)
            }
            Some(_) => self.dispatch(argv, state.with_status(previous), context, true),
        };
        let flow = flow.map(|mut state| {
            for (variable, old) in replaced.into_iter().rev() {
                if is_temporary {
                    state.put(&variable, old);
                } else if name.is_some() || may_fail {
                    self.assign(&variable, Lookup::Unknown, &mut state);
                }
            }
            state
        });
        let state = merge(flow, skipped)?;
        Some(State {
            status: if may_fail {
                state.status.or_failure()
            } else {
                state.status
            },
            ..state
        })
    }

    pub fn dispatch(
        &mut self,
        argv: Vec<Word>,
        state: State,
        context: Context,
        may_be_function: bool,
    ) -> Flow {
        let name = argv[0].text.as_str();
        if argv[0].known().is_none() && (argv[0].may_split || !name.contains('/')) {
            // It may be `exit` or `eval` as well as a program.
            self.doubting(|this| this.start(argv, &state, context, Starter::Shell));
            return self.lose_track(state);
        } else if name.is_empty() && context.within(&state).passes_failure_on {
            self.fault(ScriptFaultKind::EmptyCommand, "\"\"", &state, context);
        }
        match state
            .functions
            .get(name)
            .filter(|_| may_be_function)
            .cloned()
        {
            Some(Some(function)) => self.call(&function, &argv, state, context),
            Some(None) => self.lose_track(state),
            None if self.is_built_in(name, &state) => self.built_in(argv, state, context),
            None => {
                let status = self.start(argv, &state, context, Starter::Shell)?;
                Some(state.with_status(status))
            }
        }
    }
}
