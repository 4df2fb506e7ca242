//! Text that can be written back with the very bytes that it was read from.

#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf16 {
        is_little_endian: bool,
    },
    /// One character a byte, which keeps any other encoding intact.
    Bytes,
}

impl Encoding {
    /// `None` if it would not come back the same.
    pub fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        let (encoding, text) = match (bytes, std::str::from_utf8(bytes)) {
            ([first @ (0xff | 0xfe), 0xfe | 0xff, ..], _) => (
                Self::Utf16 { is_little_endian: *first == 0xff },
                format!("\u{feff}{}", crate::model::text::decode(bytes)),
            ),
            (_, Ok(text)) => (Self::Utf8, text.to_owned()),
            // Bytes above ASCII move to letters, since YAML forbids the control characters among them.
            _ => (
                Self::Bytes,
                bytes
                    .iter()
                    .filter_map(|byte| char::from_u32(u32::from(*byte) + if byte.is_ascii() { 0 } else { 0x100 }))
                    .collect(),
            ),
        };
        (encoding.encode(&text) == bytes).then_some((encoding, text))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16 { is_little_endian } => text
                .encode_utf16()
                .flat_map(if is_little_endian { u16::to_le_bytes } else { u16::to_be_bytes })
                .collect(),
            Self::Bytes => text.chars().map(|c| c as u8).collect(),
        }
    }
}
