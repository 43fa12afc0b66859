//! A parsed JSON file that remembers where each value stood.

use std::sync::OnceLock;

use super::node::Node;
use super::parse::{self, ParseError};
use super::position::{self, Lines};
use super::tree::{Slot, Tree};
use crate::model::{Code, Finding, Place};
use crate::secrets::{self, Suspects};
use crate::util::text;

/// Whether a report may show the text of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// A manifest or an index: values and snippets may be shown, after masking.
    Masked,
    /// An evidence body: only positions, keys and types.
    Never,
}

#[derive(Debug)]
pub struct Document {
    pub(super) path: String,
    pub(super) text: String,
    pub(super) quoting: Quoting,
    pub(super) tree: Tree,
    root: Slot,
    is_withheld: bool,
    lines: OnceLock<Lines>,
}

impl Document {
    /// Reads strict UTF-8 JSON, with or without a byte-order mark. An error becomes a finding with the code `invalid`.
    pub fn parse(path: &str, bytes: Vec<u8>, quoting: Quoting, invalid: Code) -> Result<Self, Box<Finding>> {
        Self::parse_with_repeatable(path, bytes, quoting, invalid, None)
    }

    /// The key `repeatable` may stand a few times in one object. It must then be read with [`Node::get_each`].
    pub fn parse_with_repeatable(
        path: &str,
        bytes: Vec<u8>,
        quoting: Quoting,
        invalid: Code,
        repeatable: Option<&str>,
    ) -> Result<Self, Box<Finding>> {
        if text::encoding_of(&bytes) != encoding_rs::UTF_8 {
            let finding = Finding::new(invalid, "expected UTF-8, found UTF-16").in_file(path);
            let help = "Save the file as UTF-8. In Windows PowerShell, `>` writes UTF-16; \
                        redirect in cmd or PowerShell 7 instead.";
            return Err(finding.help(help).into());
        }
        if text::is_lfs_pointer(&bytes) {
            let finding = Finding::new(invalid, "expected JSON, found a Git LFS pointer").in_file(path);
            return Err(finding.help(text::LFS_HELP).into());
        }
        let is_empty = bytes.is_empty();
        let text = text::into_utf8(bytes).map_err(|error| {
            let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
            let (line, column) = Lines::new(bytes).locate(bytes, at);
            let finding = Finding::new(invalid, "expected UTF-8, found a byte that is not");
            finding.at(Place { column: Some(column), ..Place::line(path, line) }).help("Save the file as UTF-8.")
        })?;
        match parse::parse(&text, repeatable) {
            Ok((tree, root)) => {
                let mut document = Self {
                    path: path.to_owned(),
                    text,
                    quoting,
                    tree,
                    root,
                    is_withheld: false,
                    lines: OnceLock::new(),
                };
                document.withhold_if_key_is_split();
                Ok(document)
            }
            Err(ParseError { at, message, past_limit }) => {
                let (line, column) = Lines::new(text.as_bytes()).locate(text.as_bytes(), at);
                let snippet = match quoting {
                    Quoting::Masked => position::broken_snippet(&text, at),
                    Quoting::Never => None,
                };
                let place = Place { column: Some(column), snippet, ..Place::line(path, line) };
                let finding = Finding::new(if past_limit { Code::LimitExceeded } else { invalid }, message).at(place);
                let help =
                    "The command that was to write it has failed or refused. Run that again, or delete the file.";
                Err(if is_empty { finding.help(help) } else { finding }.into())
            }
        }
    }

    /// When the lines of a private key are separate strings, any string may be one: the last line can be as short
    /// as a word. So the document then reads as if it were only the string with the key's header. No rule can reach
    /// the other strings to copy them, and every schema of ours rejects the document.
    ///
    /// Masking single strings instead would let two different values compare as equal, which could cause a pass.
    fn withhold_if_key_is_split(&mut self) {
        if !self.texts().into_iter().any(secrets::may_hold_key) {
            return;
        }
        if let Some(header) =
            secrets::header_of_split_key(self.strings_where(|_| true).map(|(node, text)| (*node.slot, text)))
        {
            self.root = header;
            self.quoting = Quoting::Never;
            self.is_withheld = true;
        }
    }

    /// Whether the document holds a private key in separate strings, so that its values cannot be read.
    pub fn is_withheld(&self) -> bool {
        self.is_withheld
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(self, &self.root)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Every decoded key and string is a part of one of these two texts.
    fn texts(&self) -> [&str; 2] {
        [&self.text, &self.tree.unescaped]
    }

    /// Every key and string value, decoded, in no particular order. Those of a withheld document are among them.
    fn strings_where(&self, is_wanted: impl Fn(&Slot) -> bool) -> impl Iterator<Item = (Node<'_>, &str)> {
        // The root of a withheld document is one of its slots already.
        let root = if self.is_withheld { None } else { Some(&self.root) };
        let slots = self.tree.slots.iter().chain(root).filter(move |slot| is_wanted(slot));
        slots.map(|slot| Node::new(self, slot)).filter_map(|node| Some((node, node.str()?)))
    }

    /// The keys and strings that may hold a secret. Searching the whole text once is quicker than searching each.
    pub fn suspect_strings(&self) -> impl Iterator<Item = (Node<'_>, &str)> {
        let (suspects, with_escapes) = (Suspects::in_text(&self.text), secrets::may_hold_secret(&self.tree.unescaped));
        let most = if suspects.is_empty() && !with_escapes { 0 } else { usize::MAX };
        let is_suspect = move |slot: &Slot| {
            if self.tree.inside(slot).is_empty() { suspects.includes(self.tree.span(slot)) } else { with_escapes }
        };
        self.strings_where(is_suspect).take(most)
    }

    pub(super) fn locate(&self, at: usize) -> (usize, usize) {
        self.lines.get_or_init(|| Lines::new(self.text.as_bytes())).locate(self.text.as_bytes(), at)
    }
}
