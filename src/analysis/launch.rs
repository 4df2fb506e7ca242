//! What a container starts: its final command line and environment.

use std::fmt;

use super::shell::script::Script;
use super::shell::syntax::Unread;
use super::variables::Environment;
use crate::evidence::image::ImageConfig;
use crate::k8s::pod::Container;
use crate::paths::base_name;

/// Where a word of the command line is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Command(usize),
    Args(usize),
    Env(usize),
    Image,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(index) => write!(f, "command[{index}]"),
            Self::Args(index) => write!(f, "args[{index}]"),
            Self::Env(index) => write!(f, "env[{index}].value"),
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
    /// That script, if we could read it.
    pub script: Option<Script>,
    has_long_script: bool,
}

impl<'a> Launch<'a> {
    pub fn of(container: &'a Container, image: Option<&ImageConfig>) -> Self {
        let environment = Environment::of(container);
        let baked = image.filter(|_| container.command.is_empty());
        let entrypoint =
            baked.map(|image| &image.entrypoint).filter(|words| **words != [""]).map_or(&[][..], Vec::as_slice);
        let cmd = baked.filter(|_| container.args.is_empty()).map_or(&[][..], |image| &image.cmd);
        let sources = [
            (container.command.as_slice(), Origin::Command as fn(usize) -> Origin),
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

        let start = past_wrappers(&argv);
        let found = (start..argv.len().min(start + 3))
            .find_map(|at| script_operand(&argv[at..]).map(|(index, stops)| (at + index, stops)));
        let inherited = |name: &str| variable(container, &environment, image, name).map(str::to_owned);
        let script = found.map(|(index, stops_on_error)| Script::parse(&argv[index], stops_on_error, &inherited));
        let baked_dir = image.map(|image| if image.working_dir.is_empty() { "/" } else { &image.working_dir });
        let working_dir =
            Some(container.working_dir.as_str()).filter(|dir| !dir.is_empty()).or(baked_dir).map(String::from);
        let program_known = image.is_some() || !container.command.is_empty();
        Self {
            argv,
            origins,
            program_known,
            start,
            environment,
            working_dir,
            script_index: found.map(|found| found.0),
            has_long_script: matches!(script, Some(Err(Unread::TooLong))),
            script: script.and_then(Result::ok),
        }
    }

    /// What was too large to work out, if anything was.
    pub fn past_limit(&self) -> Option<&'static str> {
        self.has_long_script
            .then_some("a script of more than 128 KiB or 1,000 commands")
            .or(self.environment.is_exhausted().then_some("variables that expand to more than 1 MiB"))
    }

    /// The real program and its arguments.
    pub fn command(&self) -> &[String] {
        &self.argv[self.start..]
    }

    /// Whether the container's process is a shell that runs [`Self::script`], with no entrypoint of its own before it.
    pub fn is_only_script(&self) -> bool {
        self.program_known && script_operand(self.command()).is_some()
    }

    /// Each command that it runs, with where each of its words is written.
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = (&[String], CommandOrigin<'_>)> {
        let direct =
            self.script_index.is_none().then(|| (self.command(), CommandOrigin::Words(&self.origins[self.start..])));
        let steps = self.script.as_ref().map_or(&[][..], |script| &script.steps).iter().enumerate();
        direct.into_iter().chain(steps.map(|(index, step)| {
            let origin = self.origins[self.script_index.unwrap_or_default()];
            (&step.words[past_wrappers(&step.words)..], CommandOrigin::Script(origin, index))
        }))
    }
}

#[derive(Clone, Copy)]
pub enum CommandOrigin<'a> {
    Words(&'a [Origin]),
    /// The script, and the index of the step in it.
    Script(Origin, usize),
}

impl CommandOrigin<'_> {
    pub fn of_word(self, index: usize) -> Origin {
        match self {
            Self::Words(origins) => origins[index],
            Self::Script(origin, _) => origin,
        }
    }
}

/// A variable's value in the running container, if we know it.
pub fn variable<'a>(
    container: &Container,
    environment: &'a Environment,
    image: Option<&'a ImageConfig>,
    name: &str,
) -> Option<&'a str> {
    if environment.defines(name) {
        return environment.value(name);
    }
    image.filter(|_| container.env_from.is_empty())?.variable(name)
}

