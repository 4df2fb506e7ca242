//! Where the commands of a script print to, and read from.

use std::cell::RefCell;
use std::rc::Rc;

pub const MAX_SAID: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sink {
    #[default]
    Log,
    /// A substitution or a pipe.
    Captured,
    Elsewhere,
}

/// Text on its way between commands. It is known only as long as each step that touches it is sure to be taken.
#[derive(Default)]
pub struct Pipe {
    pub text: Option<String>,
    pub doubts: usize,
}

/// Where the present command prints and reads.
#[derive(Clone, Default)]
pub struct Ends {
    pub sink: Sink,
    /// `None` unless a pipe or a redirection feeds it.
    pub input: Option<Rc<RefCell<Pipe>>>,
    /// The input as it is written, if it is a here-document.
    pub document: Option<Rc<str>>,
}

#[derive(Default)]
pub struct Streams {
    pub ends: Ends,
    pub captured: Pipe,
    /// The last messages that surely went to the log.
    pub said: Vec<String>,
}
