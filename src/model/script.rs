//! The commands of a `sh -c` script, and how much hangs on each.

use std::collections::HashMap;

use super::paths::base_name;
use super::shell_lexer::{RawWord, Token, UNKNOWN, WordPart, tokenize};

/// Longer scripts, and longer values within one, are unknown.
const MAX_SCRIPT_BYTES: usize = 128 << 10;
const MAX_VALUE_BYTES: usize = 4096;
const MAX_STEPS: usize = 1000;

#[derive(Debug, Default)]
pub struct Script {
    pub steps: Vec<Step>,
    pub loops: Vec<Loop>,
    /// `-e` is set at some point.
    pub may_stop_on_error: bool,
}

/// One simple command.
#[derive(Debug, Default)]
pub struct Step {
    /// With [`UNKNOWN`] for whatever is known only at run time.
    pub words: Vec<String>,
    /// The targets of its output redirections.
    pub writes: Vec<String>,
    /// The commands whose output its words hold.
    pub substitutions: Vec<String>,
    /// It has a redirection or a pipe that may feed its standard input.
    pub is_fed: bool,
    /// Its input is a file, which may be a named pipe.
    pub reads_file: bool,
    /// It is within a condition, loop, function or subshell.
    pub nested: bool,
    /// The operator that follows it; empty after the last step.
    pub joint: &'static str,
    /// It is sure to be reached, and the script fails if it does.
    pub decisive: bool,
}

/// A `while` or `until` loop, as ranges of steps.
#[derive(Debug, Default)]
pub struct Loop {
    pub until: bool,
    pub condition: std::ops::Range<usize>,
    pub body: std::ops::Range<usize>,
    pub nested: bool,
}

impl Step {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| base_name(word))
    }

    pub fn is_test(&self) -> bool {
        matches!(self.program(), "[" | "[[" | "test" | "grep")
    }

    pub fn leaves_script(&self) -> bool {
        matches!(self.program(), "exit" | "return" | "kill") || (self.program() == "exec" && self.words.len() > 1)
    }
}

/// Why a script is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unread {
    TooLong,
    /// It uses syntax that we do not follow, or is broken.
    Syntax,
}

enum Block {
    Loop(usize),
    Subshell,
    Other,
}

struct Parser<'a> {
    script: Script,
    blocks: Vec<Block>,
    step: Step,
    assigned: HashMap<String, Option<String>>,
    inherited: &'a dyn Fn(&str) -> Option<String>,
    /// The words of a `for` or `case` header are no command.
    in_header: bool,
}

impl Script {
    /// `inherited` gives the known values of environment variables.
    pub fn parse(text: &str, stops_on_error: bool, inherited: &dyn Fn(&str) -> Option<String>) -> Result<Self, Unread> {
        if text.len() > MAX_SCRIPT_BYTES {
            return Err(Unread::TooLong);
        }
        let mut parser = Parser {
            script: Self::default(),
            blocks: Vec::new(),
            step: Step::default(),
            assigned: HashMap::new(),
            inherited,
            in_header: false,
        };
        let mut tokens = tokenize(text).ok_or(Unread::Syntax)?.into_iter();
        while let Some(token) = tokens.next() {
            match token {
                Token::Word(word) => parser.word(&word),
                Token::Operator(operator) => parser.operator(operator),
                Token::Redirect { writes, reads_file } => {
                    let Some(Token::Word(target)) = tokens.next() else { return Err(Unread::Syntax) };
                    let target = parser.text(&target);
                    parser.step.writes.extend(writes.then_some(target));
                    parser.step.is_fed |= !writes;
                    parser.step.reads_file |= reads_file;
                }
            }
        }
        parser.operator(";");
        let mut script = parser.script;
        if script.steps.len() > MAX_STEPS {
            return Err(Unread::TooLong);
        } else if !parser.blocks.is_empty() {
            return Err(Unread::Syntax);
        }
        script.mark_decisive(stops_on_error);
        Ok(script)
    }

    fn mark_decisive(&mut self, mut stops_on_error: bool) {
        if let Some(last) = self.steps.last_mut().filter(|last| last.joint == ";") {
            last.joint = "";
        }
        let last_chain =
            self.steps.iter().rposition(|step| step.nested || !matches!(step.joint, "&&" | "")).map_or(0, |at| at + 1);
        let (mut may_be_skipped, mut may_have_left) = (false, false);
        for (index, step) in self.steps.iter_mut().enumerate() {
            self.may_stop_on_error |= stops_on_error;
            let ends_script = index >= last_chain || step.program() == "exec" || (stops_on_error && step.joint == ";");
            step.decisive = ends_script
                && !step.nested
                && !may_be_skipped
                && !may_have_left
                && !matches!(step.joint, "||" | "|" | "&");
            may_be_skipped = step.joint == "||" || (step.joint == "&&" && (may_be_skipped || step.is_test()));
            may_have_left |= step.leaves_script() && step.words.get(1).is_none_or(|status| status != "1");
            if step.program() == "set" {
                for option in step.words.iter().filter(|word| word.starts_with(['-', '+']) && word.contains('e')) {
                    stops_on_error = option.starts_with('-') && !step.nested;
                }
            }
        }
    }
}

