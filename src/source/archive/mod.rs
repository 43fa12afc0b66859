//! Zip and tar archives as sources. Nothing is extracted.

mod compressed;
mod index;
mod tar;
mod window;
mod zip;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::OpenOptionsSyncExt;

use self::compressed::Codec;
use self::window::Window;
use super::Source;
use crate::model::{Code, Finding};
use crate::util::limits::Limit;

/// A source, and what is wrong with it that does not keep it from being read.
pub type Opened = (Arc<dyn Source>, Vec<Finding>);

/// Nothing if the path is not an archive. The caller may name one through a link.
pub fn open(path: &Path) -> Option<Result<Opened, Vec<Finding>>> {
    path.is_file().then_some(())?;
    let mut options = cap_std::fs::OpenOptions::new();
    let file =
        cap_std::fs::File::open_ambient_with(path, options.read(true).nonblock(true), cap_std::ambient_authority())
            .ok()?
            .into_std();
    let size = file.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let whole = Window::new(Arc::new(file), size);
    let mut head = Vec::new();
    whole.clone().take(512).read_to_end(&mut head).ok()?;
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    Some(match head.as_slice() {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => zip::open(whole),
        [0x1F, 0x8B, ..] => compressed::open(whole, Codec::Gzip),
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => compressed::open(whole, Codec::Zstd),
        _ if tar::is_header(&head) => tar::open(whole),
        _ if crate::util::text::is_lfs_pointer(&head) => return None,
        _ if ["zip", "tar", "tgz", "gz", "zst", "xz", "bz2"].iter().any(|known| ending == *known) => {
            Err(vec![invalid("it does not begin as a zip, tar, tar.gz or tar.zst does")])
        }
        _ => return None,
    })
}

fn invalid(why: impl std::fmt::Display) -> Finding {
    Finding::new(Code::ContainerInvalid, format!("the archive cannot be read: {why}"))
}

fn ambiguous(why: impl std::fmt::Display) -> Finding {
    Finding::new(Code::ContainerAmbiguous, format!("the archive is ambiguous: {why}"))
}

fn past(limit: Limit) -> Finding {
    Finding::past(limit, "the archive")
}
