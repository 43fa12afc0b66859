//! Helm's `.prov`: the chart's `Chart.yaml`, a line `...`, and the digest of the chart's archive under `files`.

use super::{BadLine, Entry, Index, Lists, Sort};
use crate::util::digest::{Algorithm, Digest};

pub const SORT: Sort = Sort {
    lists: Lists::Files,
    is_named: |name| name.ends_with(".prov"),
    is_start: |head| head.lines().skip_while(|line| *line != END_OF_CHART).any(|line| line == FILES),
    read,
};

const END_OF_CHART: &str = "...";
const FILES: &str = "files:";

/// The chart's author may write anything into its description, so nothing before the end of that is looked at.
fn read(text: &str) -> Result<Index, BadLine> {
    let (mut index, mut is_in_files) = (Index::default(), false);
    for (number, line) in (1..).zip(text.lines()).skip_while(|(_, line)| *line != END_OF_CHART).skip(1) {
        if line == END_OF_CHART || line.starts_with("---") || (line == FILES && !index.entries.is_empty()) {
            return Err((number, "it begins a second list of files"));
        }
        if line.starts_with(' ') && is_in_files {
            let (name, digest) = file(line).ok_or((number, "expected `NAME: sha256:DIGEST`"))?;
            index.entries.push(Entry::new(number, name, digest, None)?);
        } else if !line.is_empty() {
            is_in_files = line == FILES;
        }
    }
    Ok(index)
}

fn file(line: &str) -> Option<(&str, Digest)> {
    let (name, value) = line.rsplit_once(": ")?;
    Some((unquoted(name), Digest::parse(Algorithm::Sha256, unquoted(value).strip_prefix("sha256:")?)?))
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(text)
}
