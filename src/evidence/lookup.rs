//! The three answers to any question about evidence.

/// The answer to every look-up. No rule may read `Unknown` as `Absent`.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup<T> {
    Present(T),
    Absent,
    Unknown,
}

impl<T> Lookup<T> {
    pub fn present(self) -> Option<T> {
        match self {
            Self::Present(value) => Some(value),
            _ => None,
        }
    }

    /// A present value of which `convert` makes nothing is unknown.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Lookup<U> {
        match self {
            Self::Present(value) => convert(value).map_or(Lookup::Unknown, Lookup::Present),
            Self::Absent => Lookup::Absent,
            Self::Unknown => Lookup::Unknown,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_present(&self) -> bool {
        matches!(self, Self::Present(_))
    }
}
