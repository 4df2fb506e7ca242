//! Runs helm, kustomize and kubectl, within a time limit.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0} is not on PATH")]
    NotInstalled(String),
    #[error("{0} did not finish it within {1} s. If it needs longer, raise --build-timeout")]
    TimedOut(String, u64),
    #[error("cannot run {0}: {1}")]
    Io(String, io::Error),
    #[error("{program} failed: {said}")]
    Failed { program: String, said: String },
}

pub fn output_of(command: &mut Command, limit: Duration) -> Result<String, ToolError> {
    let program = command.get_program().to_string_lossy().into_owned();
    match run(command, limit) {
        Ok(Some(Ok(output))) => Ok(output),
        Ok(Some(Err(said))) => Err(ToolError::Failed {
            program,
            said: said.split_whitespace().collect::<Vec<_>>().join(" "),
        }),
        Ok(None) => Err(ToolError::TimedOut(program, limit.as_secs())),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(ToolError::NotInstalled(program)),
        Err(error) => Err(ToolError::Io(program, error)),
    }
}

/// Its output, or what it said as it failed. `None` if it ran out of time.
fn run(command: &mut Command, limit: Duration) -> io::Result<Option<Result<String, String>>> {
    // Files, since a pipe would stay open for as long as any program that it has started.
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    let mut child = command.spawn()?;
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        return Ok(None);
    };
    Ok(Some(if status.success() {
        Ok(text_of(output)?)
    } else {
        Err(text_of(errors)?)
    }))
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A tool may follow a URL that we have not seen. With a proxy that is not there, it gets nowhere.
pub fn offline(command: &mut Command) -> &mut Command {
    for variable in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        command.env(variable, "http://127.0.0.1:0");
    }
    command
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .env("GIT_ALLOW_PROTOCOL", "none")
}
