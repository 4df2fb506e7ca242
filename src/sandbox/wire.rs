//! What the server and a child say to each other.

use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The hidden subcommand that makes our program a child.
pub const SUBCOMMAND: &str = "parse-worker";
/// The exit status of a child that has used up its time.
pub const OUT_OF_TIME: i32 = 75;
const MAX_MESSAGE_BYTES: usize = 4096;

/// One item of work. Its first bytes follow it.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub parser: String,
    /// For that parser, as JSON.
    pub options: String,
    pub memory: usize,
    pub cpu_time: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum FromChild {
    /// The server sends further bytes, or none at their end.
    WantsInput,
    /// The server sends no bytes once the child may have this much in all.
    WantsMemory(usize),
    /// The result follows.
    Done { cpu_time: Duration },
}

pub fn send_bytes(mut to: impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

/// Fails with `FileTooLarge`, before it allocates, if there are more than `most`.
pub fn receive_bytes(mut from: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > most as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = vec![0; length as usize];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub fn send(to: impl Write, message: &impl Serialize) -> io::Result<()> {
    send_bytes(
        to,
        &postcard::to_allocvec(message).map_err(io::Error::other)?,
    )
}

pub fn receive<T: DeserializeOwned>(from: impl Read) -> io::Result<T> {
    postcard::from_bytes(&receive_bytes(from, MAX_MESSAGE_BYTES)?).map_err(io::Error::other)
}
