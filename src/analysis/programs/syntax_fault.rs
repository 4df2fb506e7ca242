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
