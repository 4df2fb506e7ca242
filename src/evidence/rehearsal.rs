//! What became of a Pod that was started with no network.

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// Its probes have passed, or a Job has completed.
    Ready,
    /// It has stayed up, with no probe or while it waits for the network.
    Alive,
    Died(Death),
    /// It has sent no packet, and listens, but not where a probe asks.
    ListensElsewhere {
        container: String,
        /// Such as `readinessProbe`.
        probe: String,
        port: u16,
        /// It has that port, on an address that the probe does not reach.
        has_port: bool,
        addresses: Vec<String>,
    },
    /// Why nothing is known.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Death {
    pub container: String,
    pub exit_code: i32,
    /// It was killed at its own memory limit.
    pub is_out_of_memory: bool,
    pub seconds: i64,
    /// It died again when it was restarted.
    pub is_repeated: bool,
    /// Something in the Pod had tried to reach the network.
    pub follows_a_packet: bool,
    /// The telling lines of its output, with the values of Secrets masked.
    pub last_words: Vec<String>,
    /// Tells one cause from another, whatever times and IDs the output holds.
    pub cause: String,
    /// What the run itself has shown of how it may differ from a real start.
    pub doubts: Vec<String>,
}

/// The evidence for the rule `fails-to-start`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rehearsal {
    pub ending: Ending,
    /// How a real start may differ, each as a clause.
    pub doubts: Vec<String>,
    /// The revision that is now ready fails in a rehearsal too, so the rehearsal lacks something.
    pub ready_revision_fails: bool,
}

impl Rehearsal {
    pub fn of(ending: Ending) -> Self {
        Self {
            ending,
            doubts: Vec::new(),
            ready_revision_fails: false,
        }
    }
}

impl Ending {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Alive => "alive",
            Self::Died(death) if death.follows_a_packet => "died-after-packet",
            Self::Died(_) => "died",
            Self::ListensElsewhere { .. } => "listens-elsewhere",
            Self::Unknown(_) => "unknown",
        }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Died(_) | Self::ListensElsewhere { .. })
    }
}

/// Where rehearsals run. No finding about another workload may rest on its pods.
pub const REHEARSAL_NAMESPACE: &str = "seaworthy-rehearsal";
