//! Redirections, here-documents and process substitutions.

use brush_parser::ast::{self, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect};

use super::interpreter::Interpreter;
use super::pipes::Sink;
use super::state::{Context, Flow, State};
use crate::analysis::process::{ChangeKind, Opened, ScriptFaultKind};
use crate::analysis::variables::is_variable_name;

impl Interpreter<'_> {
    pub fn process_substitution(
        &mut self,
        job: &ast::SubshellCommand,
        state: State,
        context: Context,
    ) -> Flow {
        self.accepts_bash_syntax("<(…)", &state, context)
            .then_some(())?;
        self.run.seconds = None;
        let outer = std::mem::replace(&mut self.streams.ends.sink, Sink::Elsewhere);
        let state = self.in_background(state, context, |this, state, context| {
            this.list(&job.list, state, context)
        });
        self.streams.ends.sink = outer;
        Some(state)
    }

    /// Returns whether it may fail, or `None` if the shell ends there.
    pub fn redirect(
        &mut self,
        redirect: &IoRedirect,
        state: &mut State,
        context: Context,
    ) -> Option<bool> {
        use IoFileRedirectKind::{DuplicateInput, Read, ReadAndWrite};
        let (by, descriptor, target) = match redirect {
            IoRedirect::File(
                descriptor,
                kind,
                IoFileRedirectTarget::ProcessSubstitution(_, job),
            ) => {
                *state = self.process_substitution(job, state.clone(), context)?;
                if matches!(kind, Read) {
                    self.feed(None)
                } else {
                    self.send_output(*descriptor, "")
                }
                return Some(false);
            }
            IoRedirect::File(descriptor, kind, IoFileRedirectTarget::Filename(target)) => {
                if matches!(kind, Read | ReadAndWrite) {
                    self.feed(None);
                }
                (
                    if matches!(kind, Read) { "<" } else { ">" },
                    *descriptor,
                    target,
                )
            }
            IoRedirect::File(descriptor, kind, target) => {
                if matches!(kind, DuplicateInput) {
                    self.feed(None);
                    self.run.seconds = None;
                } else {
                    self.send_output(*descriptor, &target.to_string());
                }
                return Some(!["1", "2", "-"].contains(&target.to_string().as_str()));
            }
            IoRedirect::OutputAndError(target, _) if state.dialect.knows_output_and_error() => {
                (">", None, target)
            }
            IoRedirect::OutputAndError(..) => {
                return self
                    .lose_track(state.clone())
                    .map(|lost| *state = lost)
                    .map(|()| true);
            }
            IoRedirect::HereString(..) if !self.accepts_bash_syntax("<<<", state, context) => {
                return None;
            }
            IoRedirect::HereString(_, word) => {
                let text = self.text(&word.value, state, context)?;
                self.feed(Some(text + "\n"));
                return Some(false);
            }
            IoRedirect::HereDocument(_, document) => {
                if document.requires_expansion {
                    self.here_document(&document.doc.value, state, context);
                }
                self.feed_document(&document.doc.value, document.requires_expansion);
                return Some(false);
            }
        };
        let path = self.text(&target.value, state, context)?;
        if by == ">" {
            self.send_output(descriptor, &path);
        }
        if ["/dev/null", "/dev/stdout", "/dev/stderr"].contains(&path.as_str()) {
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
            let (name, is_required) = (
                &inner[..inner.len() - rest.len()],
                inner != reference && rest.starts_with(":?"),
            );
            if is_variable_name(name) && self.variable(name, state).is_absent() && is_required {
                self.fault(ScriptFaultKind::UnsetVariable, name, state, context);
            }
        }
    }

    fn send_output(&mut self, descriptor: Option<ast::IoFd>, target: &str) {
        match (descriptor.unwrap_or(1), target) {
            (1, "1" | "/dev/stdout") => {}
            (1, "2" | "/dev/stderr") => self.streams.ends.sink = Sink::Log,
            (1, _) => self.streams.ends.sink = Sink::Elsewhere,
            // We do not follow what else may then come out there.
            (_, "1" | "/dev/stdout") => self.print(None),
            _ => {}
        }
    }
}
