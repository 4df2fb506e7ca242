//! The commands of a `sh -c` script, and how much hangs on each.

use std::collections::HashMap;

use brush_parser::ast::{
    self, AndOr, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect,
};
use brush_parser::word::{Parameter, ParameterExpr, WordPiece};

use super::syntax::{self, Unread};
use crate::budget;
use crate::paths::base_name;

/// Stands in a word for text that is known only at run time.
const UNKNOWN: char = '$';
/// Longer values are unknown.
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

impl Script {
    /// `inherited` gives the known values of environment variables.
    pub fn parse(text: &str, stops_on_error: bool, inherited: &dyn Fn(&str) -> Option<String>) -> Result<Self, Unread> {
        let mut reader = Reader { script: Self::default(), depth: 0, assigned: HashMap::new(), inherited };
        syntax::parse(text, |program| program.complete_commands.iter().for_each(|list| reader.list(list)))?;
        let mut script = reader.script;
        if script.steps.len() > MAX_STEPS {
            return Err(Unread::TooLong);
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

/// Lays a syntax tree out as steps.
struct Reader<'a> {
    script: Script,
    /// How many conditions, loops, functions and subshells are open.
    depth: usize,
    assigned: HashMap<String, Option<String>>,
    inherited: &'a dyn Fn(&str) -> Option<String>,
}

impl Reader<'_> {
    fn list(&mut self, list: &CompoundList) {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            self.pipeline(&chain.first);
            for link in &chain.additional {
                let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
                self.join(if matches!(link, AndOr::And(_)) { "&&" } else { "||" });
                self.pipeline(pipeline);
            }
            if matches!(separator, ast::SeparatorOperator::Async) {
                self.join("&");
            }
        }
    }

    fn join(&mut self, joint: &'static str) {
        self.script.steps.last_mut().into_iter().for_each(|step| step.joint = joint);
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) {
        for (index, command) in pipeline.seq.iter().enumerate() {
            if index > 0 {
                self.join("|");
            }
            let is_fed = self.script.steps.last().is_some_and(|previous| previous.joint == "|");
            let mut step = Step { nested: self.depth > 0, joint: ";", is_fed, ..Step::default() };
            let redirects = match command {
                Command::Simple(simple) => {
                    self.simple(simple, &mut step);
                    &None
                }
                Command::Compound(compound, redirects)
                | Command::Function(ast::FunctionDefinition { body: ast::FunctionBody(compound, redirects), .. }) => {
                    self.compound(compound);
                    redirects
                }
                Command::ExtendedTest(test, redirects) => {
                    step.words.push("[[".to_owned());
                    for word in test.expr.to_string().split_whitespace() {
                        let word = self.text(word, &mut step);
                        step.words.push(word);
                    }
                    redirects
                }
            };
            redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect, &mut step));
            if !(step.words.is_empty() && step.writes.is_empty() && step.substitutions.is_empty()) {
                self.script.steps.push(step);
            }
        }
    }

    fn compound(&mut self, command: &CompoundCommand) {
        self.depth += 1;
        match command {
            CompoundCommand::BraceGroup(ast::BraceGroupCommand { list, .. })
            | CompoundCommand::Subshell(ast::SubshellCommand { list, .. }) => self.list(list),
            CompoundCommand::ForClause(clause) => {
                self.assigned.insert(clause.variable_name.clone(), None);
                self.list(&clause.body.list);
            }
            CompoundCommand::ArithmeticForClause(clause) => self.list(&clause.body.list),
            CompoundCommand::CaseClause(clause) => {
                clause.cases.iter().flat_map(|case| &case.cmd).for_each(|list| self.list(list))
            }
            CompoundCommand::IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).for_each(|list| self.list(list));
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let (until, nested) = (matches!(command, CompoundCommand::UntilClause(_)), self.depth > 1);
                let (index, start) = (self.script.loops.len(), self.script.steps.len());
                self.list(&clause.0);
                let middle = self.script.steps.len();
                self.list(&clause.1.list);
                let (condition, body) = (start..middle, middle..self.script.steps.len());
                self.script.loops.insert(index, Loop { until, condition, body, nested });
            }
            CompoundCommand::Arithmetic(_) | CompoundCommand::Coprocess(_) => {
                self.script.steps.push(Step {
                    words: vec!["let".to_owned()],
                    nested: true,
                    joint: ";",
                    ..Step::default()
                });
            }
        }
        self.depth -= 1;
    }

    fn simple(&mut self, command: &ast::SimpleCommand, step: &mut Step) {
        let name = command.word_or_name.clone().map(Item::Word);
        let (prefix, suffix) =
            (command.prefix.iter().flat_map(|items| &items.0), command.suffix.iter().flat_map(|items| &items.0));
        for item in prefix.chain(&name).chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect, step),
                Item::ProcessSubstitution(_, command) => step.substitutions.push(command.list.to_string()),
                Item::AssignmentWord(assignment, word)
                    if matches!(step.program(), "" | "export" | "local" | "readonly" | "declare") =>
                {
                    let text = self.text(&word.value, step);
                    let is_certain = self.depth == 0 && self.script.steps.last().is_none_or(|step| step.joint == ";");
                    let value = text
                        .split_once('=')
                        .filter(|_| is_certain && !assignment.append)
                        .map(|(_, value)| value.to_owned());
                    self.assigned.insert(assignment.name.to_string(), value);
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    let text = self.text(&word.value, step);
                    self.assigned.extend((step.program() == "read").then(|| (text.clone(), None)));
                    step.words.push(text);
                }
            }
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, step: &mut Step) {
        use IoFileRedirectKind::{Append, Clobber, DuplicateInput, Read, ReadAndWrite, Write};
        let target = match redirect {
            IoRedirect::File(_, Write | Append | Clobber | ReadAndWrite, IoFileRedirectTarget::Filename(target))
            | IoRedirect::OutputAndError(target, _) => Some(self.text(&target.value, step)),
            _ => None,
        };
        step.is_fed |= target.is_none();
        step.reads_file |= matches!(redirect, IoRedirect::File(_, Read | ReadAndWrite | DuplicateInput, _));
        step.writes.extend(target);
    }

    fn text(&self, word: &str, step: &mut Step) -> String {
        let mut text = String::new();
        match syntax::pieces(word) {
            Some(pieces) => pieces.iter().for_each(|piece| self.expand(piece, &mut text, step)),
            None => text.push(UNKNOWN),
        }
        text
    }

    fn expand(&self, piece: &WordPiece, text: &mut String, step: &mut Step) {
        match piece {
            WordPiece::Text(literal) | WordPiece::SingleQuotedText(literal) => text.push_str(literal),
            WordPiece::EscapeSequence(escape) => text.push_str(&escape[1..]),
            WordPiece::DoubleQuotedSequence(pieces) => {
                pieces.iter().for_each(|inner| self.expand(&inner.piece, text, step))
            }
            WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                parameter: Parameter::Named(name),
                indirect: false,
            }) => {
                let value = self.assigned.get(name).cloned().unwrap_or_else(|| (self.inherited)(name));
                match value
                    .filter(|value| text.len() + value.len() <= MAX_VALUE_BYTES && !value.contains(char::is_whitespace))
                {
                    Some(value) => {
                        budget::keep(value.len());
                        text.push_str(&value)
                    }
                    None => text.push(UNKNOWN),
                }
            }
            WordPiece::CommandSubstitution(command) | WordPiece::BackquotedCommandSubstitution(command) => {
                step.substitutions.push(command.clone());
                text.push(UNKNOWN);
            }
            _ => text.push(UNKNOWN),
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
