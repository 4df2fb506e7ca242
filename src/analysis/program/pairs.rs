//! The settings of a configuration file, whatever its format.

/// Keys and values. A nested key is joined with dots, without the indexes of lists.
pub type Pairs = Vec<(String, String)>;

const MAX_KEY_BYTES: usize = 256;

/// `None` if it is longer than any setting's name. Each value below it would hold a copy.
pub fn nested_key(parent: &str, name: &str) -> Option<String> {
    if parent.len() + name.len() > MAX_KEY_BYTES {
        return None;
    }
    Some(if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    })
}
