//! Collects the source files of one report, which may name a file more than once.

use std::collections::BTreeMap;

use crate::kinds::{Invalid, check_number_of_parts};
use crate::model::Finding;
use crate::model::items::{Coverage, FileCoverage, Probe, Ratio};
use crate::util::limits;

#[derive(Default)]
pub struct Files {
    by_path: BTreeMap<(String, u32), FileCoverage>,
    /// A report may give a folder once for all the files in it, so the paths can be far longer than the report.
    path_bytes: usize,
}

impl Files {
    /// Adds to whatever the report has already said about this path.
    pub fn add(&mut self, part: FileCoverage) -> Result<(), Invalid> {
        self.combine(part, Ratio::plus)
    }

    /// For a report in which each mention of a path is another run over the whole file.
    pub fn add_run(&mut self, run: FileCoverage) -> Result<(), Invalid> {
        self.combine(run, Ratio::highest)
    }

    fn combine(&mut self, mut part: FileCoverage, totals: fn(Ratio, Ratio) -> Ratio) -> Result<(), Invalid> {
        // A run on Windows must name the same files as a run on Linux.
        let path = part.path.replace('\\', "/");
        let known = self.by_path.len();
        let file = self.by_path.entry((path.trim_start_matches("./").to_owned(), part.module)).or_default();
        file.lines = totals(file.lines, part.lines);
        file.branches = totals(file.branches.unwrap_or_default(), part.branches.unwrap_or_default()).if_measured();
        file.functions.append(&mut part.functions);
        file.line_probes.append(&mut part.line_probes);
        file.branch_probes.append(&mut part.branch_probes);
        self.path_bytes += if self.by_path.len() > known { path.len() } else { 0 };
        limits::ALL_PATH_BYTES.check(self.path_bytes).map_err(|limit| Finding::past(limit, "the content"))?;
        check_number_of_parts(self.by_path.len())
    }

    /// For a report that gives the totals of each file.
    pub fn with_stated_totals(self) -> Coverage {
        self.finish(|file| {
            Probe::number(&mut file.line_probes);
            Probe::number(&mut file.branch_probes);
        })
    }

    /// Counts each file from its probes, of which those at the same place are one.
    pub fn counted_once(self) -> Coverage {
        self.counted(Probe::merge)
    }

    /// Counts each file from its probes, and a line as often as it is listed.
    pub fn counted_as_listed(self) -> Coverage {
        self.counted(|probes| Probe::number(probes))
    }

    /// A file that was added with totals in place of probes keeps them.
    fn counted(self, arrange: fn(&mut Vec<Probe>)) -> Coverage {
        self.finish(|file| {
            arrange(&mut file.line_probes);
            arrange(&mut file.branch_probes);
            file.lines = Probe::sum(&file.line_probes).highest(file.lines);
            file.branches = Probe::sum(&file.branch_probes).highest(file.branches.unwrap_or_default()).if_measured();
        })
    }

    /// Gives the files, and their sums as the totals, once `complete` has seen each of them.
    pub fn finish(self, complete: impl Fn(&mut FileCoverage)) -> Coverage {
        let mut files = Vec::with_capacity(self.by_path.len());
        for ((path, module), mut file) in self.by_path {
            complete(&mut file);
            file.functions.sort_unstable();
            file.functions.dedup();
            files.push(FileCoverage { path, module, ..file });
        }
        Coverage {
            lines: files.iter().map(|file| file.lines).sum(),
            branches: files.iter().filter_map(|file| file.branches).sum::<Ratio>().if_measured(),
            files,
            ..Coverage::default()
        }
    }
}
