use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::writing::{write_atomically, write_stdout};
use super::{PolicyOption, UNUSABLE};
use crate::engine::Evidence;
use crate::fix::encoding::Encoding;
use crate::fix::{SAFE_RULES, fix};
use crate::manifests::facts::FileFacts;
use crate::manifests::{self, Loaded, Problem, STDIN};
use crate::model::evidence::NoFacts;
use crate::model::image::NoImages;
use crate::model::text::{counted, printable};

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - to filter standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the changes, and make none
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    policy: PolicyOption,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let policy = options.policy.load()?.patching_only(&SAFE_RULES);
    let (mut loaded, mut files) = (Loaded::default(), Vec::new());
    for path in manifests::files(&options.paths, &mut loaded.problems) {
        let name = path.display().to_string();
        match manifests::read(&path)
            .and_then(|bytes| Encoding::decode(&bytes).ok_or_else(|| std::io::Error::other("it is not valid UTF-16")))
        {
            Ok((encoding, text)) => {
                loaded.add_text(&name, &text);
                files.push((path, name, encoding, text));
            }
            Err(error) => loaded.problems.push(Problem { file: name, line: None, message: error.to_string() }),
        }
    }
    let facts = FileFacts::of(&loaded.manifests, "default", &policy.settings.workloads);
    let (mut problems, mut count) = (loaded.problems, 0);
    for (path, name, encoding, text) in files {
        let fixed = fix(&text, "default", &policy, Evidence { facts: &facts.over(&NoFacts), images: &NoImages });
        let written = if options.diff {
            write_stdout(
                similar::TextDiff::from_lines(&text, &fixed.text)
                    .unified_diff()
                    .header(&name, &name)
                    .to_string()
                    .as_bytes(),
            )
        } else if path == Path::new(STDIN) {
            std::io::stdout().write_all(&encoding.encode(&fixed.text))
        } else if fixed.text != text {
            write_atomically(&path, &encoding.encode(&fixed.text))
        } else {
            Ok(())
        };
        if let Err(error) = written {
            problems.push(Problem { file: name, line: None, message: format!("cannot write it: {error}") });
            continue;
        }
        fixed.done.iter().for_each(|(line, what)| eprintln!("{}", printable(&format!("{name}:{line}: {what}"))));
        fixed.left.iter().for_each(|(line, what)| {
            eprintln!(
                "{}",
                printable(&format!("{name}:{line}: left for you, since it cannot be written there without changing something else: {what}"))
            )
        });
        count += fixed.done.len();
    }
    problems.iter().for_each(|problem| eprintln!("error: {problem}"));
    eprintln!(
        "{} {}. `seaworthy check` shows what has no safe fix.",
        if options.diff { "Would mend" } else { "Mended" },
        counted(count, "fault")
    );
    Ok(if problems.is_empty() { ExitCode::SUCCESS } else { UNUSABLE.into() })
}
