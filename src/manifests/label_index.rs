//! Finds the objects of one kind by the labels that tie them to others, so that many in one namespace cost no more each.

use std::collections::{BTreeSet, HashMap};

use crate::evidence::facts::Related;
use crate::k8s::metadata::Labels;

type Label = (String, String);

#[derive(Default)]
pub struct LabelIndex<'a> {
    by_each: HashMap<Label, Vec<&'a str>>,
    /// Each object once, under the label that the fewest share.
    by_rarest: HashMap<Label, Vec<&'a str>>,
    unlabelled: Vec<&'a str>,
}

impl<'a> LabelIndex<'a> {
    pub fn of(objects: Vec<(&'a str, Labels)>) -> Self {
        let mut index = Self::default();
        for (name, labels) in &objects {
            for label in labels.clone() {
                index.by_each.entry(label).or_default().push(name);
            }
        }
        for (name, labels) in objects {
            match labels
                .into_iter()
                .min_by_key(|label| index.by_each[label].len())
            {
                Some(rarest) => index.by_rarest.entry(rarest).or_default().push(name),
                None => index.unlabelled.push(name),
            }
        }
        index
    }

    /// The names of at least the related objects. `None` if any may be.
    pub fn candidates(&self, related: Related) -> Option<BTreeSet<&'a str>> {
        let lists = |by: &HashMap<Label, Vec<&'a str>>, labels: &Labels| -> BTreeSet<&'a str> {
            labels
                .clone()
                .into_iter()
                .filter_map(|label| by.get(&label))
                .flatten()
                .copied()
                .collect()
        };
        Some(match related {
            Related::Selecting(labels) => lists(&self.by_rarest, labels)
                .into_iter()
                .chain(self.unlabelled.iter().copied())
                .collect(),
            Related::SharingOneOf(labels) => lists(&self.by_each, labels),
            Related::SelectedBy(labels) => {
                let holders = labels
                    .clone()
                    .into_iter()
                    .map(|label| self.by_each.get(&label).map_or(&[][..], Vec::as_slice));
                holders
                    .min_by_key(|names| names.len())?
                    .iter()
                    .copied()
                    .collect()
            }
        })
    }
}
