//! What attestations say of other entries, against those entries.

use std::collections::{HashMap, HashSet};

use super::Subject;
use crate::kinds::Inspection;
use crate::model::{Code, Finding, Outcome, quote};
use crate::pipeline::request::Request;
use crate::read::files::{ExpectedFile, FileResult};
use crate::source::{Root, normalize};
use crate::util::digest::{Algorithm, Digest, Hasher};

pub fn check(
    outcome: &mut Outcome,
    root: &Root,
    listed: &[ExpectedFile<'_>],
    seen: &mut [FileResult<Inspection>],
    request: &Request,
) {
    let taken = seen
        .iter_mut()
        .enumerate()
        .filter_map(|(index, seen)| Some((index, std::mem::take(&mut seen.file.as_mut()?.value.subjects))));
    let attestations: Vec<_> = taken.filter(|(_, subjects)| !subjects.is_empty()).collect();
    if attestations.is_empty() {
        return;
    }
    outcome.not_checked.push("the attestations' own signatures".into());
    let names = Names::of(listed);
    let all_subjects = || attestations.iter().flat_map(|(_, subjects)| subjects);
    let digests = digests(root, listed, seen, &names, all_subjects(), request.jobs);
    let fits = |subject: &Subject, entry: &usize| {
        !subject.digests.is_empty()
            && digests.get(entry).is_some_and(|real| subject.digests.iter().all(|digest| real.contains(digest)))
    };
    for (index, subjects) in &attestations {
        let vouched: HashSet<_> = subjects
            .iter()
            .flat_map(|subject| names.find(&subject.name).0.iter().filter(|entry| fits(subject, entry)))
            .collect();
        let vouching: HashSet<_> = subjects
            .iter()
            .filter(|subject| names.find(&subject.name).0.iter().any(|entry| fits(subject, entry)))
            .map(|subject| &subject.name)
            .collect();
        for subject in subjects {
            // `linux/app` and `mac/app` both resemble the entry `app`, and only one can be it.
            let (named, exactly) = names.find(&subject.name);
            let excused =
                !exactly && !vouching.contains(&subject.name) && named.iter().all(|entry| vouched.contains(entry));
            let contradicted = named.first().filter(|_| !excused && !named.iter().any(|entry| fits(subject, entry)));
            if let (Some(entry), Some(own), Some(seen)) =
                (contradicted.and_then(|entry| listed.get(*entry)), listed.get(*index), seen.get_mut(*index))
            {
                let message =
                    format!("the attestation is about {}, but does not have its digest", quote(entry.path.as_str()));
                seen.findings.push(Finding::new(Code::AttestationSubjectMismatch, message).in_file(own.path.as_str()));
            }
        }
    }
    outcome.attested.extend(
        all_subjects().flat_map(|subject| &subject.digests).filter(|digest| !digest.algorithm().is_weak()).cloned(),
    );
}

/// The digests of the entries that subjects name. For other algorithms than SHA-256 the files are read again.
fn digests<'a>(
    root: &Root,
    listed: &[ExpectedFile<'_>],
    seen: &[FileResult<Inspection>],
    names: &Names<'_>,
    subjects: impl Iterator<Item = &'a Subject>,
    jobs: usize,
) -> HashMap<usize, Vec<Digest>> {
    let mut wanted: HashMap<usize, HashSet<Algorithm>> = HashMap::new();
    for subject in subjects {
        for entry in names.find(&subject.name).0 {
            wanted
                .entry(*entry)
                .or_insert_with(|| [Algorithm::Sha256].into())
                .extend(subject.digests.iter().map(Digest::algorithm));
        }
    }
    let first_read = |entry: usize| seen.get(entry)?.file.as_ref()?.sha256.clone();
    let mut digests: HashMap<_, _> = wanted.keys().map(|entry| (*entry, Vec::from_iter(first_read(*entry)))).collect();
    let (again, paths): (Vec<_>, Vec<_>) = wanted
        .iter()
        .filter(|(_, algorithms)| algorithms.len() > 1)
        .filter_map(|wish| Some((wish, &listed.get(*wish.0)?.path)))
        .unzip();
    let hasher =
        |index: usize| Hasher::new(again.get(index).into_iter().flat_map(|(_, algorithms)| algorithms.iter().copied()));
    for ((entry, _), result) in again.iter().zip(root.read_each(&paths, jobs, hasher, |_, content| content.finish())) {
        let same_bytes = |all: &Vec<Digest>| first_read(**entry).is_some_and(|first| all.contains(&first));
        digests.extend(result.ok().filter(same_bytes).map(|all| (**entry, all)));
    }
    digests
}

/// Tools name a subject by its path, by a longer one (`dist/app`), or by the end of it (`app`).
struct Names<'a> {
    paths: HashMap<&'a str, Vec<usize>>,
    endings: HashMap<&'a str, Vec<usize>>,
}

fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1)).skip(1)
}

impl<'a> Names<'a> {
    fn of(listed: &'a [ExpectedFile<'_>]) -> Self {
        let mut names = Self { paths: HashMap::new(), endings: HashMap::new() };
        for (entry, file) in listed.iter().enumerate() {
            names.paths.insert(file.path.as_str(), vec![entry]);
            endings(file.path.as_str()).for_each(|ending| names.endings.entry(ending).or_default().push(entry));
        }
        names
    }

    /// The entries that a name may mean, and whether it is exactly the path of one.
    fn find(&self, name: &str) -> (&[usize], bool) {
        let name = name.replace('\\', "/");
        let name = normalize(&name);
        if let Some(exact) = self.paths.get(&*name) {
            return (exact, true);
        }
        // An ending that dozens of entries share names none of them.
        let shorter = self.endings.get(&*name).filter(|entries| entries.len() <= 32);
        let longer = || endings(&name).take(128).find_map(|ending| self.paths.get(ending));
        (shorter.or_else(longer).map_or(&[], Vec::as_slice), false)
    }
}
