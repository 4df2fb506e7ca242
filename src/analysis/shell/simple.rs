//! A simple command: its assignments, words and redirections, and what its first word stands for.

use std::rc::Rc;

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};

use super::state::{Context, Flow, Function, Interpreter, Jump, State, Status};
use crate::analysis::process::{ChangeKind, Opened, ScriptFaultKind, Starter, UNKNOWN, Word};
use crate::analysis::variables::is_variable_name;
use crate::evidence::lookup::Lookup;
use crate::text::is_one_of;

impl Interpreter<'_> {
    pub fn simple(&mut self, command: &ast::SimpleCommand, mut state: State, context: Context) -> Flow {
        let name = command.word_or_name.clone().map(Item::Word);
        let (prefix, suffix) =
            (command.prefix.iter().flat_map(|items| &items.0), command.suffix.iter().flat_map(|items| &items.0));
        let (mut argv, mut assignments, mut redirects) = (Vec::<Word>::new(), Vec::new(), Vec::new());
        let (previous, was_fed) = (std::mem::replace(&mut state.status, Status::Success), self.is_fed);
        for (item, is_prefix) in
            prefix.map(|item| (item, true)).chain(name.iter().chain(suffix).map(|item| (item, false)))
        {
            let declares =
                argv.first().is_some_and(|first| is_one_of(&first.text, "export local readonly declare typeset"));
            match item {
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::AssignmentWord(assignment, _) if is_prefix => assignments.push(assignment),
                Item::AssignmentWord(assignment, _) if declares => {
                    let (name, value) = self.assignment(assignment, &mut state, context)?;
                    argv.push(state.script.with(format!("{name}={value}")));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    argv.extend(self.fields(&word.value, &mut state, context)?)
                }
                Item::ProcessSubstitution(_, job) => {
                    state = self.process_substitution(job, state, context)?;
                    argv.push(state.script.with(UNKNOWN));
                }
            }
        }
        let mut may_fail = false;
        for redirect in redirects {
            let own = if argv.first().is_some_and(|first| first.text == "exec") {
                Context { passes_failure_on: false, ..context }
            } else {
                context
            };
            may_fail |= self.redirect(redirect, &mut state, own)?;
        }
        let (before, mut names) = (may_fail.then(|| state.clone()), Vec::new());
        for assignment in assignments {
            let (name, value) = self.assignment(assignment, &mut state, context)?;
            self.assign(&name, Lookup::Present(value), &mut state);
            Rc::make_mut(&mut state.variables)
                .entry(name.clone())
                .and_modify(|variable| variable.is_exported |= !argv.is_empty());
            // To other shells than bash, `name+=value` is a command.
            may_fail |= assignment.append;
            names.push(name);
        }
        let is_assignment = argv.is_empty();
        // If a redirection fails, the command is not run, and what it would have done to the shell is not done.
        let skipped = before.filter(|_| !is_assignment).map(|before| before.with_status(Status::Failure));
        let flow =
            if is_assignment { Some(state) } else { self.dispatch(argv, state.with_status(previous), context, true) };
        self.is_fed = was_fed;
        let mut state = super::state::merge(flow, skipped)?;
        // Shells differ on whether such an assignment outlasts its command.
        names
            .iter()
            .filter(|_| !is_assignment || may_fail)
            .for_each(|name| self.assign(name, Lookup::Unknown, &mut state));
        state.status = if may_fail { state.status.or_failure() } else { state.status };
        Some(state)
    }

    fn assignment(
        &mut self,
        assignment: &ast::Assignment,
        state: &mut State,
        context: Context,
    ) -> Option<(String, String)> {
        let (ast::AssignmentName::VariableName(name) | ast::AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let is_plain = !assignment.append && matches!(assignment.name, ast::AssignmentName::VariableName(_));
        let value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => Some(self.text(&word.value, state, context)?).filter(|_| is_plain),
            ast::AssignmentValue::Array(items) => {
                self.accepts_bash_syntax(&format!("{name}=(…)"), state, context).then_some(())?;
                items.iter().try_for_each(|(_, word)| self.text(&word.value, state, context).map(drop))?;
                None
            }
        };
        Some((name.clone(), value.unwrap_or_else(|| UNKNOWN.into())))
    }

    fn process_substitution(&mut self, job: &ast::SubshellCommand, state: State, context: Context) -> Flow {
        self.accepts_bash_syntax("<(…)", &state, context).then_some(())?;
        self.run.seconds = None;
        Some(self.in_background(state, context, |this, state, context| this.list(&job.list, state, context)))
    }

    /// Returns whether it may fail, or `None` if the shell ends there.
    pub fn redirect(&mut self, redirect: &IoRedirect, state: &mut State, context: Context) -> Option<bool> {
        use IoFileRedirectKind::{DuplicateInput, Read, ReadAndWrite};
        let (by, target) = match redirect {
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, job)) => {
                *state = self.process_substitution(job, state.clone(), context)?;
                self.is_fed = true;
                return Some(false);
            }
            IoRedirect::File(_, kind, IoFileRedirectTarget::Filename(target)) => {
                self.is_fed |= matches!(kind, Read | ReadAndWrite);
                (if matches!(kind, Read) { "<" } else { ">" }, target)
            }
            IoRedirect::File(_, kind, target) => {
                self.is_fed |= matches!(kind, DuplicateInput);
                self.run.seconds = self.run.seconds.filter(|_| !matches!(kind, DuplicateInput));
                return Some(!is_one_of(&target.to_string(), "1 2 -"));
            }
            IoRedirect::OutputAndError(target, _) if state.dialect.knows_output_and_error() => (">", target),
            IoRedirect::OutputAndError(..) => {
                return self.lose_track(state.clone()).map(|lost| *state = lost).map(|()| true);
            }
            IoRedirect::HereString(..) if !self.accepts_bash_syntax("<<<", state, context) => return None,
            IoRedirect::HereString(_, word) | IoRedirect::HereDocument(_, ast::IoHereDocument { doc: word, .. }) => {
                if !matches!(redirect, IoRedirect::HereDocument(_, document) if !document.requires_expansion) {
                    self.here_document(&word.value, state, context);
                }
                self.is_fed = true;
                return Some(false);
            }
        };
        let path = self.text(&target.value, state, context)?;
        if is_one_of(&path, "/dev/null /dev/stdout /dev/stderr") {
            return Some(path != "/dev/null");
        }
        // Opening a pipe or a device may wait for ever.
        if !self.is_plain_file(&path, by == ">", state) {
            self.run.seconds = None;
        }
        self.run.opened.push(Opened {
            by: by.to_owned(),
            path: state.script.with(&path),
            moment: self.moment(state, context),
        });
        if by == ">" {
            self.note_change(ChangeKind::Content, &path, state);
        }
        Some(true)
    }

    /// What its expansions read and run. The text that they make is of no use to us.
    fn here_document(&mut self, text: &str, state: &State, context: Context) {
        let text = text.replace("\\\\", "").replace("\\$", "");
        if text.contains("$(") || text.contains('`') {
            self.run_unknown();
        }
        for reference in text.split('$').skip(1) {
            let inner = reference.trim_start_matches('{');
            let rest = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            let (name, is_required) =
                (&inner[..inner.len() - rest.len()], inner != reference && rest.starts_with(":?"));
            if is_variable_name(name) && self.variable(name, state).is_absent() && is_required {
                self.fault(ScriptFaultKind::UnsetVariable, name, state, context);
            }
        }
    }

    pub fn dispatch(&mut self, argv: Vec<Word>, state: State, context: Context, may_be_function: bool) -> Flow {
        self.output = None;
        let Some(name) = argv[0].known() else {
            // It may be `exit` or `eval` as well as a program.
            self.doubting(|this| this.start(argv, &state, context, Starter::Shell));
            return self.lose_track(state);
        };
        match state.functions.get(name).filter(|_| may_be_function).cloned() {
            Some(Some(function)) => self.call(&function, &argv[1..], state, context),
            Some(None) => self.lose_track(state),
            None if self.is_built_in(name, &state) => self.built_in(argv, state, context),
            None => {
                let status = self.start(argv, &state, context, Starter::Shell)?;
                Some(state.with_status(status))
            }
        }
    }

    fn call(&mut self, function: &Function, arguments: &[Word], state: State, context: Context) -> Flow {
        let (first, outer_locals, inside) =
            (self.jumps.len(), std::mem::take(&mut self.locals), context.within(&state));
        let entry = State { arguments: arguments.into(), script: function.script.clone(), ..state.clone() };
        self.calls += 1;
        let flow = self.nested(entry, |this, entry| this.redirected(&function.body.0, &function.body.1, entry, inside));
        self.calls -= 1;
        let locals = std::mem::replace(&mut self.locals, outer_locals);
        let mut flow = self.land(Jump::Return, first, flow);
        // Shells differ on a `break` that leaves a function.
        if self.jumps.drain(first..).count() > 0 {
            flow = self.lose_track(state.clone());
        }
        let mut end = State { arguments: state.arguments, script: state.script, ..flow? };
        locals.iter().for_each(|name| self.assign(name, Lookup::Unknown, &mut end));
        Some(end)
    }
}
