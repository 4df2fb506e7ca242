//! What cannot be built here, through no fault of the repository.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NotFetched,
    FetchFailed,
    UnknownSource,
    NeedsValues,
    NotApplied,
    Plugin,
    Template,
    Generator,
    OutsideFile,
    NotInCheckout,
    NoHelm,
    NoKustomize,
    TooMany,
}

impl Cause {
    /// What is lacking, and what would help.
    pub fn words(self) -> (&'static str, &'static str) {
        const PIPE: &str = "run that tool, and pipe its output to `seaworthy check -`. --exclude PATH leaves a path out.";
        match self {
            Self::NotFetched => (
                "Remote charts and bases",
                "pass --fetch, which downloads them into a cache.",
            ),
            Self::FetchFailed => (
                "Sources that could not be fetched",
                "check the address and the version, and log in with git or helm if it is private.",
            ),
            Self::UnknownSource => (
                "Sources that we cannot locate",
                "check the directory that holds the source's object too. A Bucket, and an OCI artifact that is no chart, are never read.",
            ),
            Self::NeedsValues => (
                "Charts that need values",
                "pass --values or --set, or pair the chart with its values in .seaworthy.yaml.",
            ),
            Self::NotApplied => (
                "Values and patches that were not applied, so that faults only warn",
                "export what is deployed, as `helm get manifest` does, and check that.",
            ),
            Self::Plugin => ("Plugins and encrypted files", PIPE),
            Self::Template => ("Templates of another tool", PIPE),
            Self::Generator => (
                "Objects that a controller generates",
                "export what it generates, and check that.",
            ),
            Self::OutsideFile => (
                "Files outside their kustomization",
                "pass --no-load-restrictor if your tool builds that way. Nothing outside the repository is read.",
            ),
            Self::NotInCheckout => (
                "Files that this checkout lacks",
                "correct the path, or create them or check out the submodule before the check.",
            ),
            Self::NoHelm => ("Charts, since helm is not on PATH", "install helm."),
            Self::NoKustomize => (
                "Overlays, since neither kustomize nor kubectl is on PATH",
                "install one of them.",
            ),
            Self::TooMany => (
                "Applications that generate ever more others",
                "check a part of the repository at a time.",
            ),
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Lack {
        Lack {
            cause: self,
            reason: reason.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Lack {
    pub cause: Cause,
    pub reason: String,
}

/// Why something was not built.
#[derive(Debug)]
pub enum Failure {
    Lack(Lack),
    /// The repository's own tool would fail too.
    Fault(String),
}

impl From<Lack> for Failure {
    fn from(lack: Lack) -> Self {
        Self::Lack(lack)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(error.to_string())
    }
}

/// A file, chart or kustomization, or an object that deploys one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Subject {
    pub kind: String,
    pub name: String,
    pub file: String,
    pub line: Option<usize>,
}

impl Subject {
    pub fn file(name: &str) -> Self {
        Self {
            kind: "file".to_owned(),
            name: name.to_owned(),
            file: name.to_owned(),
            line: None,
        }
    }

    pub fn lacks(&self, lack: Lack) -> Gap {
        let reason = crate::text::masked(&lack.reason).into_owned();
        Gap {
            subject: self.clone(),
            lack: Lack { reason, ..lack },
        }
    }
}

/// Something that was left out, wholly or in part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    #[serde(flatten)]
    pub lack: Lack,
    #[serde(flatten)]
    pub subject: Subject,
}
