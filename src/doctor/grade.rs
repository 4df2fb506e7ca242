//! One line of `doctor`.

#[derive(Clone, Copy, PartialEq)]
pub enum Grade {
    Good,
    Unknown,
    Bad,
}

/// A grade, what it is about, and a sentence.
pub type Diagnosis = (Grade, &'static str, String);
