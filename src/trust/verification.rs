//! The check of one signature while the signed bytes go by. A file is read once for all its signatures, and never
//! kept in memory.

use super::{SignatureError, Signer};
use crate::util::digest::{Algorithm, Digest};

/// What is known of the signed bytes once they have gone by.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub digests: &'a [Digest],
    /// False if the caller gave only a digest.
    pub has_bytes: bool,
}

impl Message<'_> {
    pub(super) fn digest(&self, algorithm: Algorithm) -> Result<&[u8], SignatureError> {
        match self.digests.iter().find(|digest| digest.algorithm() == algorithm) {
            Some(digest) => Ok(digest.as_bytes()),
            None => Err(SignatureError::Unsupported(format!("it signs a {} digest. Name the file", algorithm.name()))),
        }
    }

    pub(super) fn require_bytes(&self) -> Result<(), SignatureError> {
        if self.has_bytes {
            return Ok(());
        }
        Err(SignatureError::Unsupported("it signs the file itself, and no digest of it. Name the file".into()))
    }
}

pub(super) type Verdict = Result<Signer, SignatureError>;

pub(super) struct Verification<'a> {
    /// The digests that it needs in the end.
    pub algorithms: Vec<Algorithm>,
    /// Whether it hashes the bytes itself.
    pub is_streamed: bool,
    steps: Box<dyn Steps + 'a>,
}

trait Steps {
    fn update(&mut self, chunk: &[u8]);
    fn finish(self: Box<Self>, message: Message<'_>) -> Verdict;
}

impl<S, U: Fn(&mut S, &[u8]), F: FnOnce(S, Message<'_>) -> Verdict> Steps for (S, U, F) {
    fn update(&mut self, chunk: &[u8]) {
        let (state, update, _) = self;
        update(state, chunk);
    }

    fn finish(self: Box<Self>, message: Message<'_>) -> Verdict {
        let (state, _, finish) = *self;
        finish(state, message)
    }
}

impl<'a> Verification<'a> {
    /// `update` is given `state` with each chunk, and `finish` is given it at the end.
    pub fn streamed<S: 'a>(
        state: S,
        update: impl Fn(&mut S, &[u8]) + 'a,
        finish: impl FnOnce(S, Message<'_>) -> Verdict + 'a,
    ) -> Self {
        Self { algorithms: Vec::new(), is_streamed: true, steps: Box::new((state, update, finish)) }
    }

    pub fn by_digests(algorithms: Vec<Algorithm>, finish: impl FnOnce(Message<'_>) -> Verdict + 'a) -> Self {
        Self { algorithms, is_streamed: false, ..Self::streamed((), |(), _| {}, |(), message| finish(message)) }
    }

    pub fn failed(error: SignatureError) -> Self {
        Self::by_digests(Vec::new(), |_| Err(error))
    }

    /// Lets `then` have the last word.
    pub fn then(mut self, then: impl FnOnce(Verdict, Message<'_>) -> Verdict + 'a) -> Self {
        let (algorithms, is_streamed) = (std::mem::take(&mut self.algorithms), self.is_streamed);
        let finish = |inner: Self, message: Message<'_>| then(inner.finish(message), message);
        Self { algorithms, is_streamed, ..Self::streamed(self, Self::update, finish) }
    }

    pub fn update(&mut self, chunk: &[u8]) {
        self.steps.update(chunk);
    }

    pub fn finish(self, message: Message<'_>) -> Verdict {
        self.steps.finish(message)
    }

    /// For bytes that are in memory.
    pub fn run(mut self, bytes: &[u8]) -> Verdict {
        self.update(bytes);
        let digests = Digest::all_of(bytes, self.algorithms.iter().copied());
        self.finish(Message { digests: &digests, has_bytes: true })
    }
}
