//! Where a configuration file stops being its format.

#[derive(Debug)]
pub struct SyntaxFault {
    pub format: &'static str,
    pub line: usize,
    /// It quotes nothing from the file.
    pub reason: &'static str,
    /// Every parser of this format refuses it.
    pub is_certain: bool,
}

/// The line, from 1, on which this byte of a text lies.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
