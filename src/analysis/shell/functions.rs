//! Functions: their definitions, their calls and their local variables.

use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use super::function_body::{Body, Function, Local};
use super::interpreter::{Interpreter, Jump};
use super::state::{Context, Flow, State, Status};
use crate::analysis::process::{Variable, Word};
use crate::budget;
use crate::evidence::lookup::Lookup;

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