pub fn is_shell(program: &str) -> bool {
    matches!(base_name(program), "sh" | "bash" | "ash" | "dash" | "zsh" | "ksh")
}

/// For `sh -c SCRIPT`: the script's index, and whether `-e` is set.
pub fn script_operand(argv: &[String]) -> Option<(usize, bool)> {
    let (mut index, mut has_script, mut stops_on_error) = (1, false, false);
    argv.first().filter(|program| is_shell(program))?;
    while let Some(option) =
        argv.get(index).filter(|word| word.starts_with(['-', '+']) && !word.contains(char::is_whitespace))
    {
        let letters = if option.starts_with("--") { "" } else { option.as_str() };
        has_script |= letters.contains('c');
        stops_on_error |= letters.starts_with('-') && letters.contains('e');
        index += 1 + usize::from(letters.contains(['o', 'O']));
    }
    (has_script && index < argv.len()).then_some((index, stops_on_error))
}

/// The index of the first word past programs that only start another.
pub fn past_wrappers(argv: &[String]) -> usize {
    let mut start = 0;
    while let Some(program) = argv.get(start) {
        let rest = &argv[start + 1..];
        let own_words = match base_name(program) {
            "exec" | "nohup" | "busybox" | "with-contenv" => 0,
            "gosu" | "su-exec" | "s6-setuidgid" => 1,
            "env" => rest.iter().take_while(|word| word.contains('=') && !word.starts_with('-')).count(),
            "tini" | "tini-static" | "dumb-init" | "catatonit" | "docker-init" => {
                match rest.iter().position(|word| word == "--") {
                    Some(end) if rest[0].starts_with('-') => end + 1,
                    _ => rest.iter().take_while(|word| word.starts_with('-')).count(),
                }
            }
            _ => break,
        };
        if rest.get(own_words).is_none_or(|next| next.starts_with('-')) {
            break;
        }
        start += 1 + own_words;
    }
    start
}

/// An argument read as a flag with a value, or as an operand.
#[derive(Debug, PartialEq)]
pub struct Argument<'a> {
    /// With its dashes.
    pub flag: Option<&'a str>,
    pub value: &'a str,
    /// The index of the word that holds the value.
    pub index: usize,
    /// The flag is the word before.
    pub apart: bool,
}

/// Reads `--flag=x`, `--flag x`, `-f x` and `name=x`. We cannot know which flags take no value,
/// so a word that follows a bare flag is read as its value.
pub fn arguments(words: &[String]) -> impl Iterator<Item = Argument<'_>> {
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b':'));
    let is_bare_flag = move |word: &str| word.starts_with('-') && is_name(word) && !word.trim_matches('-').is_empty();
    words.iter().enumerate().filter_map(move |(index, word)| {
        match word.split_once('=').filter(|(name, _)| is_name(name)) {
            Some((flag, value)) => Some(Argument { flag: Some(flag), value, index, apart: false }),
            None if word.starts_with('-') => None,
            None => {
                let flag =
                    index.checked_sub(1).map(|before| words[before].as_str()).filter(|before| is_bare_flag(before));
                Some(Argument { flag, value: word, index, apart: flag.is_some() })
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn command_drops_cmd_and_args_replace_it() {
        let image = ImageConfig { entrypoint: words("entry"), cmd: words("cmd"), ..ImageConfig::default() };
        for (command, args, expected) in
            [("", "", "entry cmd"), ("", "a", "entry a"), ("c", "", "c"), ("c", "a", "c a")]
        {
            let container = Container { command: words(command), args: words(args), ..Container::default() };
            assert_eq!(Launch::of(&container, Some(&image)).argv, words(expected));
        }
    }

    #[test]
    fn wrappers_are_looked_through() {
        assert_eq!(past_wrappers(&words("/sbin/tini -g -- env A=1 gosu app server -v")), 7);
        assert_eq!(past_wrappers(&words("env")), 0);
    }

    #[test]
    fn scripts_are_found_behind_shell_options() {
        assert_eq!(script_operand(&words("/bin/bash -euo pipefail -c run")), Some((4, true)));
        assert_eq!(script_operand(&words("sh -c -- run")), Some((3, false)));
        assert_eq!(script_operand(&words("sh /run.sh -c x")), None);
    }
}
