//! `Packages`, which has a paragraph for each binary package of a Debian repository.

use super::control::{self, Paragraph};
use super::{BadLine, Entry, Index, Lists, Sort, plain_name, release};

pub const SORT: Sort = Sort {
    lists: Lists::Pool,
    is_named: |name| plain_name(name) == "Packages",
    is_start: |head| control::has_field(head, "Package") && control::has_field(head, "Filename"),
    read,
};

fn read(text: &str) -> Result<Index, BadLine> {
    let mut index = Index::default();
    control::for_each(text, |paragraph| {
        index.entries.extend(package(&paragraph)?);
        Ok(())
    })?;
    Ok(index)
}

/// Nothing, if it has no digest.
fn package(paragraph: &Paragraph<'_>) -> Result<Option<Entry>, BadLine> {
    let path = paragraph.value("Filename")?.ok_or((paragraph.line, "its paragraph has no Filename"))?;
    let size = paragraph.value("Size")?.ok_or((paragraph.line, "its paragraph has no Size"))?;
    for (field, algorithm) in release::DIGESTS {
        if let Some(hex) = paragraph.value(field)? {
            let entry = control::entry(paragraph.line, path, *algorithm, hex, size)?;
            let alias = name_by_apt(paragraph, path)?.filter(|name| path.rsplit('/').next() != Some(name));
            return Ok(Some(Entry { alias: alias.map(Box::from), ..entry }));
        }
    }
    Ok(None)
}

/// The name that `apt-get download` gives. Unlike that in the pool, it has the version's epoch.
fn name_by_apt(paragraph: &Paragraph<'_>, path: &str) -> Result<Option<String>, BadLine> {
    let fields = (paragraph.value("Package")?, paragraph.value("Version")?, paragraph.value("Architecture")?);
    let ((Some(package), Some(version), Some(architecture)), Some((_, ending))) = (fields, path.rsplit_once('.'))
    else {
        return Ok(None);
    };
    Ok(Some(format!("{package}_{}_{architecture}.{ending}", version.replace(':', "%3a"))))
}
