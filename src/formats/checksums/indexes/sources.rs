//! `Sources`, which has a paragraph for each source package of a Debian repository.

use super::{BadLine, Index, Lists, Sort, control, plain_name, upload};

pub const SORT: Sort = Sort {
    lists: Lists::Pool,
    is_named: |name| plain_name(name) == "Sources",
    is_start: |head| control::has_field(head, "Directory") && control::has_table(head, upload::DIGESTS),
    read,
};

fn read(text: &str) -> Result<Index, BadLine> {
    let mut index = Index::default();
    control::for_each(text, |paragraph| {
        let folder = paragraph.value("Directory")?.ok_or((paragraph.line, "its paragraph has no Directory"))?;
        index.entries.extend(paragraph.table(upload::DIGESTS, &format!("{}/", folder.trim_end_matches('/')))?);
        Ok(())
    })?;
    Ok(index)
}
