//! What depends on what in a bill of materials, and so which packages only development needs.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::package::stated;
use crate::model::items::{Bom, Component};

/// How one element bears on another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Needs,
    NeedsForDevelopment,
    /// It is a dependency if what is contained is a package, and not a file.
    Contains,
    /// It is no dependency, but it may still be a way by which a package is shipped.
    Other,
}

/// A package, with the id by which the document refers to it.
pub type Listed<'a> = (Option<Cow<'a, str>>, Component);

#[derive(Default)]
pub struct Links<'a> {
    numbers: HashMap<Cow<'a, str>, usize>,
    links: Vec<(usize, usize, Link)>,
}

impl<'a> Links<'a> {
    /// Links start from a number, so that a long id is read once however many links it has.
    pub fn number(&mut self, id: impl Into<Cow<'a, str>>) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(id.into()).or_insert(next)
    }

    pub fn add(&mut self, from: usize, link: Link, to: impl Into<Cow<'a, str>>) {
        let to = to.into();
        if stated(&to).is_some() {
            let to = self.number(to);
            self.links.push((from, to, link));
        }
    }

    /// Puts the packages and the roots into the bill, each with what the links say of it.
    pub fn fill(mut self, bom: &mut Bom, packages: Vec<Listed<'_>>, roots: Vec<Listed<'_>>, described: &HashSet<&str>) {
        self.links.sort_unstable();
        let number_of = |id: &Option<Cow<'_, str>>| self.numbers.get(id.as_deref()?).copied();
        let listed: HashSet<_> = packages.iter().chain(&roots).filter_map(|(id, _)| number_of(id)).collect();
        let mut dependencies: HashMap<usize, u64> = HashMap::new();
        for pair in self.links.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
            let is_dependency = |(_, to, link): &&(usize, usize, Link)| match link {
                Link::Needs | Link::NeedsForDevelopment => true,
                Link::Contains => listed.contains(to),
                Link::Other => false,
            };
            if let Some((from, ..)) = pair.iter().find(is_dependency) {
                *dependencies.entry(*from).or_default() += 1;
            }
        }
        let for_development = self.for_development(described);
        let complete = |(id, mut component): Listed<'_>| {
            if let Some(number) = number_of(&id) {
                component.depends_on = dependencies.get(&number).copied().unwrap_or_default();
                component.is_dev |= for_development.contains(&number);
            }
            component
        };
        bom.info.dependencies = dependencies.values().sum();
        let mut roots = roots.into_iter().map(complete);
        bom.root = roots.next().map(Box::new);
        bom.other_roots = roots.collect();
        bom.components = packages.into_iter().map(complete).collect();
    }

    /// An element that no dependency of a root leads to may be shipped for all we know, and so may what it needs.
    fn for_development(&self, roots: &HashSet<&str>) -> HashSet<usize> {
        if !self.links.iter().any(|(.., link)| *link == Link::NeedsForDevelopment) {
            return HashSet::new();
        }
        let mut starts: Vec<_> = roots.iter().filter_map(|id| self.numbers.get(*id).copied()).collect();
        let needed = self.reach(starts.clone(), Link::Other);
        starts.extend((0..self.numbers.len()).filter(|number| !needed.contains(number)));
        &needed - &self.reach(starts, Link::NeedsForDevelopment)
    }

    /// The links must be sorted.
    fn reach(&self, mut waiting: Vec<usize>, without: Link) -> HashSet<usize> {
        let mut reached = HashSet::new();
        while let Some(number) = waiting.pop() {
            if reached.insert(number) {
                let first = self.links.partition_point(|(from, ..)| *from < number);
                let own = self.links.iter().skip(first).take_while(|(from, ..)| *from == number);
                waiting.extend(own.filter(|(.., link)| *link != without).map(|(_, to, _)| *to));
            }
        }
        reached
    }
}
