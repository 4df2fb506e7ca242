//! The objects of one set of files, for the rule that compares them with each other.

use std::path::Path;

pub struct WrittenFiles<'a> {
    pub objects: &'a [WrittenObject<'a>],
    /// The cluster is asked about what the files lack, and other rules report that.
    pub has_cluster: bool,
    /// No patch that could change them is missing.
    pub is_exact: bool,
}

pub struct WrittenObject<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
    /// The directory of a plain file. What one chart or overlay builds has none, and all lies together.
    pub place: Option<&'a Path>,
    pub json: &'a str,
    /// The text in it that a tool will replace.
    pub unresolved: &'a [String],
    /// The Flux variables in it that nothing sets.
    pub unset: &'a [String],
}
