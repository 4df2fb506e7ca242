//! Our program as a child of itself.

use std::io;
use std::process::ExitCode;

use cap::Cap;
use mimalloc::MiMalloc;

use crate::analysis::program::config::ConfigParser;
use crate::analysis::shell::syntax::{ScriptParser, WordParser};
use crate::registry::indexer;
use crate::sandbox::texts::{self, Parser};
use crate::sandbox::wire::Task;
use crate::sandbox::worker::{self, Server};

/// It counts, so that a child can be held to its memory. Under it is mimalloc, since the system's allocator keeps what a relist has freed.
#[cfg_attr(not(test), global_allocator)]
static ALLOCATOR: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

pub fn run() -> anyhow::Result<ExitCode> {
    worker::run(handle, |bytes| ALLOCATOR.set_limit(bytes).is_ok())?;
    Ok(ExitCode::SUCCESS)
}

fn handle(task: &Task, first_bytes: Vec<u8>, server: &Server) -> io::Result<Vec<u8>> {
    match task.parser.as_str() {
        ScriptParser::NAME => texts::work::<ScriptParser>(task, first_bytes),
        WordParser::NAME => texts::work::<WordParser>(task, first_bytes),
        ConfigParser::NAME => texts::work::<ConfigParser>(task, first_bytes),
        indexer::PARSER => indexer::work(task, server),
        other => Err(io::Error::other(format!(
            "there is no parser named {other}"
        ))),
    }
}
