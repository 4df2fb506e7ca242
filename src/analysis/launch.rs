//! What a container starts: its final command line and environment.

use std::fmt;

use super::program::table::Programs;
use super::variables::Environment;
use crate::evidence::image::ImageConfig;
use crate::k8s::pod::{Container, Hook};
use crate::paths::base_name;

/// Where a word of the command line is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Command(usize),
    Args(usize),
    Env(usize),
    /// A word of the command of a probe or hook.
    Hook(Hook, usize),
    Image,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(index) => write!(f, "command[{index}]"),
            Self::Args(index) => write!(f, "args[{index}]"),
            Self::Env(index) => write!(f, "env[{index}].value"),
            Self::Hook(hook, index) => write!(f, "{}.exec.command[{index}]", hook.field()),
            Self::Image => f.write_str("image"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Launch<'a> {
    /// With references expanded as far as we can.
    pub argv: Vec<String>,
    pub origins: Vec<Origin>,
    /// Whether `argv` begins with the program, and not with arguments to an ENTRYPOINT that we have not seen.
    pub program_known: bool,
    /// Where the real program begins in `argv`, past wrappers such as `tini --`.
    pub start: usize,
    pub environment: Environment<'a>,
    pub working_dir: Option<String>,
    /// The index in `argv` of a `sh -c` script.
    pub script_index: Option<usize>,
}

impl<'a> Launch<'a> {
    pub fn of(container: &'a Container, image: Option<&ImageConfig>, programs: &Programs) -> Self {
        let environment = Environment::of(container);
        let baked = image.filter(|_| container.command.is_empty());
        let entrypoint = baked
            .map(|image| &image.entrypoint)
            .filter(|words| **words != [""])
            .map_or(&[][..], Vec::as_slice);
        let cmd = baked
            .filter(|_| container.args.is_empty())
            .map_or(&[][..], |image| &image.cmd);
        let sources = [
            (
                container.command.as_slice(),
                Origin::Command as fn(usize) -> Origin,
            ),
            (entrypoint, |_| Origin::Image),
            (cmd, |_| Origin::Image),
            (&container.args, Origin::Args),
        ];
        let length = sources.iter().map(|(words, _)| words.len()).sum();
        let (mut argv, mut origins) = (Vec::with_capacity(length), Vec::with_capacity(length));
        for (words, origin) in sources {
            for (index, word) in words.iter().enumerate() {
                argv.push(if origin(index) == Origin::Image {
                    word.clone()
                } else {
                    environment.expand(word).into_owned()
                });
                origins.push(origin(index));
            }
        }

        let start = past_wrappers(&argv, programs);
        let script_index = (start..argv.len().min(start + 3))
            .find_map(|at| Some(at + script_operand(&argv[at..])?));
        let baked_dir = image.map(|image| {
            if image.working_dir.is_empty() {
                "/"
            } else {
                &image.working_dir
            }
        });
        let working_dir = Some(container.working_dir.as_str())
            .filter(|dir| !dir.is_empty())
            .or(baked_dir)
            .map(String::from);
        let program_known = image.is_some() || !container.command.is_empty();
        Self {
            argv,
            origins,
            program_known,
            start,
            environment,
            working_dir,
            script_index,
        }
    }

    /// The real program and its arguments.
    pub fn command(&self) -> &[String] {
        &self.argv[self.start..]
    }
}

pub fn is_shell(program: &str) -> bool {
    matches!(
        base_name(program),
        "sh" | "bash" | "ash" | "dash" | "zsh" | "ksh"
    )
}

/// For `sh -c SCRIPT`: the script's index.
pub fn script_operand(argv: &[String]) -> Option<usize> {
    let (mut index, mut has_script) = (1, false);
    argv.first().filter(|program| is_shell(program))?;
    while let Some(option) = argv
        .get(index)
        .filter(|word| word.starts_with(['-', '+']) && !word.contains(char::is_whitespace))
    {
        let letters = if option.starts_with("--") {
            ""
        } else {
            option.as_str()
        };
        has_script |= letters.contains('c');
        index += 1 + usize::from(letters.contains(['o', 'O']));
    }
    (has_script && index < argv.len()).then_some(index)
}

/// The index of the first word past programs that only start another.
fn past_wrappers(argv: &[String], programs: &Programs) -> usize {
    let words: Vec<&str> = argv.iter().map(String::as_str).collect();
    let next = |start: &usize| {
        Some(
            start
                + programs
                    .of_executable(words.get(*start)?)?
                    .wrapped(&words[*start..])?
                    .0,
        )
    };
    std::iter::successors(Some(0), next).last().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn command_drops_cmd_and_args_replace_it() {
        let image = ImageConfig {
            entrypoint: words("entry"),
            cmd: words("cmd"),
            ..ImageConfig::default()
        };
        for (command, args, expected) in [
            ("", "", "entry cmd"),
            ("", "a", "entry a"),
            ("c", "", "c"),
            ("c", "a", "c a"),
        ] {
            let container = Container {
                command: words(command),
                args: words(args),
                ..Container::default()
            };
            assert_eq!(
                Launch::of(&container, Some(&image), &Programs::default()).argv,
                words(expected)
            );
        }
    }

    #[test]
    fn wrappers_are_looked_through() {
        let programs = &crate::policy::Policy::embedded().settings.programs;
        assert_eq!(
            past_wrappers(
                &words("/sbin/tini -g -- env A=1 gosu app server -v"),
                programs
            ),
            7
        );
        assert_eq!(past_wrappers(&words("env"), programs), 0);
    }

    #[test]
    fn scripts_are_found_behind_shell_options() {
        assert_eq!(
            script_operand(&words("/bin/bash -euo pipefail -c run")),
            Some(4)
        );
        assert_eq!(script_operand(&words("sh -c -- run")), Some(3));
        assert_eq!(script_operand(&words("sh /run.sh -c x")), None);
    }
}
