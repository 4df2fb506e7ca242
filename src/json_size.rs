//! How much a JSON text will make, told without decoding it.

#[derive(Debug, Default, PartialEq)]
pub struct JsonSize {
    /// About how many values it holds.
    pub values: usize,
    pub depth: usize,
}

impl JsonSize {
    pub fn of(json: &[u8]) -> Self {
        let (mut size, mut depth) = (Self::default(), 0usize);
        let (mut is_in_string, mut is_escaped) = (false, false);
        for byte in json {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'"' => is_in_string = !is_in_string,
                _ if is_in_string => {}
                b',' => size.values += 1,
                b'{' | b'[' => {
                    depth += 1;
                    size.values += 1;
                    size.depth = size.depth.max(depth);
                }
                b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_inside_a_string_does_not_count() {
        assert_eq!(
            JsonSize::of(br#"{"a": "{[,\",\\", "b": [1, [2]]}"#),
            JsonSize {
                values: 5,
                depth: 3
            }
        );
    }
}
