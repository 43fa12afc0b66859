//! Zip and tar archives as sources. Nothing is extracted.

mod codec;
mod compressed;
pub mod contents;
mod detect;
mod expand;
mod index;
mod members;
mod read_ahead;
mod tar;
pub mod window;
mod zip;

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::OpenOptionsSyncExt;

use self::detect::Format;
pub use self::detect::{has_archive_name, has_package_name};
pub use self::expand::expand;
pub use self::tar::is_header as is_tar_header;
use self::window::Window;
use super::Source;
use crate::model::{Code, Finding};
use crate::util::limits::Limit;
use crate::util::memory::Allowance;
use crate::util::text::is_lfs_pointer;

/// A source, and what is wrong with it that does not keep it from being read.
pub type Opened = (Arc<dyn Source>, Vec<Finding>);

/// Nothing if the path is not an archive. The caller may name one through a link.
pub fn open(path: &Path, allowance: &Allowance) -> Option<Result<Opened, Vec<Finding>>> {
    // A file that cannot be read is left to the caller, which opens it as a manifest and reports why it cannot.
    let (whole, head) = open_file(path).ok()?;
    if let Some(opened) = open_by_signature(whole.clone(), &head, allowance) {
        return Some(opened);
    }
    if let Some(package) = detect::package_name(&head) {
        return Some(Err(vec![unsupported(format!("it is {package}"))]));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A pointer of Git LFS is left to the caller, which names it as one.
    if (has_archive_name(&name) || detect::has_compressed_name(&name)) && !is_lfs_pointer(&head) {
        return Some(Err(vec![refuse_without_signature(&name, &whole)]));
    }
    None
}

/// The finding for a file that is named as an archive is, but does not begin as any does.
fn refuse_without_signature(name: &str, whole: &Window) -> Finding {
    if name.to_ascii_lowercase().ends_with(".br") {
        return unsupported("its name says that it is compressed with brotli");
    }
    match zip::find_end(whole) {
        Ok(Some(_)) => unsupported("it is the last part of a split zip, or a zip after other data such as a program"),
        Ok(None) => invalid("it does not begin as a zip, a tar or a compressed tar does"),
        Err(error) => invalid(error),
    }
}

/// Nothing if `head`, the first bytes of `whole`, are not those of an archive. The fuzzer enters here.
pub fn open_by_signature(whole: Window, head: &[u8], allowance: &Allowance) -> Option<Result<Opened, Vec<Finding>>> {
    Some(match Format::of(head)? {
        Format::Zip => zip::open(whole, allowance),
        Format::Tar => tar::open(whole, allowance),
        Format::Compressed(codec) => compressed::open(whole, codec, allowance),
        Format::OtherArchive(format) => Err(vec![unsupported(format!("it is a {format} archive"))]),
        Format::OtherCompression(format) => Err(vec![unsupported(format!("it is compressed with {format}"))]),
    })
}

/// Whether a file's first bytes are those of an archive or a compressed stream, even of a kind that we cannot read.
pub fn starts_like_archive(head: &[u8]) -> bool {
    Format::of(head).is_some()
}

/// What a stream holds, whether or not it is compressed.
pub fn uncompressed<'a>(mut input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match Format::of(input.fill_buf()?) {
        Some(Format::Compressed(codec)) => Box::new(codec::FileReader::new(input, codec)?),
        _ => Box::new(input),
    })
}

/// Whether a file is an archive of several files, or may be one. One compressed file, such as `build.log.gz`, is not.
/// Only the start of the file is read.
pub fn holds_files(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if has_archive_name(&name) {
        return true;
    }
    // A regular file that cannot be read may be anything.
    let Ok((whole, head)) = open_file(path) else { return path.is_file() };
    match Format::of(&head) {
        Some(Format::Zip | Format::Tar | Format::OtherArchive(_)) => true,
        Some(Format::Compressed(codec)) => compressed::may_hold_archive(whole, codec),
        // We cannot look inside, so only its name can show that it is one file.
        Some(Format::OtherCompression(_)) => !has_package_name(&name),
        None => false,
    }
}

/// A regular file, and its first bytes.
fn open_file(path: &Path) -> io::Result<(Window, Vec<u8>)> {
    // Opening a device can have effects, so the kind is checked before it is opened, and again on the handle.
    if !path.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut options = cap_std::fs::OpenOptions::new();
    options.read(true).nonblock(true);
    let file = cap_std::fs::File::open_ambient_with(path, &options, cap_std::ambient_authority())?.into_std();
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let whole = Window::new(Arc::new(file), metadata.len());
    let mut head = Vec::new();
    whole.clone().take(detect::HEAD_BYTES).read_to_end(&mut head)?;
    Ok((whole, head))
}

fn unsupported(what: impl std::fmt::Display) -> Finding {
    invalid(format!("{what}, which is not supported"))
        .help("Unpack it and verify the folder, or have it made again as a zip or a tar.gz.")
}

/// The finding is one that ends the reading of an archive.
type Checked<T> = Result<T, Box<Finding>>;

fn invalid(why: impl std::fmt::Display) -> Finding {
    Finding::new(Code::ContainerInvalid, format!("the archive cannot be read: {why}"))
}

fn ambiguous(why: impl std::fmt::Display) -> Finding {
    Finding::new(Code::ContainerAmbiguous, format!("the archive is ambiguous: {why}"))
}

fn past(limit: Limit) -> Finding {
    Finding::past(limit, "the archive")
}