impl Parser<'_> {
    fn text(&mut self, word: &RawWord) -> String {
        let mut text = String::new();
        for part in &word.parts {
            match part {
                WordPart::Text(literal) => text.push_str(literal),
                WordPart::Variable(name) => {
                    let value = self.assigned.get(name).cloned().unwrap_or_else(|| (self.inherited)(name));
                    match value.filter(|value| {
                        text.len() + value.len() <= MAX_VALUE_BYTES && !value.contains(char::is_whitespace)
                    }) {
                        Some(value) => text.push_str(&value),
                        None => text.push(UNKNOWN),
                    }
                }
                WordPart::Computed => text.push(UNKNOWN),
                WordPart::Output(command) => {
                    self.step.substitutions.push(command.clone());
                    text.push(UNKNOWN);
                }
            }
        }
        text
    }

    fn word(&mut self, word: &RawWord) {
        let at_start = self.step.words.is_empty();
        if at_start && !self.in_header && word.bare().is_some_and(|bare| self.keyword(bare)) {
            return;
        }
        let text = self.text(word);
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if self.in_header || self.step.program() == "read" {
            self.assigned.insert(text.clone(), None);
        } else if let Some((name, value)) = text.split_once('=').filter(|(name, _)| is_name(name))
            && (at_start || matches!(self.step.program(), "export" | "local" | "readonly" | "declare"))
        {
            let is_certain = self.blocks.is_empty() && self.script.steps.last().is_none_or(|step| step.joint == ";");
            self.assigned.insert(name.to_owned(), is_certain.then(|| value.to_owned()));
            return;
        }
        if !self.in_header {
            self.step.words.push(text);
        }
    }

    fn keyword(&mut self, word: &str) -> bool {
        let at = self.script.steps.len();
        match word {
            "if" | "{" => self.blocks.push(Block::Other),
            "for" | "case" | "select" => {
                self.blocks.push(Block::Other);
                self.in_header = true;
            }
            "while" | "until" => {
                self.script.loops.push(Loop {
                    until: word == "until",
                    condition: at..at,
                    body: at..at,
                    nested: !self.blocks.is_empty(),
                });
                self.blocks.push(Block::Loop(self.script.loops.len() - 1));
            }
            "do" => {
                if let Some(Block::Loop(index)) = self.blocks.last() {
                    self.script.loops[*index].condition.end = at;
                }
            }
            "done" | "fi" | "esac" | "}" => {
                if let Some(Block::Loop(index)) = self.blocks.pop() {
                    let closed = &mut self.script.loops[index];
                    closed.body = closed.condition.end..at;
                }
            }
            "then" | "else" | "elif" | "!" | "function" => {}
            _ => return false,
        }
        true
    }

    fn operator(&mut self, operator: &'static str) {
        let joint = if matches!(operator, "\n" | "(" | ")") { ";" } else { operator };
        let step = std::mem::take(&mut self.step);
        if !(step.words.is_empty() && step.writes.is_empty() && step.substitutions.is_empty()) {
            let is_fed = step.is_fed || self.script.steps.last().is_some_and(|previous| previous.joint == "|");
            self.script.steps.push(Step { nested: !self.blocks.is_empty(), joint, is_fed, ..step });
        } else if let Some(previous) = self.script.steps.last_mut().filter(|_| joint != ";") {
            // It follows a block or an assignment.
            previous.joint = joint;
        }
        self.in_header = false;
        match (operator, self.blocks.last()) {
            ("(", _) => self.blocks.push(Block::Subshell),
            (")", Some(Block::Subshell)) => drop(self.blocks.pop()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Script {
        Script::parse(text, false, &|name| (name == "DIR").then(|| "/etc".to_owned())).unwrap()
    }

    fn decisive(text: &str) -> Vec<String> {
        parse(text).steps.iter().filter(|step| step.decisive).map(|step| step.words.join(" ")).collect()
    }

    #[test]
    fn words_are_unquoted_and_expanded() {
        let script = parse("F=a.yaml\nrun --c=\"$DIR/${F}\" 'x y' $(date) \\\n z >/tmp/out 2>&1 # no");
        assert_eq!(script.steps[0].words, ["run", "--c=/etc/a.yaml", "x y", "$", "z"]);
        assert_eq!(script.steps[0].writes, ["/tmp/out"]);
    }

    #[test]
    fn here_documents_are_not_commands() {
        assert_eq!(decisive("cat <<'END' > /a\nit's --c=/x\nEND\nrun"), ["run"]);
    }

    #[test]
    fn only_steps_that_end_the_script_are_decisive() {
        assert_eq!(decisive("a; b && c"), ["b", "c"]);
        assert_eq!(decisive("set -eu; a; b || c; d"), ["a", "d"]);
        assert_eq!(decisive("a &\nwait"), ["wait"]);
        assert!(decisive("if x; then a; fi").is_empty());
        assert!(decisive("if x; then exec a; fi; b").is_empty());
        assert!(decisive("a || b").is_empty());
    }

    #[test]
    fn unbalanced_scripts_are_unknown() {
        for text in ["echo 'a", "if a; then b", "echo $(a", "a >"] {
            assert!(Script::parse(text, false, &|_| None).is_err(), "{text}");
        }
    }
}
