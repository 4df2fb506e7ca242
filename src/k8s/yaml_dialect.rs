//! Where kubectl differs from YAML 1.2: its scalars, and syntax that we rewrite in as many bytes so that positions hold.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use serde_saphyr::granit_parser::{ErrorKind, ScanError};

/// Stands for the lone `-` of `[apply, -f, -]`.
pub const DASH_STAND_IN: &str = "_";

/// Stands for the escape `\'`, and is itself written `\a`.
pub const APOSTROPHE_STAND_IN: char = '\x07';

/// The text with that one error rewritten. `None` if it is an error to kubectl too.
pub fn rewritten(text: &str, error: &ScanError) -> Option<String> {
    let at = error.marker().byte_offset()?;
    let (before, after) = text.split_at_checked(at)?;
    let (range, replacement) = match error.kind() {
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if after.starts_with('-') => {
            (at..at + 1, DASH_STAND_IN.to_owned())
        }
        ErrorKind::UnknownQuotedScalarEscape => {
            let mut bytes = after.strip_prefix('"')?.bytes();
            let mut scalar = Vec::new();
            while let Some(byte) = bytes.next().filter(|byte| *byte != b'"') {
                scalar.push(byte);
                scalar.extend(
                    (byte == b'\\')
                        .then(|| bytes.next())
                        .flatten()
                        .map(|escaped| if escaped == b'\'' { b'a' } else { escaped }),
                );
            }
            (
                at + 1..at + 1 + scalar.len(),
                String::from_utf8(scalar)
                    .ok()
                    .filter(|scalar| !after[1..].starts_with(scalar))?,
            )
        }
        ErrorKind::CommentNotSeparated if after.starts_with('#') => {
            let length = after.find(['\r', '\n']).unwrap_or(after.len());
            (at..at + length, " ".repeat(length))
        }
        ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar => {
            let start = before.rfind('\n')? + 1;
            let content = text[start..].trim_start_matches([' ', '\t']);
            let indent = start..text.len() - content.len();
            let is_in_flow = text[..start].trim_end().ends_with(['[', '{', ','])
                || content.starts_with([']', '}']);
            (is_in_flow && text[indent.clone()].contains('\t'))
                .then(|| (indent.clone(), " ".repeat(indent.len())))?
        }
        _ => return None,
    };
    let mut rewritten = text.to_owned();
    rewritten.replace_range(range, &replacement);
    Some(rewritten)
}

/// kubectl speaks YAML 1.1, in which `yes` is true and `0755` is octal.
pub fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => {
            true.into()
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => {
            false.into()
        }
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let digits = unsigned
        .starts_with(|c: char| c.is_ascii_digit() || c == '.')
        .then(|| unsigned.replace('_', ""))?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let whole = prefixed
        .filter(|(rest, _)| !rest.starts_with(['-', '+']))
        .and_then(|(rest, radix)| i64::from_str_radix(rest, radix).ok());
    if let Some(whole) = whole.or_else(|| digits.parse().ok()) {
        return Some((sign * whole).into());
    }
    let real = digits.parse::<f64>().ok().filter(|real| real.is_finite())? * sign as f64;
    Some(whole_if_it_is(real))
}

fn whole_if_it_is(real: f64) -> Value {
    if real.fract() == 0.0 && real.abs() < 1e15 {
        (real as i64).into()
    } else {
        real.into()
    }
}

/// kubectl sends `2.0` as `2`.
pub fn make_numbers_whole(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            *value = whole_if_it_is(number.as_f64().unwrap_or_default())
        }
        Value::Array(items) => items.iter_mut().for_each(make_numbers_whole),
        Value::Object(map) => map.values_mut().for_each(make_numbers_whole),
        _ => {}
    }
}

pub fn from_base64(text: &str) -> Option<Value> {
    let bytes = BASE64_STANDARD
        .decode(text.replace(char::is_whitespace, ""))
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}
