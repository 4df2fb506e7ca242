//! `$(VAR)` references, expanded as the kubelet expands them.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::budget;
use crate::k8s::pod::Container;

/// References can multiply a value's length at each step. Past this many bytes in a container, values are unknown.
const EXPANSION_BUDGET: usize = 1 << 20;

/// The variables that a container's `env` sets. A value of `None` is known only at run time.
#[derive(Debug, Default)]
pub struct Environment<'a> {
    values: HashMap<&'a str, Option<Cow<'a, str>>>,
    spent: std::cell::Cell<usize>,
}

/// A piece of text in which references may stand.
#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Reference(&'a str),
}

pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut can_close = true;
    std::iter::from_fn(move || {
        let (piece, length) = if text.is_empty() {
            return None;
        } else if text.starts_with("$$") {
            (Piece::Text("$"), 2)
        } else if can_close && text.starts_with("$(") {
            let end = text.find(')');
            can_close = end.is_some();
            end.map_or((Piece::Text("$("), 2), |end| {
                (Piece::Reference(&text[2..end]), end + 1)
            })
        } else {
            let end = text
                .bytes()
                .skip(1)
                .position(|byte| byte == b'$')
                .map_or(text.len(), |at| at + 1);
            (Piece::Text(&text[..end]), end)
        };
        text = &text[length..];
        Some(piece)
    })
}

pub fn references(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Reference(name) => Some(name),
        Piece::Text(_) => None,
    })
}

impl<'a> Environment<'a> {
    pub fn of(container: &'a Container) -> Self {
        let mut environment = Self::default();
        for variable in &container.env {
            let value = variable
                .value_from
                .is_none()
                .then(|| environment.expand(&variable.value));
            environment.values.insert(&variable.name, value);
        }
        environment
    }

    pub fn defines(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_deref()
    }

    /// Fills in the references whose values we know, and leaves the others as written.
    pub fn expand<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !text.contains('$') {
            return text.into();
        }
        budget::keep(text.len());
        let mut expanded = String::with_capacity(text.len());
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => expanded.push_str(text),
                Piece::Reference(name) => {
                    match self.value(name).filter(|value| self.spend(value.len())) {
                        Some(value) => expanded.push_str(value),
                        None => expanded.extend(["$(", name, ")"]),
                    }
                }
            }
        }
        expanded.into()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().copied()
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > EXPANSION_BUDGET
    }

    fn spend(&self, bytes: usize) -> bool {
        budget::keep(if self.is_exhausted() { 0 } else { bytes });
        self.spent.set(self.spent.get().saturating_add(bytes));
        !self.is_exhausted()
    }
}

/// Whether a name is written as environment variables are, and not as commands or placeholders.
pub fn is_variable_name(name: &str) -> bool {
    name.len() > 1
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::pod::EnvVar;

    fn container(pairs: &[(&str, &str)]) -> Container {
        let env = pairs.iter().map(|(name, value)| EnvVar {
            name: (*name).into(),
            value: (*value).into(),
            value_from: None,
        });
        Container {
            env: env.collect(),
            ..Container::default()
        }
    }

    #[test]
    fn expansion_follows_the_kubelet() {
        let container = container(&[("A", "é"), ("B", "$(A)$(C)"), ("C", "c")]);
        let expanded = Environment::of(&container).expand("é $(B) $$(A) $A ${A} $(X) $(A");
        assert_eq!(expanded, "é é$(C) $(A) $A ${A} $(X) $(A");
    }

    #[test]
    fn doubling_values_stay_bounded() {
        let container = container(&[("A", "$(A)$(A)$(A)$(A)"); 200]);
        assert!(Environment::of(&container).value("A").unwrap().len() <= 2 * EXPANSION_BUDGET);
    }
}
