//! How a format reads its control files: the manifest, an index, a signature, and whatever else describes the
//! entries. Each is hashed, scanned for secrets and recorded as it is read, so a format cannot leave that out.

use std::collections::HashMap;
use std::sync::Arc;

use super::paths::Role;
use super::{ExpectedFile, FileResult, Input, JsonRules, Reader, ScanMode};
use crate::json::Document;
use crate::model::{FileDigest, Finding};
use crate::source::{ReadError, Root, SafePath, WalkEntry};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};
use crate::util::limits::{self, Limit};

pub struct Loader<'a> {
    root: &'a Root,
    reader: &'a Reader,
    mode: ScanMode,
    algorithms: Vec<Algorithm>,
    findings: Vec<Finding>,
    control_files: Vec<FileDigest>,
    /// The size and the digests of each file of the root that has been read.
    already_read: HashMap<SafePath, (u64, Digests)>,
    has_read_entry: bool,
    listing: Option<Arc<Vec<WalkEntry>>>,
}

impl<'a> Loader<'a> {
    pub fn new(root: &'a Root, reader: &'a Reader, mode: ScanMode) -> Self {
        Self {
            root,
            reader,
            mode,
            algorithms: vec![Algorithm::Sha256],
            findings: Vec::new(),
            control_files: Vec::new(),
            already_read: HashMap::new(),
            has_read_entry: false,
            listing: None,
        }
    }

    /// The manifest's folder, to look names up in.
    pub fn root(&self) -> &'a Root {
        self.root
    }

    /// Everything beneath the root. It is listed once in a pass.
    pub fn walk(&mut self) -> Result<Arc<Vec<WalkEntry>>, ReadError> {
        let listing = match self.listing.take() {
            Some(listing) => listing,
            None => Arc::new(self.root.walk()?),
        };
        Ok(self.listing.insert(listing).clone())
    }

    /// Gives what `walk` has listed, if it was called, and keeps it no longer.
    pub fn take_listing(&mut self) -> Option<Arc<Vec<WalkEntry>>> {
        self.listing.take()
    }

    pub fn has_read_only_control_files(&self) -> bool {
        !self.has_read_entry
    }

    /// From now on, hashes with this algorithm too, because the format expects to list its control files with it.
    pub fn also_hash_with(&mut self, algorithm: Algorithm) {
        self.algorithms.push(algorithm);
    }

    pub fn report(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub fn report_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// Gives the value, or reports the finding.
    pub fn ok<T>(&mut self, result: Result<T, Box<Finding>>) -> Option<T> {
        result.map_err(|finding| self.report(*finding)).ok()
    }

    pub fn bytes(&mut self, path: &SafePath, role: &Role) -> Result<Vec<u8>, Box<Finding>> {
        self.read_control(path, role, |input| input.bytes())
    }

    /// Like `bytes`, for a signature. Its comments often name the signer's folder or machine, which is no finding.
    pub fn signature(&mut self, path: &SafePath, role: &Role) -> Result<Vec<u8>, Box<Finding>> {
        self.signature_within(path, role, limits::PARSED_BYTES)
    }

    pub fn signature_within(&mut self, path: &SafePath, role: &Role, limit: Limit) -> Result<Vec<u8>, Box<Finding>> {
        let read = |input: &mut Input<'_>| {
            limit.check(input.size())?;
            input.bytes()
        };
        self.without_warnings(|loader| loader.read_control(path, role, read))
    }

    fn without_warnings<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.findings.len();
        let value = read(self);
        let found = self.findings.split_off(known);
        self.report_all(found.into_iter().filter(Finding::is_error));
        value
    }

    /// The outer error means that the file cannot be read, and the inner one that it is not JSON.
    pub fn try_json(
        &mut self,
        path: &SafePath,
        role: &Role,
        rules: JsonRules,
    ) -> Result<Result<Document, Box<Finding>>, Box<Finding>> {
        let parsed = self.read_control(path, role, |input| input.json(rules))?;
        // None of the rules about the file can be checked then, so no waiver may lift this.
        Ok(parsed.map_err(|finding| finding.unwaivable().into()))
    }

    /// Reports why, if the file cannot be read or is not JSON.
    pub fn json(&mut self, path: &SafePath, role: &Role, rules: JsonRules) -> Option<Document> {
        let document = self.try_json(path, role, rules).flatten();
        self.ok(document)
    }

    /// Reads a file that is an entry rather than a control file, and that may lie in another folder than the root.
    pub fn entry_json(
        &mut self,
        root: &Root,
        path: &SafePath,
        rules: JsonRules,
    ) -> Result<(Result<Document, Box<Finding>>, FileDigest), ReadError> {
        self.has_read_entry = true;
        let read = |loader: &mut Self| loader.read(root, path, |input| input.json(rules));
        // A file outside the target is not passed on with it, so a home path there is no finding.
        if root.is(self.root) { read(self) } else { self.without_warnings(read) }
    }

    fn read_control<T: Send + Sync>(
        &mut self,
        path: &SafePath,
        role: &Role,
        parse: impl Fn(&mut Input<'_>) -> Result<T, ReadError> + Sync,
    ) -> Result<T, Box<Finding>> {
        let (value, digest) = self.read(self.root, path, parse).map_err(|error| role.refuse(path.as_str(), &error))?;
        self.control_files.push(digest);
        Ok(value)
    }

    fn read<T: Send + Sync>(
        &mut self,
        root: &Root,
        path: &SafePath,
        parse: impl Fn(&mut Input<'_>) -> Result<T, ReadError> + Sync,
    ) -> Result<(T, FileDigest), ReadError> {
        let hasher = || Hasher::new(self.algorithms.iter().copied());
        let (value, bytes, (digests, scan)) = self.reader.one(root, path, hasher, |content| {
            let size = content.size();
            let mut input = Input::new(content, self.mode);
            Ok((parse(&mut input)?, size, input.finish()?))
        })?;
        self.report_all(scan.findings);
        let sha256 = digests.first().cloned().ok_or_else(|| ReadError::Unreadable("it was not hashed".into()))?;
        if root.is(self.root) {
            self.already_read.insert(path.clone(), (bytes, digests));
        }
        Ok((value, FileDigest { path: path.to_string(), sha256, bytes }))
    }

    /// The SHA-256 of a file that has been read.
    pub fn sha256_of(&self, path: &SafePath) -> Option<&Digest> {
        self.already_read.get(path)?.1.first()
    }

    /// The result for a listed file that has already been read in all the ways that its listing needs.
    pub fn result_for(&self, file: &ExpectedFile<'_>) -> Option<FileResult> {
        let (size, digests) = self.already_read.get(&file.path)?;
        let is_known = |listed: &Digest| digests.iter().any(|digest| digest.algorithm() == listed.algorithm());
        file.digests.iter().all(is_known).then(|| FileResult::compared(file, *size, digests.clone()))
    }

    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    /// The control files in the order in which they were read, which the replay hash depends on.
    pub fn control_files(&self) -> &[FileDigest] {
        &self.control_files
    }
}
