//! The reports inside those plain files that turned out to be archives.

use indexmap::IndexSet;

use crate::kinds::Context;
use crate::kinds::packed::{self, Survey};
use crate::model::items::first_few;
use crate::model::{Inspection, Ledger, Unknown, quote};
use crate::read::{ExpectedFile, FileResult, Reader, paths};
use crate::source::{ReadError, Root};
use crate::util::digest::{Digest, Hasher};

/// What is found in an archive stays out of the replay hash, as with any report that is listed as a plain file. `admit` may
/// refuse an inspection for its size.
pub fn read(
    files: &[ExpectedFile<'_>],
    results: &mut [FileResult],
    (reader, root): (&Reader, &Root),
    context: &Context<'_>,
    refuses_unreadable: bool,
    admit: impl Fn(&mut Inspection) -> Result<(), ReadError> + Sync,
    ledger: &mut Ledger,
) {
    let is_archive = |result: &FileResult| result.inspection().is_some_and(|found| found.facts.is_archive);
    let archives: Vec<_> = files.iter().zip(results).filter(|(_, result)| is_archive(result)).collect();
    let paths: Vec<_> = archives.iter().map(|(file, _)| &file.path).collect();
    let surveys = reader.each(
        root,
        &paths,
        |_| Hasher::default(),
        |index, mut content| {
            Ok(packed::survey(paths.get(index).ok_or(ReadError::Missing)?.as_str(), &mut content, context))
        },
    );

    let (mut packages, mut unread, mut with_reports) = (Vec::new(), Vec::new(), Vec::new());
    for ((file, result), survey) in archives.into_iter().zip(surveys) {
        let path = file.path.as_str();
        match survey {
            Err(error) => result.unhashed.push(paths::ENTRY.refuse(path, &error)),
            Ok(survey) if survey.has_anything_to_read() => with_reports.push((file, result, survey)),
            Ok(Survey { package, mut unknown, unread: why, .. }) => {
                packages.extend(package.map(|what| format!("{} ({what})", quote(path))));
                unread.extend(why.map(|why| format!("{} ({why})", quote(path))));
                let why =
                    why.filter(|_| refuses_unreadable).map(|why| format!("cannot be searched for reports: {why}"));
                unknown.extend(why.map(|why| Unknown { path: path.to_owned(), why }));
                let mut inspection = Inspection::of_plain_file();
                inspection.facts.unknown = unknown;
                result.inspect_anew(inspection);
            }
        }
    }
    if !packages.is_empty() {
        ledger.skipped(format!("reports inside a package: {}", first_few(packages.into_iter())));
    }
    if !unread.is_empty() {
        ledger.skipped(format!("reports inside {}", first_few(unread.into_iter())));
    }
    if with_reports.is_empty() {
        return;
    }
    let members = with_reports.iter().flat_map(|(_, _, survey)| survey.reports.values()).map(|(path, _)| path);
    let members: IndexSet<_> =
        members.chain(with_reports.iter().flat_map(|(_, _, survey)| survey.documents.values())).collect();
    ledger.also_done(format!("the packed reports {}", first_few(members.into_iter().map(|path| quote(path)))));

    let paths: Vec<_> = with_reports.iter().map(|(file, ..)| &file.path).collect();
    let digests = |index: usize| {
        with_reports.get(index).and_then(|(_, result, _)| result.file.as_ref()).map(|file| &file.digests)
    };
    let hasher = |index: usize| Hasher::new(digests(index).into_iter().flatten().map(Digest::algorithm));
    // A member is parsed while its archive's decoder is open, so one archive at a time bounds the memory.
    let inspections = reader.with_jobs(1).each(root, &paths, hasher, |index, mut content| {
        let (file, _, survey) = with_reports.get(index).ok_or(ReadError::Missing)?;
        let mut inspection = packed::inspect(file.path.as_str(), survey, &mut content, reader, context)?;
        let again = content.finish()?;
        if !digests(index).into_iter().flatten().all(|digest| again.contains(digest)) {
            return Err(ReadError::Unreadable("it changed while it was read".into()));
        }
        admit(&mut inspection).map(|()| inspection)
    });
    for ((file, result, survey), inspection) in with_reports.into_iter().zip(inspections) {
        let broken = |error| Inspection::broken(paths::ENTRY.refuse(file.path.as_str(), &error));
        let mut inspection = inspection.unwrap_or_else(broken);
        inspection.facts.unknown.extend(survey.unknown);
        inspection.facts.has_manifest = survey.has_manifest;
        result.inspect_anew(inspection);
    }
}
