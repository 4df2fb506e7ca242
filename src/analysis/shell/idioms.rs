//! Ways of writing that are told from the syntax tree alone.

use brush_parser::ast::{self, AndOr, Command, CompoundCommand, Pipeline};

pub fn redirects_output_and_error((AndOr::And(pipeline) | AndOr::Or(pipeline)): &AndOr) -> bool {
    let is_both =
        |redirect: &ast::IoRedirect| matches!(redirect, ast::IoRedirect::OutputAndError(..));
    pipeline.seq.iter().any(|command| match command {
        Command::Simple(ast::SimpleCommand { prefix, suffix, .. }) => {
            let mut items =
                prefix.iter().flat_map(|prefix| &prefix.0).chain(suffix.iter().flat_map(|suffix| &suffix.0));
            items.any(|item| matches!(item, ast::CommandPrefixOrSuffixItem::IoRedirect(redirect) if is_both(redirect)))
        }
        Command::Compound(_, Some(redirects)) => redirects.0.iter().any(is_both),
        _ => false,
    })
}

/// Whether it is `exit 1`, alone or in braces after some messages.
pub fn gives_up(pipeline: &Pipeline) -> bool {
    let is_exit = |text: &str| {
        text.strip_prefix("exit ")
            .is_some_and(|code| code.parse::<u8>().is_ok_and(|code| code > 0))
    };
    match &pipeline.seq[..] {
        [Command::Simple(simple)] => is_exit(&simple.to_string()),
        [Command::Compound(CompoundCommand::BraceGroup(group), None)] => group.list.0.split_last().is_some_and(|(last, earlier)| {
            let is_message = |item: &ast::CompoundListItem| {
                item.0.additional.is_empty() && matches!(&item.0.first.seq[..], [Command::Simple(simple)] if simple.to_string().starts_with("echo "))
            };
            matches!(last.1, ast::SeparatorOperator::Sequence) && last.0.additional.is_empty() && gives_up(&last.0.first) && earlier.iter().all(is_message)
        }),
        _ => false,
    }
}

/// The first command of `exec a && b`, `exec a; exec b` or `exec a; server`.
pub fn stranding_exec<'s>(
    chain: &'s ast::AndOrList,
    later: &[&ast::CompoundListItem],
    may_be_server: impl Fn(&str) -> bool,
) -> Option<&'s Pipeline> {
    let is_exec = |pipeline: &Pipeline| match &pipeline.seq[..] {
        [
            Command::Simple(ast::SimpleCommand {
                word_or_name: Some(name),
                suffix: Some(suffix),
                ..
            }),
        ] => name.value == "exec" && starts_with_program(&suffix.0),
        _ => false,
    };
    let matters = |pipeline: &Pipeline| {
        !["echo", "exit", "true", "sleep", "tail"]
            .iter()
            .any(|name| pipeline.to_string().starts_with(name))
    };
    let starts_server = |pipeline: &Pipeline| match &pipeline.seq[..] {
        [
            Command::Simple(ast::SimpleCommand {
                word_or_name: Some(name),
                ..
            }),
        ] => may_be_server(&name.value),
        _ => false,
    };
    let is_followed = || {
        chain
            .additional
            .iter()
            .any(|next| matches!(next, AndOr::And(pipeline) if matters(pipeline)))
            || later.iter().any(|item| is_exec(&item.0.first))
            || later
                .last()
                .is_some_and(|item| starts_server(&item.0.first))
    };
    (is_exec(&chain.first) && is_followed()).then_some(&chain.first)
}

/// In `exec {fd}>file`, the first word names a variable for the descriptor.
fn starts_with_program(items: &[ast::CommandPrefixOrSuffixItem]) -> bool {
    use ast::CommandPrefixOrSuffixItem::{IoRedirect, Word};
    match items {
        [Word(word), IoRedirect(_), ..] => !word.value.starts_with('{'),
        [Word(_), ..] => true,
        _ => false,
    }
}
