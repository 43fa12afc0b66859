//! Reads whose a certificate is.

use sigstore_verify::crypto::{CertificateInfo, parse_certificate_info};
use sigstore_verify::types::DerCertificate;

use super::certificate_pem;
use crate::model::quote;
use crate::trust::Statement;
use crate::trust::identity::Certificate;
use crate::trust::schemes::armour;

pub fn read_certificate(block: &armour::Block<'_>) -> Option<CertificateInfo> {
    parse_certificate_info(&DerCertificate::new(block.bytes.clone()?)).ok()
}

/// Who a certificate says its holder is. Nothing has verified it.
pub fn claim_of_pem(text: &str) -> Option<String> {
    let pem = certificate_pem(text)?;
    Some(claim(&describe(&read_certificate(armour::blocks(&pem).0.first()?)?, None)?))
}

pub fn claim(certificate: &Certificate) -> String {
    format!("{} ({})", quote(&certificate.identity), certificate.flags())
}

/// `statement` is what was signed with the certificate, if that is an attestation.
pub fn describe(info: &CertificateInfo, statement: Option<&Statement>) -> Option<Certificate> {
    let identity = info.identity.as_ref()?.as_str();
    let Some(issuer) = &info.issuer else { return Certificate::of_release(identity, statement?) };
    let (claims, older) = (&info.ci_claims, &info.ci_claims.deprecated_github);
    // Certificates from before 2023 have only the older fields.
    let older_repository = older.workflow_repository.as_ref().map(|name| format!("https://github.com/{name}"));
    Some(Certificate {
        identity: identity.to_owned(),
        issuer: Some(issuer.clone()),
        repository: claims.source_repository_uri.clone().or(older_repository),
        git_ref: claims.source_repository_ref.clone().or_else(|| older.workflow_ref.clone()),
        commit: claims.source_repository_digest.clone().or_else(|| older.workflow_sha.clone()),
    })
}
