//! How closely an object in `check` matches the one that will be applied.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fidelity {
    /// It is from a chart with values that whoever installs it has yet to fill in.
    pub has_blanks: bool,
    /// A patch or a value that could change it was not applied.
    pub is_partial: bool,
    /// It is a patch or a base, which need not be a whole object.
    pub is_fragment: bool,
    /// Helm lets unknown fields pass, and a chart may pick an apiVersion by asking the cluster.
    pub is_from_helm: bool,
    /// A tool replaces text in it, so a string may become a number and an absent field may get a value.
    pub is_rewritten: bool,
}

/// What `helm template` calls a release that has no name.
pub const STAND_IN_RELEASE: &str = "release-name";
