//! Verifies the targets of a batch a few at a time, and gives their reports in order.

use std::collections::VecDeque;

use super::task::Task;
use super::{Selection, Sites, verify_opened};
use crate::model::{FINDINGS_BUDGET, Finding, Item};
use crate::read::Reader;
use crate::run::Run;
use crate::source::Target;
use crate::util::memory::Allowance;
use crate::util::parallel::{self, Slots};

/// With this many bundles for each thread, it is quicker to give each thread whole bundles than single files.
const BUNDLES_PER_THREAD: usize = 16;

pub struct Rounds<'a> {
    tasks: VecDeque<Task>,
    /// How many targets the next round takes. It shrinks where they do not fit into memory together.
    size: usize,
    largest_size: usize,
    run: &'a Run<'a>,
    sites: Sites,
    archive_report: bool,
    findings_budget: usize,
}

impl<'a> Rounds<'a> {
    pub(super) fn new(tasks: Vec<Task>, selection: &Selection<'_>, run: &'a Run<'a>) -> Self {
        let full_round = run.options.reader.jobs.saturating_mul(BUNDLES_PER_THREAD);
        let size = if run.options.reader.jobs > 1 && tasks.len() >= full_round { full_round } else { 1 };
        Self {
            tasks: tasks.into(),
            size,
            largest_size: size,
            run,
            sites: Sites::new(selection, &run.options),
            archive_report: selection.archive_report,
            findings_budget: FINDINGS_BUDGET,
        }
    }

    fn verify(&self, task: &Task, reader: &Reader) -> Item {
        let within = |target: Target| Target { root: target.root.within(&reader.allowance), ..target };
        verify_opened(task.open(reader).map(within), &task.path, &self.sites, self.run, reader, self.archive_report)
    }

    /// The reports on the next targets, as far as they were finished within the round's allowance. There may be none.
    fn side_by_side(&self, size: usize) -> Vec<Item> {
        let (threads, allowance) = (self.run.options.reader.jobs.min(size), Allowance::for_one_round());
        let mut reader = self.run.options.reader.clone();
        (reader.jobs, reader.allowance) = (reader.jobs / threads, allowance.clone());
        let items = Slots::new(size);
        let work = |(): &mut (), number: usize| {
            let Some(task) = self.tasks.get(number).filter(|_| !allowance.is_spent()) else { return };
            let item = self.verify(task, &reader);
            // A spent allowance may have cut this verification short, and then its report is not the target's.
            if allowance.take(item.report.findings().iter().map(Finding::bytes).sum::<usize>()).is_ok() {
                items.set(number, item);
            }
        };
        parallel::for_each(size, threads, || (), work);
        items.into_values().map_while(|item| item).collect()
    }
}

impl Iterator for Rounds<'_> {
    type Item = Vec<Item>;

    fn next(&mut self) -> Option<Vec<Item>> {
        let (first, size) = (self.tasks.front()?, self.size.min(self.tasks.len()));
        let mut items = if size > 1 { self.side_by_side(size) } else { Vec::new() };
        let fits = items.len() == size || size == 1;
        if items.is_empty() {
            items.push(self.verify(first, &self.run.options.reader));
        }
        self.size = if fits { size.saturating_mul(2).min(self.largest_size) } else { items.len() };
        // Dropping the tasks closes the archives that they opened.
        self.tasks.drain(..items.len());
        for item in &mut items {
            item.report.draw_findings_from(&mut self.findings_budget);
        }
        Some(items)
    }
}
