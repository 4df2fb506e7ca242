//! Where a configuration file stops being its format.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyntaxFault {
    pub format: String,
    pub line: usize,
    /// It quotes nothing from the file.
    pub reason: String,
    /// Every parser of this format refuses it.
    pub is_certain: bool,
}

impl SyntaxFault {
    pub fn new(format: &'static str, line: usize, reason: &'static str, is_certain: bool) -> Self {
        Self {
            format: format.to_owned(),
            line,
            reason: reason.to_owned(),
            is_certain,
        }
    }
}

/// The line, from 1, on which this byte of a text lies.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count()
}
