//! The target `image`. No fuzzer finds a digest, so the input is a list of files, one on each line, in which `@` and a
//! digit stand for the digest of an earlier line and `#` and a digit for its size.

use std::sync::Arc;

use crate::image::parse::blob_path;
use crate::image::read::{Keep, entry_point, read};
use crate::read::Reader;
use crate::source::{Body, Memory, Root, SafePath, Target};
use crate::util::digest::Digest;

/// A line that begins with `I` is `index.json`, one with `M` is `manifest.json`, and one with `!` is a blob that has changed.
pub fn image(bytes: &[u8]) {
    let (mut source, mut lines, mut changed) = (Memory::default(), Vec::<(Digest, usize)>::new(), false);
    let mut add = |path: &str, bytes: &[u8]| source.add(SafePath::new(path).unwrap(), Body::Bytes(bytes.to_vec()));
    let mut has_index = false;
    for line in bytes.split(|byte| *byte == b'\n') {
        let line = filled_in(line, &lines);
        let digest = Digest::sha256(&line);
        match line.split_first() {
            Some((b'I', rest)) => {
                has_index = true;
                add("oci-layout", br#"{"imageLayoutVersion":"1.0.0"}"#);
                add("index.json", rest);
            }
            Some((b'M', rest)) => add("manifest.json", rest),
            Some((b'!', rest)) => {
                changed = true;
                add(&blob_path(&digest), rest);
            }
            _ => add(&blob_path(&digest), &line),
        }
        lines.push((digest, line.len()));
    }
    let (root, reader) = (Root::new(Arc::new(source)), Reader::on_all_cores().with_jobs(1));
    let Some(start) = entry_point(&root, &reader) else { return };
    let contents = read(&Target::of(root.clone()), start, Keep::Signatures, &reader);
    if !contents.findings.is_empty() || contents.whole_images().any(|image| !image.findings.is_empty()) {
        return;
    }
    // What is intact has an image, no changed blob, and every layer that its manifests name.
    assert!(contents.whole_images().next().is_some());
    assert!(!(has_index && changed));
    for layer in contents.manifests.keys().flat_map(|manifest| contents.layers_of(manifest)) {
        assert!(root.has(&blob_path(&layer.digest)));
    }
}

fn filled_in(mut rest: &[u8], lines: &[(Digest, usize)]) -> Vec<u8> {
    let mut line = Vec::new();
    while let Some((first, after)) = rest.split_first() {
        match (first, after.first().and_then(|digit| lines.get(usize::from(digit.wrapping_sub(b'0'))))) {
            (b'@', Some((digest, _))) => line.extend(digest.hex().bytes()),
            (b'#', Some((_, size))) => line.extend(size.to_string().bytes()),
            _ => {
                line.push(*first);
                rest = after;
                continue;
            }
        }
        rest = &after[1..];
    }
    line
}

pub fn seeds(target: &str) -> Vec<Vec<u8>> {
    if target != "image" {
        return Vec::new();
    }
    let blob = |line: u8, kind: &str| {
        format!(r#"{{"mediaType":"application/vnd.oci.image.{kind}","digest":"sha256:@{line}","size":#{line}}}"#)
    };
    let index = |of: String| format!(r#"{{"schemaVersion":2,"manifests":[{of}]}}"#);
    let config = r#"{"os":"linux","architecture":"amd64","rootfs":{"diff_ids":["sha256:@0"]}}"#;
    let manifest = format!(
        r#"{{"schemaVersion":2,"config":{},"layers":[{}]}}"#,
        blob(1, "config.v1+json"),
        blob(0, "layer.v1.tar")
    );
    let saved = r#"M[{"Config":"blobs/sha256/@1","RepoTags":["app:1"],"Layers":["blobs/sha256/@0"]}]"#;
    let blobs = format!("layer\n{config}\n{manifest}\n{}", index(blob(2, "manifest.v1+json")));
    let top = format!("I{}", index(blob(3, "index.v1+json")));
    [format!("{blobs}\n{top}"), format!("{blobs}\n{top}\n{saved}"), format!("{blobs}\n{saved}")]
        .map(String::into_bytes)
        .into()
}
