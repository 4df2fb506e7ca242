//! What kubectl reads but YAML 1.2 forbids, rewritten in as many bytes so that every position holds.

use serde_saphyr::granit_parser::{ErrorKind, ScanError};

/// Stands for the lone `-` of `[apply, -f, -]`.
pub const DASH_STAND_IN: &str = "_";

/// The text with that one error rewritten. `None` if it is an error to kubectl too.
pub fn rewritten(text: &str, error: &ScanError) -> Option<String> {
    let at = error.marker().byte_offset()?;
    let (before, after) = text.split_at_checked(at)?;
    let (range, replacement) = match error.kind() {
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if after.starts_with('-') => {
            (at..at + 1, DASH_STAND_IN.to_owned())
        }
        ErrorKind::CommentNotSeparated if after.starts_with('#') => {
            let length = after.find(['\r', '\n']).unwrap_or(after.len());
            (at..at + length, " ".repeat(length))
        }
        ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation | ErrorKind::TabInPlainScalar => {
            let start = before.rfind('\n')? + 1;
            let content = text[start..].trim_start_matches([' ', '\t']);
            let indent = start..text.len() - content.len();
            let is_in_flow = text[..start].trim_end().ends_with(['[', '{', ',']) || content.starts_with([']', '}']);
            (is_in_flow && text[indent.clone()].contains('\t')).then(|| (indent.clone(), " ".repeat(indent.len())))?
        }
        _ => return None,
    };
    let mut rewritten = text.to_owned();
    rewritten.replace_range(range, &replacement);
    Some(rewritten)
}
