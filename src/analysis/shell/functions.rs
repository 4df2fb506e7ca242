//! Functions: their definitions, their calls and their local variables.

use std::rc::Rc;
use std::sync::Arc;

use brush_parser::ast::{Command, FunctionBody, Program, SourceLocation};

use super::interpreter::{Interpreter, Jump};
use super::state::{Context, Flow, State, Status};
use super::syntax::Unread;
use crate::analysis::process::{Variable, Word};
use crate::budget;
use crate::evidence::lookup::Lookup;

pub struct Function {
    body: Body,
    script: Rc<Word>,
}

pub enum Body {
    /// A library defines hundreds, so those at its top stay in its syntax tree: by their list, and their item in that.
    InScript(Arc<Result<Program, Unread>>, usize, usize),
    Copied(FunctionBody),
}

pub struct Local {
    name: String,
    outer: Option<Rc<Variable>>,
}

impl Body {
    pub fn copy_of(body: &FunctionBody) -> Self {
        budget::keep(16 * body.location().map_or(0, |span| span.length()));
        Self::Copied(body.clone())
    }

    fn get(&self) -> Option<&FunctionBody> {
        match self {
            Self::Copied(body) => Some(body),
            Self::InScript(parsed, list, item) => {
                match &parsed.as_ref().as_ref().ok()?.complete_commands[*list].0[*item]
                    .0
                    .first
                    .seq[..]
                {
                    [Command::Function(definition)] => Some(&definition.body),
                    _ => None,
                }
            }
        }
    }
}

impl Function {
    /// A library that is sourced again defines the same functions.
    pub fn is(&self, other: &Self) -> bool {
        self.body.get().map(std::ptr::from_ref) == other.body.get().map(std::ptr::from_ref)
    }
}

impl Interpreter<'_> {
    pub fn define(&mut self, name: &str, body: Body, mut state: State) -> State {
        budget::spend(
            20 + if Rc::strong_count(&state.functions) > 1 {
                state.functions.len()
            } else {
                0
            },
        );
        let function = Function {
            body,
            script: state.script.clone(),
        };
        Rc::make_mut(&mut state.functions).insert(name.into(), Some(function.into()));
        state.with_status(Status::Success)
    }

    /// Hides the variable of that name until the present function returns.
    pub fn make_local(&mut self, name: &str, state: &mut State) {
        let Some(doubts) = self.calls.last().copied() else {
            return;
        };
        if self.locals.iter().any(|local| local.name == name) {
            // It may be new on this way, so only what is assigned now is known.
            return state.put(name, Some(Variable::exported(Lookup::Unknown).into()));
        }
        let outer = state.variables.get(name).cloned();
        let is_exported = outer.as_ref().map_or_else(
            || !self.world.variables.get(name).is_absent(),
            |outer| outer.is_exported,
        );
        // On a way that does not come by here, the function may assign to the outer one.
        let restored = if doubts == self.doubts {
            outer
        } else {
            Some(Variable::exported(Lookup::Unknown).into())
        };
        self.locals.push(Local {
            name: name.to_owned(),
            outer: restored,
        });
        let value = if state.dialect == super::state::Dialect::Bash {
            Lookup::Absent
        } else {
            Lookup::Unknown
        };
        state.put(
            name,
            Some(
                Variable {
                    is_exported,
                    ..Variable::exported(value)
                }
                .into(),
            ),
        );
    }

    pub fn call(
        &mut self,
        function: &Function,
        argv: &[Word],
        state: State,
        context: Context,
    ) -> Flow {
        let Some(FunctionBody(body, redirects)) = function.body.get() else {
            return self.lose_track(state);
        };
        let (first, outer_locals, inside) = (
            self.jumps.len(),
            std::mem::take(&mut self.locals),
            context.within(&state),
        );
        let (arguments, script, callers) = (
            state.arguments.clone(),
            state.script.clone(),
            state.callers.clone(),
        );
        let entry = State {
            arguments: self.with_pathnames(argv[1..].to_vec(), &state).into(),
            script: function.script.clone(),
            callers: callers
                .iter()
                .cloned()
                .chain([argv[0].text.as_str().into()])
                .collect(),
            ..state
        };
        self.calls.push(self.doubts);
        let flow = self.nested(entry, |this, entry| {
            this.redirected(body, redirects, entry, inside)
        });
        self.calls.pop();
        let locals = std::mem::replace(&mut self.locals, outer_locals);
        let mut flow = self.land(Jump::Return, first, flow);
        // Shells differ on a `break` that leaves a function.
        if let Some((_, left)) = self.jumps.split_off(first).pop() {
            flow = self.lose_track(left);
        }
        let mut end = State {
            arguments,
            script,
            callers,
            ..flow?
        };
        for Local { name, outer } in locals.into_iter().rev() {
            end.put(&name, outer);
        }
        Some(end)
    }
}
