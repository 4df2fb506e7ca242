use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::shared::{PolicyOption, UNUSABLE};
use super::writing::{write_atomically, write_flushed, write_stdout};
use crate::engine::evaluate::Evidence;
use crate::evidence::facts::NoFacts;
use crate::evidence::image::NoImages;
use crate::fix::diff::diff;
use crate::fix::encoding::encode_like;
use crate::fix::files::editable_files;
use crate::fix::overlays::Overlays;
use crate::fix::{SAFE_RULES, fix};
use crate::manifests::facts::FileFacts;
use crate::manifests::files::{self, Loaded, Problem, STDIN};
use crate::manifests::workloads::read_workload;
use crate::text::{counted, printable};

#[derive(clap::Args)]
pub struct Options {
    /// Files, directories, or - to filter standard input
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
    let (mut loaded, mut files, mut notes) = (Loaded::default(), Vec::new(), Vec::new());
    let editable = editable_files(&options.paths, &mut loaded.problems, &mut notes);
    // They are built when the first fix is due, and so before any file has changed.
    let overlays = LazyCell::new(|| Overlays::build(&options.paths, &policy));
    for path in editable {
        let name = files::name_of(&path);
        match files::read(&path) {
            Ok(bytes) => {
                let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
                loaded.add_text(&name, &text);
                files.push((path, name, bytes, text));
            }
            Err(error) => loaded.problems.push(Problem {
                file: name,
                line: None,
                message: error.to_string(),
            }),
        }
    }
    let facts = FileFacts::of(&loaded.manifests, "default", &policy.settings.workloads);
    let (mut problems, mut count) = (loaded.problems, 0);
    for manifest in &loaded.manifests {
        read_workload(
            manifest,
            &policy.settings.workloads,
            true,
            &mut problems,
            &mut notes,
        );
    }
    for (path, name, original, text) in files {
        let fixed = fix(
            &text,
            "default",
            &policy,
            Evidence {
                facts: &facts.over(&NoFacts),
                images: &NoImages,
            },
            |object, found| overlays.objection(&path, object, found),
        );
        let encoded = || {
            encode_like(&original, &fixed.text).ok_or_else(|| {
                std::io::Error::other("it is not valid text, and bytes would be lost")
            })
        };
        let written = if options.diff {
            let shown = diff(&name, &text, &fixed.text).ok_or_else(|| {
                std::io::Error::other("a changed line also holds a Secret, so no diff is shown")
            });
            shown.and_then(|shown| write_stdout(shown.as_bytes()))
        } else if path == Path::new(STDIN) {
            encoded().and_then(|bytes| write_flushed(std::io::stdout(), &bytes))
        } else if fixed.text != text {
            encoded().and_then(|bytes| write_atomically(&path, &bytes))
        } else {
            Ok(())
        };
        if let Err(error) = written {
            problems.push(Problem {
                file: name,
                line: None,
                message: format!("cannot write it: {error}"),
            });
            continue;
        }
        fixed
            .done
            .iter()
            .for_each(|(line, what)| eprintln!("{}", printable(&format!("{name}:{line}: {what}"))));
        fixed.left.iter().for_each(|(line, what)| eprintln!("{}", printable(&format!("{name}:{line}: left for you, since it cannot be written there without changing something else: {what}"))));
        notes.extend(
            fixed
                .skipped
                .iter()
                .map(|(line, why)| format!("{name}:{line}: {why}")),
        );
        count += fixed.done.len();
    }
    notes
        .iter()
        .for_each(|note| eprintln!("note: {}", printable(note)));
    problems
        .iter()
        .for_each(|problem| eprintln!("error: {problem}"));
    eprintln!(
        "{} {}. Run `seaworthy check` to see what remains.",
        if options.diff { "Would fix" } else { "Fixed" },
        counted(count, "fault")
    );
    Ok(if problems.is_empty() {
        ExitCode::SUCCESS
    } else {
        UNUSABLE.into()
    })
}
