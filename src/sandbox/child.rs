//! The server's end of a child process.

use std::io::{self, BufReader, BufWriter, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::process::Signal;

use super::wire::{self, FromChild, OUT_OF_TIME, SUBCOMMAND, Task};

/// Why a child gave no result.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Death {
    #[error("its parser ran out of memory or stack")]
    Crashed,
    #[error("its parser ran out of time")]
    OutOfTime,
    #[error("its parser made more of it than is kept")]
    TooLarge,
    /// It says nothing of the input: the child was killed, got no CPU, or never started.
    #[error("its parser was stopped")]
    Stopped,
}

static DEATHS: [AtomicU64; Death::ALL.len()] = [const { AtomicU64::new(0) }; _];

impl Death {
    pub const ALL: [Self; 4] = [
        Self::Crashed,
        Self::OutOfTime,
        Self::TooLarge,
        Self::Stopped,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Crashed => "crashed",
            Self::OutOfTime => "out-of-time",
            Self::TooLarge => "too-large",
            Self::Stopped => "stopped",
        }
    }

    pub fn total(self) -> u64 {
        DEATHS[self as usize].load(Ordering::Relaxed)
    }

    pub(super) fn counted(self) -> Self {
        DEATHS[self as usize].fetch_add(1, Ordering::Relaxed);
        self
    }
}

/// It is killed when it is dropped.
pub struct Child {
    process: std::process::Child,
    socket: BufReader<UnixStream>,
}

fn own_program() -> io::Result<PathBuf> {
    // This link still leads to the running program after its file has been replaced.
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

impl Child {
    pub fn start() -> Result<Self, Death> {
        Self::spawn().map_err(|error| {
            tracing::warn!(error = error.to_string(), "cannot start a parser process");
            Death::Stopped.counted()
        })
    }

    fn spawn() -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = Command::new(own_program()?)
            .arg0("seaworthy")
            .arg(SUBCOMMAND)
            // What it frees goes back at once, so that its heap is all that it holds.
            .env("MIMALLOC_PURGE_DELAY", "0")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            process,
            socket: BufReader::new(ours),
        })
    }

    /// `patience`: how long it may be silent, whatever CPU it gets.
    pub fn begin(
        &mut self,
        task: &Task,
        first_bytes: &[u8],
        patience: Duration,
    ) -> Result<(), Death> {
        self.talk(|socket| {
            socket.get_ref().set_read_timeout(Some(patience))?;
            socket.get_ref().set_write_timeout(Some(patience))?;
            let mut outgoing = BufWriter::new(socket.get_ref());
            wire::send(&mut outgoing, task)?;
            wire::send_bytes(&mut outgoing, first_bytes)?;
            outgoing.flush()
        })
    }

    pub fn listen(&mut self) -> Result<FromChild, Death> {
        self.talk(|socket| wire::receive(socket))
    }

    pub fn reply(&mut self, bytes: &[u8]) -> Result<(), Death> {
        self.talk(|socket| wire::send_bytes(socket.get_ref(), bytes))
    }

    /// After [`FromChild::Done`].
    pub fn result(&mut self, most_bytes: usize) -> Result<Vec<u8>, Death> {
        self.talk(|socket| wire::receive_bytes(socket, most_bytes))
    }

    fn talk<T>(
        &mut self,
        step: impl FnOnce(&mut BufReader<UnixStream>) -> io::Result<T>,
    ) -> Result<T, Death> {
        step(&mut self.socket).map_err(|error| self.cause_of(&error).counted())
    }

    fn cause_of(&mut self, error: &io::Error) -> Death {
        match error.kind() {
            ErrorKind::FileTooLarge => Death::TooLarge,
            // Its end of the socket closes only with the process.
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
                let Ok(status) = self.process.wait() else {
                    return Death::Stopped;
                };
                match status.signal().and_then(Signal::from_named_raw) {
                    Some(Signal::KILL | Signal::TERM | Signal::INT) => Death::Stopped,
                    _ if status.code() == Some(OUT_OF_TIME) => Death::OutOfTime,
                    _ => Death::Crashed,
                }
            }
            _ => Death::Stopped,
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
