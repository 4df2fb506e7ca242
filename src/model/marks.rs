//! The kinds of character in a value that may be a path, found in one pass over it.

/// Where a path stops being known: a pattern, or a name that is made at run time.
pub const WILDCARDS: [char; 7] = ['*', '?', '[', '{', '$', '%', '('];

#[derive(Clone, Copy)]
pub struct Marks(u8);

impl Marks {
    /// A slash or a dot, without which it names no file.
    pub const NAME: u8 = 1;
    pub const COLON: u8 = 2;
    /// It belongs to some other syntax than a path's.
    pub const SYNTAX: u8 = 4;
    pub const WILDCARD: u8 = 8;
    /// ASCII white space, or a byte of a wider character.
    pub const MAYBE_SPACE: u8 = 16;

    const OF_BYTE: [u8; 256] = {
        let (mut table, mut index) = ([0; 256], 0);
        while index < table.len() {
            table[index] = match index as u8 {
                b'/' | b'.' => Self::NAME,
                b':' => Self::COLON,
                b'=' | b'^' | b'|' | b'\\' | b'"' | b'\'' | b'@' => Self::SYNTAX,
                ..=b' ' | 128.. => Self::MAYBE_SPACE,
                _ => 0,
            };
            index += 1;
        }
        index = 0;
        while index < WILDCARDS.len() {
            table[WILDCARDS[index] as usize] = Self::WILDCARD;
            index += 1;
        }
        table
    };

    pub fn of(text: &str) -> Self {
        Self(text.bytes().fold(0, |marks, byte| marks | Self::OF_BYTE[usize::from(byte)]))
    }

    /// Whether it has any of them.
    pub fn has(self, marks: u8) -> bool {
        self.0 & marks != 0
    }
}
