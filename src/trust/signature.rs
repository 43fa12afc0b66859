//! The signatures in one file, whatever their scheme.

use std::sync::{Arc, OnceLock};

use super::accept::Candidate;
use super::schemes::{self, Detached, Envelope};
use super::statement::Statement;
use super::verification::{Verdict, Verification};
use super::{Context, Message, Role, SignatureError, Signer, TrustPolicy};
use crate::model::SignerInfo;
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;

/// What a scheme has read from a file.
#[derive(Default)]
pub(super) struct Parsed {
    pub signatures: Vec<Signature>,
    /// What the signatures sign, if the file holds that too.
    pub message: Option<Vec<u8>>,
    /// Whether signing has changed the line ends of that message, as clear-signing does.
    pub is_message_text: bool,
    /// Whether the file has text that belongs to no signature.
    pub has_other_content: bool,
    /// A certificate and a bare signature are the two halves of an older form of Sigstore.
    pub is_certificate: bool,
    pub is_bare: bool,
}

pub(super) struct Signature {
    /// Who it says made it, and which flags would trust them.
    pub claim: Option<String>,
    pub form: Form,
}

pub(super) enum Form {
    Detached(Box<dyn Detached>),
    /// A signed statement about files. One may be about thousands, so its signer is found only once.
    Attestation {
        statement: Arc<Statement>,
        envelope: Box<dyn Envelope>,
        signer: Box<OnceLock<Verdict>>,
    },
    Unusable(SignatureError),
}

impl Parsed {
    pub fn of(signatures: Vec<Signature>) -> Self {
        Self { signatures, ..Self::default() }
    }
}

impl Signature {
    pub fn detached(claim: String, signature: impl Detached + 'static) -> Self {
        Self { claim: Some(claim), form: Form::Detached(Box::new(signature)) }
    }

    pub fn attestation(claim: Option<String>, statement: Arc<Statement>, envelope: impl Envelope + 'static) -> Self {
        Self { claim, form: Form::Attestation { statement, envelope: Box::new(envelope), signer: Box::default() } }
    }

    pub fn unusable(error: SignatureError) -> Self {
        Self { claim: None, form: Form::Unusable(error) }
    }
}

/// It holds at least one signature, though that may be one that only gives an error.
pub struct SignatureFile<'p> {
    parsed: Parsed,
    /// Absent if the file could not be read.
    sha256: Option<Digest>,
    policy: &'p TrustPolicy,
}

impl<'p> SignatureFile<'p> {
    pub fn parse(bytes: &[u8], policy: &'p TrustPolicy) -> Self {
        let parsed = schemes::parse(bytes).unwrap_or_else(|error| Parsed::of(vec![Signature::unusable(error)]));
        Self { parsed, sha256: Some(Digest::sha256(bytes)), policy }
    }

    pub fn unusable(error: SignatureError, policy: &'p TrustPolicy) -> Self {
        Self { parsed: Parsed::of(vec![Signature::unusable(error)]), sha256: None, policy }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.sha256.is_some() && self.sha256 == other.sha256
    }

    /// The error, if the file gave nothing else.
    pub fn only_error(&self) -> Option<&SignatureError> {
        match self.parsed.signatures.as_slice() {
            [Signature { form: Form::Unusable(error), .. }] => Some(error),
            _ => None,
        }
    }

    /// Whether nothing in it even looks like a signature.
    pub fn is_junk(&self) -> bool {
        let is_junk = |signature: &Signature| matches!(signature.form, Form::Unusable(SignatureError::Damaged(_)));
        self.parsed.signatures.iter().all(is_junk)
    }

    pub fn has_statement(&self) -> bool {
        self.statements().next().is_some()
    }

    /// Whether a statement in the file has a subject of this name, whatever its digest.
    pub fn names_file(&self, name: &str) -> bool {
        self.statements().flat_map(Statement::subject_names).any(|subject| subject.rsplit('/').next() == Some(name))
    }

    /// The names of the subjects of all its statements, whoever made those.
    pub fn all_subject_names(&self) -> impl Iterator<Item = &str> {
        self.statements().flat_map(Statement::subject_names)
    }

    /// Whether one of its statements has subjects of such a name, and none of those has these digests.
    pub fn gives_another_digest(&self, is_its_name: impl Fn(&str) -> bool, digests: &[Digest]) -> bool {
        self.statements().any(|statement| {
            let agrees = || statement.names_of(digests).into_iter().flatten().any(|name| is_its_name(&name));
            statement.subject_names().any(&is_its_name) && !agrees()
        })
    }

    fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.parsed.signatures.iter().filter_map(|signature| match &signature.form {
            Form::Attestation { statement, .. } => Some(&**statement),
            _ => None,
        })
    }

    /// The digests that its statements are about, whoever made them.
    pub fn subject_digests(&self) -> impl Iterator<Item = &Digest> {
        self.statements().flat_map(Statement::digests)
    }

    pub fn count(&self) -> usize {
        self.parsed.signatures.len()
    }

    pub fn is_certificate(&self) -> bool {
        self.parsed.is_certificate
    }

    pub fn is_bare(&self) -> bool {
        self.parsed.is_bare
    }

    pub fn has_message(&self) -> bool {
        self.parsed.message.is_some()
    }

    /// Checks that the file holds signatures, whoever made them, and nothing else.
    pub fn check_shape(&self) -> Result<(), SignatureError> {
        // What does not even say who made it could be any content under a signature's first line.
        if let Some(signature) = self.parsed.signatures.iter().find(|signature| signature.claim.is_none()) {
            return Err(match &signature.form {
                Form::Unusable(error) => error.clone(),
                _ => SignatureError::Damaged("it is a statement that nobody has signed".into()),
            });
        }
        if self.parsed.has_other_content || self.has_message() {
            return Err(SignatureError::Damaged("the file holds more than a signature".into()));
        }
        Ok(())
    }

    /// One for each signature, in the order of the verdicts.
    pub fn claims(&self) -> impl Iterator<Item = Option<&str>> {
        self.parsed.signatures.iter().map(|signature| signature.claim.as_deref())
    }

    /// Whether a statement in the file has a subject with these digests, and does not say that it failed. It says
    /// nothing of who made the statement.
    pub fn has_subject(&self, digests: &[Digest]) -> bool {
        !self.subject_names(digests).is_empty()
    }

    /// The names of such subjects.
    pub fn subject_names(&self, digests: &[Digest]) -> Vec<String> {
        let passing = self.statements().filter(|statement| !statement.says_failed);
        passing.filter_map(|statement| statement.names_of(digests)).flatten().collect()
    }

    /// The wanted statements that someone has signed whom `policy` trusts, in any role and whatever they say.
    pub fn attested(
        &self,
        is_wanted: impl Fn(&Statement) -> bool,
        context: &Context,
        policy: &TrustPolicy,
    ) -> Vec<(Arc<Statement>, SignerInfo)> {
        let attested = |signature: &Signature| {
            let Form::Attestation { statement, envelope, signer } = &signature.form else { return None };
            let signer =
                is_wanted(statement).then(|| signer.get_or_init(|| envelope.signer(self.policy)).clone())?.ok()?;
            let signer = &Signer { predicate_type: Some(statement.predicate_type.clone()), ..signer };
            let as_role = |role| Candidate { signer, context, role, policy }.attester();
            Some((statement.clone(), as_role(Role::Release).or_else(|| as_role(Role::Build))?))
        };
        self.parsed.signatures.iter().filter_map(attested).collect()
    }

    /// Begins to check the signatures against bytes that are yet to come.
    pub fn start(&self) -> Pending<'_> {
        Pending(self.parsed.signatures.iter().map(|signature| self.start_one(signature)).collect())
    }

    fn start_one<'a>(&'a self, signature: &'a Signature) -> Verification<'a> {
        match (&signature.form, &self.parsed.message) {
            (Form::Detached(detached), None) => detached.start(self.policy),
            (Form::Detached(detached), Some(inside)) => Verification::by_digests(vec![Algorithm::Sha256], |message| {
                let sha256 = message.digest(Algorithm::Sha256)?;
                let is_same = Digest::sha256(inside).as_bytes() == sha256;
                if !(is_same || (self.parsed.is_message_text && is_same_text(inside, sha256))) {
                    return Err(SignatureError::AboutAnotherFile);
                }
                detached.start(self.policy).run(inside)
            }),
            (Form::Attestation { statement, envelope, signer }, _) => {
                Verification::by_digests(statement.algorithms(), |message| {
                    let subject_names = statement.names_of(message.digests).ok_or(SignatureError::NoSuchSubject)?;
                    let signer = signer.get_or_init(|| envelope.signer(self.policy)).clone()?;
                    let predicate_type = Some(statement.predicate_type.clone());
                    Ok(Signer { predicate_type, says_failed: statement.says_failed, subject_names, ..signer })
                })
            }
            (Form::Unusable(error), _) => Verification::failed(error.clone()),
        }
    }

    /// Checks the signatures against the message that the file itself holds.
    pub fn verify_own_message(&self) -> Vec<Verdict> {
        let verify = |signature: &Signature| match (&signature.form, &self.parsed.message) {
            (Form::Detached(detached), Some(inside)) => detached.start(self.policy).run(inside),
            (Form::Unusable(error), _) => Err(error.clone()),
            _ => Err(SignatureError::AboutAnotherFile),
        };
        if let Err(limit) = limits::STREAMED_SIGNATURES.check(self.count()) {
            return vec![Err(limit.into())];
        }
        self.parsed.signatures.iter().map(verify).collect()
    }
}

/// Clear-signing changes the line ends of a text, and drops the last one.
fn is_same_text(inside: &[u8], sha256: &[u8]) -> bool {
    let lines: Vec<_> =
        inside.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect();
    let unix = lines.join(&b'\n');
    let is_it = |text: &[u8], end: &[u8]| Digest::sha256(&[text, end].concat()).as_bytes() == sha256;
    is_it(inside, b"\r\n") || is_it(&unix, b"") || is_it(&unix, b"\n")
}

/// The signatures of one file, while the signed bytes go by.
pub struct Pending<'a>(Vec<Verification<'a>>);

impl Pending<'_> {
    /// The digests that `finish` needs.
    pub fn algorithms(&self) -> impl Iterator<Item = Algorithm> {
        self.0.iter().flat_map(|verification| &verification.algorithms).copied()
    }

    /// How many of the signatures hash the bytes themselves.
    pub fn streams(&self) -> usize {
        self.0.iter().filter(|verification| verification.is_streamed).count()
    }

    pub fn update(&mut self, chunk: &[u8]) {
        for verification in &mut self.0 {
            verification.update(chunk);
        }
    }

    /// One verdict for each signature.
    pub fn finish(self, message: Message<'_>) -> Vec<Verdict> {
        self.0.into_iter().map(|verification| verification.finish(message)).collect()
    }
}
