//! The action of each rule.

use std::collections::HashMap;

use super::Action;
use crate::rules::{self, Rule};

#[derive(Clone, Debug)]
pub struct Actions {
    /// In the order of [`rules::ALL`], since every review goes through them all.
    built_in: [Action; rules::ALL.len()],
    custom: HashMap<String, Action>,
}

impl Default for Actions {
    fn default() -> Self {
        Self { built_in: [Action::Off; _], custom: HashMap::new() }
    }
}

impl Actions {
    /// `None` if there is no such rule.
    pub fn get(&self, name: &str) -> Option<Action> {
        position(name).map(|index| self.built_in[index]).or_else(|| self.custom.get(name).copied())
    }

    pub fn set(&mut self, name: &str, action: Action) {
        match position(name) {
            Some(index) => self.built_in[index] = action,
            None => _ = self.custom.insert(name.to_owned(), action),
        }
    }

    pub fn built_in(&self) -> impl Iterator<Item = (&'static Rule, Action)> {
        rules::ALL.iter().copied().zip(self.built_in)
    }
}

fn position(name: &str) -> Option<usize> {
    rules::names().position(|known| known == name)
}
