//! A function, as it is kept once it is defined.

use std::rc::Rc;
use std::sync::Arc;

use brush_parser::ast::{Command, FunctionBody, Program, SourceLocation};

use super::syntax::Unread;
use crate::analysis::process::Variable;
use crate::analysis::process::Word;
use crate::budget;

pub struct Function {
    pub body: Body,
    pub script: Rc<Word>,
}

pub enum Body {
    /// A library defines hundreds, so those at its top stay in its syntax tree: by their list, and their item in that.
    InScript(Arc<Result<Program, Unread>>, usize, usize),
    Copied(FunctionBody),
}

impl Body {
    pub fn copy_of(body: &FunctionBody) -> Self {
        budget::keep(16 * body.location().map_or(0, |span| span.length()));
        Self::Copied(body.clone())
    }

    pub fn get(&self) -> Option<&FunctionBody> {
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

/// A variable that a call has made local, and what it was before.
pub struct Local {
    pub name: String,
    pub outer: Option<Rc<Variable>>,
}
