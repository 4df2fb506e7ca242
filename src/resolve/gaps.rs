//! The checks that a verdict had to leave out.

/// Why a check was left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    /// An image's read had not ended by the deadline. It goes on.
    SlowImage,
    UnreadableImage,
    /// The API server did not answer a read on which a denial could rest.
    FailedRead,
    /// The object is past a limit of the analysis, or a rule failed on it.
    Limit,
}

impl Gap {
    pub const ALL: [Self; 4] = [
        Self::SlowImage,
        Self::UnreadableImage,
        Self::FailedRead,
        Self::Limit,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SlowImage => "slow-image",
            Self::UnreadableImage => "unreadable-image",
            Self::FailedRead => "failed-read",
            Self::Limit => "limit",
        }
    }

    pub fn is_of_image(self) -> bool {
        matches!(self, Self::SlowImage | Self::UnreadableImage)
    }
}

/// One line for a report's notes.
pub fn unread_kinds(mut kinds: Vec<String>) -> Option<String> {
    kinds.sort();
    kinds.dedup();
    (!kinds.is_empty()).then(|| {
        format!(
            "Some objects could not be read from the cluster, and count as unknown: {}.",
            kinds.join(", ")
        )
    })
}
