//! Every code: its name, its grade, what it means, and what to do. The names are a contract.

use super::{Grade, Row};

macro_rules! codes {
    ($($area:ident $title:literal { $($code:ident $name:literal $grade:ident $meaning:literal $fix:literal)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $($($code,)*)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Area { $($area,)* }

        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$code,)*)*];

            pub(super) fn row(self) -> &'static Row {
                match self {
                    $($(Self::$code => &Row {
                        name: $name, area: Area::$area, grade: Grade::$grade, meaning: $meaning, fix: $fix,
                    },)*)*
                }
            }
        }

        impl Area {
            pub fn title(self) -> &'static str {
                match self { $(Self::$area => $title,)* }
            }
        }
    };
}

codes! {
    Target "Targets and limits" {
        BundleNotFound "bundle-not-found" Fatal
            "The target does not exist, or its folder holds no manifest."
            "Name the manifest, or the folder that holds it. `--recursive` searches the folders beneath. For a download, use `evidence verify-artifact FILE`."
        BundleSymlinkEscape "bundle-symlink-escape" Fatal
            "The manifest is a symbolic link."
            "Name the file that the link points to."
        BundleNotFile "bundle-not-file" Fatal
            "The manifest is a folder, a pipe or a device."
            "Save the manifest as a regular file beside its entries."
        BundleUnreadable "bundle-unreadable" Fatal
            "The manifest or its folder cannot be read."
            "Check its permissions and the disk."
        FormatUnknown "format-unknown" Fatal
            "The target is of no format that the verifier knows."
            "Name a manifest, a folder that holds one, or an archive of such a folder. For a download, use `evidence verify-artifact FILE`."
        TargetAmbiguous "target-ambiguous" Fatal
            "The folder holds several manifests of equal rank."
            "Name the one to verify. For a download, `evidence verify-artifact FILE` uses all the lists."
        LimitExceeded "limit-exceeded" Fatal
            "The input is past a stated limit."
            "Make it smaller or flatter, or split it into several parts."
        OptionNotApplicable "option-not-applicable" Fatal
            "A flag or the policy asks for a check that cannot be made on this target."
            "Leave the flag out for this target."
        EvidenceNotVerified "evidence-not-verified" UncheckedWarning
            "`--recursive` met something that may be evidence, and could not verify it. A signature whose manifest is gone, and an archive in an archive or a git tree, are errors."
            "Restore its manifest, name it as a target of its own, or pin it in a manifest or a checksum list."
        RepositoryUnreadable "repository-unreadable" Fatal
            "The git repository cannot be opened, has no such revision, or has a corrupt or missing object."
            "Check `--repo` and the revision. `git fetch` brings what is missing, and `git fsck` finds damage."
    }
    Manifest "The manifest" {
        BundleJsonInvalid "bundle-json-invalid" Fatal
            "The manifest is not JSON, is not UTF-8, or repeats a key."
            "Correct the JSON at the place shown."
        BundleSchemaInvalid "bundle-schema-invalid" Fatal
            "The manifest does not have the shape of its version."
            "Correct the value. `evidence schema manifest` prints the schema for your editor."
        ChangedStateDetected "changed-state-detected" Error
            "The manifest or an entry says that producing it changed something."
            "Produce the evidence again with a run that changes nothing."
        CurrentVersionMismatch "current-version-mismatch" Error
            "The evidence is not for the version that `--expect-version` names."
            "Verify the bundle of the release that you mean."
        ProjectMismatch "project-mismatch" Error
            "The evidence is for another project than `--expect-project` names, or names none."
            "Check that you have the right bundle."
        SourceTagMismatch "source-tag-mismatch" Error
            "The evidence has another tag than `--expect-tag` names, or its tag points at another commit in `--repo`."
            "Check that you have the right bundle, and that the tag has not been moved."
        SourceCommitMismatch "source-commit-mismatch" Error
            "The evidence, or an attestation in it, is not for the expected commit."
            "Verify the evidence that was built from that commit."
        PreviousVersionMismatch "previous-version-mismatch" Error
            "`previousVersion` is not below `currentVersion`."
            "Set `core.previousVersion` to the release before this one."
        ReplayNondeterministic "replay-nondeterministic" Fatal
            "A second pass, from fresh reads, gave another result."
            "Let whatever writes to the bundle finish, then verify again."
        CommitNotFound "commit-not-found" Warning
            "The repository of `--repo` has no such commit, or several."
            "Fetch the whole history, or check that this is the right repository."
    }
    Retention "Retention" {
        RetentionMinimumDaysInvalid "retention-minimum-days-invalid" Error
            "`minimumDays` is not a whole number."
            "Write the days as a number, without quotes."
        RetentionWindowTooShort "retention-window-too-short" Error
            "`minimumDays` is under 30 for test data, or under 90 for a release."
            "Raise `retention.minimumDays`."
        RetentionWindowTooLong "retention-window-too-long" Error
            "`minimumDays`, or the time up to `retainUntil`, is over 3650 days."
            "Keep the evidence for ten years at most, then review it."
        RetentionDateInvalid "retention-date-invalid" Error
            "`generatedAt` or `retainUntil` cannot be read."
            "Write it as in 2027-01-31T09:30:00Z."
        RetentionExpired "retention-expired" Error
            "`retainUntil` is not after `generatedAt`."
            "Move `retention.retainUntil` later."
        RetentionRetainUntilTooSoon "retention-retain-until-too-soon" Error
            "`retainUntil` is less than `minimumDays` after `generatedAt`."
            "Move `retention.retainUntil` later."
        RetentionRedactionWeakened "retention-redaction-weakened" Error
            "The redaction rule would allow secrets."
            "Set `retention.redaction` to `secret-values-prohibited`."
        RetentionAdvisoryModeInvalid "retention-advisory-mode-invalid" Error
            "The expiry advisory has another mode."
            "Set `mode` to `retention-expiry-review`."
        RetentionAdvisoryActionInvalid "retention-advisory-action-invalid" Error
            "The expiry advisory asks for more than a review."
            "Set `action` to `manual-review-only`."
        RetentionAdvisoryNotAdvisory "retention-advisory-not-advisory" Error
            "The expiry advisory claims to be binding."
            "Set `advisoryOnly` to true."
        RetentionAdvisoryDeleteEnabled "retention-advisory-delete-enabled" Error
            "The expiry advisory would delete evidence."
            "Set `deleteAutomatically` to false."
        RetentionAdvisoryThresholdInvalid "retention-advisory-threshold-invalid" Error
            "`reviewThresholdDays` is not a whole number."
            "Write the days as a number, without quotes."
        RetentionAdvisoryThresholdTooSmall "retention-advisory-threshold-too-small" Error
            "`reviewThresholdDays` is under 1."
            "Choose from 1 to 365 days."
        RetentionAdvisoryThresholdTooLarge "retention-advisory-threshold-too-large" Error
            "`reviewThresholdDays` is over 365."
            "Choose from 1 to 365 days."
        RetentionReviewDue "retention-review-due" Warning
            "As of `--now`, the retention has ended or soon will."
            "Decide whether to keep the evidence. Nothing is deleted."
    }
    Provenance "Provenance and the signature plan" {
        ProvenanceTagMismatch "provenance-tag-mismatch" Error
            "`sourceTag` does not name `currentVersion`."
            "Correct `provenance.sourceTag`, or the version."
        ProvenanceSecretLikeContent "provenance-secret-like-content" Error
            "The provenance section holds a secret."
            "Remove it, and revoke it if it is a credential."
        ProvenanceSignatureModeInvalid "provenance-signature-mode-invalid" Error
            "The signature has another mode."
            "Set `mode` to `detached-signature-design`."
        ProvenanceCanonicalizationInvalid "provenance-canonicalization-invalid" Error
            "The signature names another canonical form."
            "Set `canonicalization` to `canonical-json-v1`."
        ProvenanceDigestInvalid "provenance-digest-invalid" Error
            "The signature names another digest."
            "Set `digestAlgorithm` to `sha256`."
        ProvenanceUnsignedNonfixture "provenance-unsigned-nonfixture" Error
            "Evidence that is not a synthetic test fixture is declared unsigned."
            "Sign the bundle, and set the signature's status to `detached-signature-present`."
        ProvenanceDetachedSignatureMissing "provenance-detached-signature-missing" Error
            "A signature is declared, but its path, its digest or its file is not there. A missing file only warns under `--allow-unsigned`."
            "Declare `signaturePath` and `signatureSha256`, and put the file there."
        ProvenanceUnexpectedSignatureArtifact "provenance-unexpected-signature-artifact" Error
            "A signature's path or digest is declared, but its status says there is none."
            "Remove them, or set the status to `detached-signature-present`."
        ProvenanceSignatureVerificationDeferred "provenance-signature-verification-deferred" Error
            "The manifest puts off its signature."
            "Sign the bundle before it is released."
        ProvenanceVerificationPlanModeInvalid "provenance-verification-plan-mode-invalid" Error
            "The verification plan has another mode."
            "Set `mode` to `detached-signature-verification-plan`."
        ProvenanceVerificationPlanRunsSignatureCheck "provenance-verification-plan-runs-signature-check" Error
            "The manifest asks for its own signature to be trusted."
            "Set `validatesSignatureNow` to false. The caller decides whom to trust."
        ProvenanceVerificationPlanNotFailClosed "provenance-verification-plan-not-fail-closed" Error
            "The plan would pass without a valid signature."
            "Set `failClosedWithoutValidSignature` to true."
        ProvenanceVerificationPlanMissing "provenance-verification-plan-missing" Error
            "The plan lacks an artifact that it must name."
            "Add it to `requiredArtifacts`."
        ProvenanceVerificationPlanStatusInvalid "provenance-verification-plan-status-invalid" Error
            "The plan's status does not pair with the signature's."
            "Set the plan's status to the one shown."
        SignatureHashMismatch "signature-hash-mismatch" Fatal
            "The signature file is not the one that the manifest pins."
            "Restore the file, or update `signatureSha256`."
        SignaturePathTraversal "signature-path-traversal" Fatal
            "The signature's path leaves the bundle."
            "Use a path inside the manifest's folder, relative to it."
        SignatureSecretPath "signature-secret-path" Fatal
            "The signature's path has a `.env` part."
            "Keep `.env` files out of evidence, or rename the file if it holds no secret."
        SignatureSymlinkEscape "signature-symlink-escape" Fatal
            "The signature is, or lies behind, a symbolic link."
            "Put the real file in place of the link."
        SignatureNotFile "signature-not-file" Fatal
            "The signature is not a regular file that ends in `.sig` or `.jsonl`."
            "Point `signaturePath` at such a file."
        SignatureUnreadable "signature-unreadable" Fatal
            "The signature file cannot be read."
            "Check its permissions and the disk."
    }
    Signature "Signatures" {
        SignatureNotChecked "signature-not-checked" UncheckedWarning
            "There is a signature, but no key was given to check it."
            "Give the signer's public key with `--trust FILE`."
        SignatureInvalid "signature-invalid" Fatal
            "The signature is empty, is malformed, or does not match the signed bytes."
            "If the change was meant, sign again. Otherwise do not use this evidence."
        SignatureUntrustedKey "signature-untrusted-key" Unchecked
            "The signature was made by a key or an identity that is not trusted for it."
            "Get the signer's key or identity from a source that you trust, and give it with `--trust`, `--github` or `--certificate-identity`."
        SignatureKeyExpired "signature-key-expired" Error
            "The key that signed is not valid as of `--now`, or was not when it signed. An OpenPGP key that has expired only since then warns."
            "Have it signed with a current key. To judge an old release as of its day, give `--now`."
        SignatureRequired "signature-required" Unchecked
            "Someone is trusted, but there is no signature. For a download, also that nobody is trusted."
            "Sign the evidence."
        SignatureThresholdNotMet "signature-threshold-not-met" Unchecked
            "Fewer trusted people have signed than `--threshold` or the policy's `signers` asks for."
            "Get more signatures. The keys of one person count once, and so do all the keys under one `name` or principal."
        SignatureKeyRevoked "signature-key-revoked" Unchecked
            "The key or identity that signed is revoked. An OpenPGP key that was retired after it signed only warns."
            "Do not rely on this signature. Ask for one by a current key."
        SignatureUnsupported "signature-unsupported" Unchecked
            "The signature has a form that cannot be checked offline, or is not supported. It only warns beside enough others."
            "Get the signature in another form, or check it with the tool that the message names."
        SignerSourceDiffers "signer-source-differs" Unchecked
            "A workflow that is trusted by its identity signed for another repository. Anyone can call a reusable workflow. It only warns beside enough other signers."
            "Name the source too: `--github OWNER/REPO --signer-workflow WORKFLOW`."
        TrustKeySkipped "trust-key-skipped" Warning
            "A file or a folder of trusted keys has some that cannot be read. They trust nothing."
            "Get them again, or remove them from your copy."
        AttestationUnverified "attestation-unverified" Unchecked
            "The policy has a `build` signer, and no SLSA provenance by that signer covers what is shipped."
            "Add the build's attestation to the evidence, and check that the policy names the right builder."
        AttestationNotPassing "attestation-not-passing" Unchecked
            "A trusted signer's verification summary or test result about the file does not say that it passed."
            "Do not use the file. If that verdict is out of date, ask its signer for the current one, and use that in its place."
        ArtifactNotCovered "artifact-not-covered" Unchecked
            "No signature, attestation or list has a strong digest of the download."
            "Download its signature or its signed list into the same folder, or name them with `--signature` and `--checksums`. If you renamed the file, give `--name`."
        ArtifactNameDiffers "artifact-name-differs" Error
            "A list or a minisign comment has the download only under another name, so it may be an older release. Another name in an attestation only warns."
            "If you renamed it, give the name under which it was published with `--name NAME`. If not, download it again, and do not use this copy."
    }
    Archive "Archive policy" {
        ArchiveRawEvidenceEnabled "archive-raw-evidence-enabled" Error
            "The archive report would hold evidence bodies."
            "Set `archive.includeRawEvidence` to false."
        ArchiveSecretValuesEnabled "archive-secret-values-enabled" Error
            "The archive report would hold secrets."
            "Set `archive.includeSecretValues` to false."
        ArchiveWritePolicyWeakened "archive-write-policy-weakened" Error
            "The archive could be written without approval."
            "Set `archive.writePolicy` to `no-write-without-approval`."
        ArchiveRetentionUnlinked "archive-retention-unlinked" Error
            "The archive report would not be kept with the evidence."
            "Set `archive.retentionLinked` to true."
        ArchiveMaxBytesInvalid "archive-max-bytes-invalid" Error
            "`maxReportBytes` is not a whole number."
            "Write the size as a number, without quotes."
        ArchiveMaxBytesTooSmall "archive-max-bytes-too-small" Error
            "`maxReportBytes` is under 512."
            "Choose from 512 to 250000."
        ArchiveMaxBytesTooLarge "archive-max-bytes-too-large" Error
            "`maxReportBytes` is over 250000."
            "Choose from 512 to 250000."
        MissingArchivePath "missing-archive-path" Fatal
            "`reportPath` is empty or not a string."
            "Give a path such as `archive/report.json`."
        ArchivePathTraversal "archive-path-traversal" Fatal
            "`reportPath` leaves the bundle."
            "Use a path inside the manifest's folder, relative to it."
        ArchiveSecretPath "archive-secret-path" Fatal
            "`reportPath` has a `.env` part."
            "Keep `.env` files out of evidence, or rename the file if it holds no secret."
        ArchiveSymlinkEscape "archive-symlink-escape" Fatal
            "`reportPath` is, or lies behind, a symbolic link."
            "Remove the link."
        ArchiveNotFile "archive-not-file" Fatal
            "`reportPath` does not end in `.json`, or something other than a file is there."
            "Give a path such as `archive/report.json`."
    }
    Index "The archive index" {
        ArchiveIndexRawEvidenceEnabled "archive-index-raw-evidence-enabled" Error
            "The index would hold evidence bodies."
            "Set `archive.index.includeRawEvidence` to false."
        ArchiveIndexSecretValuesEnabled "archive-index-secret-values-enabled" Error
            "The index would hold secrets."
            "Set `archive.index.includeSecretValues` to false."
        ArchiveIndexWritePolicyWeakened "archive-index-write-policy-weakened" Error
            "The index could be written without approval."
            "Set `archive.index.writePolicy` to `no-write-without-approval`."
        ArchiveIndexRetentionUnlinked "archive-index-retention-unlinked" Error
            "The index would not be kept with the evidence."
            "Set `archive.index.retentionLinked` to true."
        ArchiveIndexFormatInvalid "archive-index-format-invalid" Error
            "The index is declared in another format."
            "Set `archive.index.format` to `sanitized-json-index`."
        MissingArchiveIndexPath "missing-archive-index-path" Fatal
            "The index's path is empty or not a string."
            "Give a path such as `archive/index.json`."
        ArchiveIndexPathTraversal "archive-index-path-traversal" Fatal
            "The index's path leaves the bundle."
            "Use a path inside the manifest's folder, relative to it."
        ArchiveIndexSecretPath "archive-index-secret-path" Fatal
            "The index's path has a `.env` part."
            "Keep `.env` files out of evidence, or rename the file if it holds no secret."
        ArchiveIndexNotFile "archive-index-not-file" Fatal
            "The index is not a regular file that ends in `.json`."
            "Point `archive.index.path` at such a file."
        ArchiveIndexMissing "archive-index-missing" Fatal
            "The index is not there."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexSymlinkEscape "archive-index-symlink-escape" Fatal
            "The index is, or lies behind, a symbolic link."
            "Put the real file in place of the link."
        ArchiveIndexUnreadable "archive-index-unreadable" Fatal
            "The index cannot be read."
            "Check its permissions and the disk."
        ArchiveIndexJsonInvalid "archive-index-json-invalid" Error
            "The index is not JSON, is not UTF-8, or repeats a key."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexSchema "archive-index-schema" Error
            "The index does not have the right shape."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexSecretLikeContent "archive-index-secret-like-content" Error
            "The index holds a secret."
            "Remove it, and revoke it if it is a credential."
        ArchiveIndexChangedStateDetected "archive-index-changed-state-detected" Error
            "The index says that producing it changed something."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexBundleMismatch "archive-index-bundle-mismatch" Error
            "The index has another `bundleId` than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexGeneratedAtMismatch "archive-index-generated-at-mismatch" Error
            "The index has another `generatedAt` than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexCurrentVersionMismatch "archive-index-current-version-mismatch" Error
            "The index has another `currentVersion` than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexPreviousVersionMismatch "archive-index-previous-version-mismatch" Error
            "The index has another `previousVersion` than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexRetentionMismatch "archive-index-retention-mismatch" Error
            "The index has another `retainUntil` than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexAdvisoryMismatch "archive-index-advisory-mismatch" Error
            "The index's advisory is not the one that the manifest's dates give."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexProvenanceMismatch "archive-index-provenance-mismatch" Error
            "The index has another tag, signature status or plan status than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexEntryMismatch "archive-index-entry-mismatch" Error
            "The index lists other entries than the manifest."
            "Write the index again from `evidence index TARGET`."
        ArchiveIndexEntryMetadataMismatch "archive-index-entry-metadata-mismatch" Error
            "The index has another kind, digest or expected status for an entry."
            "Write the index again from `evidence index TARGET`."
    }
    Entries "Entries and files" {
        MissingEntryPath "missing-entry-path" Fatal
            "An entry's path is empty or not a string."
            "Give the file's path from the manifest's folder."
        EntryPathTraversal "entry-path-traversal" Fatal
            "A listed path is absolute, begins like a Windows drive (`a:`), or has a `..` part."
            "Use a path inside the manifest's folder, relative to it."
        EntrySecretPath "entry-secret-path" Fatal
            "A listed path has a `.env` or `.env.*` part. Such a file is never opened."
            "Keep `.env` files out of evidence, or rename the file if it holds no secret."
        EntryNotFile "entry-not-file" Fatal
            "A listed path is a folder, a pipe or a device, or lacks the `.json` ending that its version needs."
            "List a regular file."
        EntryMissing "entry-missing" Fatal
            "A listed file is not there."
            "Restore the file, or correct its path."
        EntrySymlinkEscape "entry-symlink-escape" Fatal
            "A file is, or lies behind, a symbolic link; in a tar, also a hard link."
            "Put the real file in place of the link. For a tar, see `--dereference` and `--hard-dereference`."
        EntryUnreadable "entry-unreadable" Fatal
            "A file or folder cannot be read, or changed while it was read."
            "Check its permissions and the disk, and that nothing writes to it."
        DuplicateEntryId "duplicate-entry-id" Error
            "Two entries have one id."
            "Give each entry an id of its own."
        DuplicateEntryPath "duplicate-entry-path" Fatal
            "One file is listed twice. In a checksum list, two lines that agree only warn."
            "List each file once."
        UnsupportedEntryKind "unsupported-entry-kind" Unchecked
            "The bundle's version does not have this kind, or the policy does not define this `x-` kind."
            "Use a known kind, or define it under `[[kind]]` in the policy."
        HashMismatch "hash-mismatch" Fatal
            "A file's bytes do not have the listed digest."
            "Restore the file. If the change was meant, have its producer list it anew."
        SizeMismatch "size-mismatch" Fatal
            "A file does not have the listed size."
            "Restore the file. If the change was meant, have its producer list it anew."
        UnlistedFile "unlisted-file" Error
            "A file is there that nothing pins. It only warns in bundles up to version 1.2.0."
            "Remove the file, or have the producer list it."
        NameNormalization "name-normalization" Warning
            "A listed name differs from the one on disk only in its Unicode normal form."
            "Nothing is needed. Some file systems and archivers rewrite accents in names."
        EntryJsonInvalid "entry-json-invalid" Error
            "An entry is not JSON, is not UTF-8, or repeats a key."
            "Produce the file again."
        Schema "schema" Error
            "An entry does not have the shape of its kind."
            "Correct what produces the file. `evidence schema KIND` prints the shape."
        Completion "completion" Error
            "An entry's content contradicts its own status."
            "Finish the work, or give the entry the status that is true."
        SecretLikeContent "secret-like-content" Error
            "A file holds a credential, or a manifest or a pack holds a home path or a private host name."
            "Remove it where the file is produced, and revoke it. If it is only an example, give --policy a [[waiver]] with its `code`, `rule` and `path`, a `reason`, and the date on which it `expires`."
        StatusMismatch "status-mismatch" Error
            "A report is worse than the manifest records, or an entry states another status than its record."
            "Find out why the result differs. If a report is rightly worse, accept it with `--accept` and the name of the entry."
        EntryNotPassing "entry-not-passing" Error
            "An entry is failed or blocked."
            "Fix what failed, or accept it knowingly with `--accept` and the name of the entry."
        CommandExitNonzero "command-exit-nonzero" Warning
            "A command is recorded as a success, but its exit status is not 0."
            "Check that this exit status means success for that command."
        UpgradeEvidenceValidatorVersionMismatch "upgrade-evidence-validator-version-mismatch" Error
            "The upgrade was checked by another version than this release."
            "Run the upgrade check again with this release."
        UpgradeEvidenceTargetVersionMismatch "upgrade-evidence-target-version-mismatch" Error
            "The upgrade leads to another version than this release."
            "Run the upgrade check again for this release."
        EntryContentInvalid "entry-content-invalid" Error
            "An entry's content is not of its kind, or is cut short."
            "Produce the file again, or list it under the kind that it is."
        EntryKindMismatch "entry-kind-mismatch" Error
            "A report is listed as another kind of report, which would hide its result."
            "List it under its own kind, as `evidence draft` does."
        JunitHeaderMismatch "junit-header-mismatch" Warning
            "A test suite's header counts failures, but none of its test cases failed. The run counts as failed."
            "Look in the runner's own output for what failed outside the test cases."
        SbomEmpty "sbom-empty" Warning
            "A bill of materials describes a project, and lists no dependency of it."
            "Check that the tool was run where it can see the lock file or the installed packages."
        AttestationUnmatched "attestation-unmatched" Warning
            "None of an attestation's subjects is among the files, so it says nothing about them."
            "Add the file that it is about, or name that file with `--subject`."
        ScanIncomplete "scan-incomplete" Warning
            "A scanner has finished, but warns that it has left files unread."
            "Read the scanner's own warning at this place, and mend or exclude those files."
        ReportNotRecognised "report-not-recognised" Error
            "A loose file is JSON, XML, or an archive that cannot be searched, or is named like a report, and holds no report that we know."
            "Have the tool write SARIF, JUnit XML, Cobertura, LCOV or CycloneDX. If the file is no evidence, give `--ignore` with its path from the checked folder. JSON of your own can be judged by a rule on each document."
        NoReports "no-reports" Fatal
            "`evidence check` or `evidence facts` found no report."
            "Name the folder or the files that the job wrote. Reports are told by their content, in the dialects that the manual lists."
        AttestationSubjectMismatch "attestation-subject-mismatch" Fatal
            "An attestation names an entry, but with another digest."
            "Attest the very file that you release."
        PrivateLocation "private-location" Warning
            "A file holds a home path or a private host name."
            "Leave it if that may be public; otherwise remove it where the file is produced."
        StoredReportUnverified "stored-report-unverified" UncheckedWarning
            "A file lies at `reportPath`, and nothing pins it."
            "Run `archive-report` yourself instead of believing the stored copy."
        SubjectNotCovered "subject-not-covered" Error
            "The file given with `--subject` has the digest of no entry and of no attested subject."
            "Ship the file that the evidence is about."
        WeakAlgorithm "weak-algorithm" Warning
            "A digest is MD5 or SHA-1, for which two files with one digest can be made."
            "Ask the producer for SHA-256."
    }
    Regression "Regression" {
        BaselineVersionMismatch "baseline-version-mismatch" Error
            "The baseline is not this project's `previousVersion`."
            "Compare against the release that `core.previousVersion` names."
        TargetVersionMismatch "target-version-mismatch" Error
            "`regression.targetVersion` is not `currentVersion`."
            "Make the two agree."
        MissingBaselineEntry "missing-baseline-entry" Error
            "The previous release had an entry, and this one does not."
            "Produce that evidence again, or waive its removal in the policy."
        StatusRegression "status-regression" Error
            "An entry has a worse status than in the previous release."
            "Fix what got worse, or waive it in the policy."
        BaselineInvalid "baseline-invalid" Error
            "The baseline cannot be read, is not intact, lacks a signature that is needed, or shares a file with the evidence."
            "Name the earlier release's bundle, or a folder of its reports, and check that alone to see why it fails. If somebody is trusted, it must be signed too."
        BaselineKindChanged "baseline-kind-changed" Error
            "An entry has another kind than in the previous release."
            "Keep the kind, or waive the change in the policy."
    }
    Comparison "Comparison of items" {
        FewerTests "fewer-tests" Warning
            "Fewer tests ran than in the baseline, or some ran in fewer reports."
            "Bring the tests back, or say with the policy's `tests.max-lost` how many may go."
        NewFindings "new-findings" Warning
            "A scanner has high or critical findings that the baseline does not have."
            "Fix them, or say with the policy's `findings.max-new` how many may come."
        VexNotApplied "vex-not-applied" Warning
            "A VEX statement names the vulnerability of a finding that still counts, but does not apply to it."
            "Name the finding's package or this release in the statement, or say with the policy's `findings.product` what this release is called."
        CoverageDropped "coverage-dropped" Warning
            "The share of covered lines fell by a percentage point or more, or a coverage report is gone."
            "Add tests, or say with the policy's `coverage.max-drop` how far it may fall."
    }
    Report "The archive report" {
        ArchiveReportTooLarge "archive-report-too-large" Error
            "The archive report is larger than `maxReportBytes`."
            "Raise `archive.maxReportBytes`, or move to bundle version 1.4.0, whose report cuts its lists."
        ArchiveReportSecretLikeContent "archive-report-secret-like-content" Error
            "A value that the archive report copies holds a secret, and was masked."
            "Remove it, and revoke it if it is a credential."
        ArchiveReportNondeterministic "archive-report-nondeterministic" Error
            "A second pass would give another archive report."
            "Let whatever writes to the bundle finish, then run it again."
    }
    Policy "The policy" {
        PolicySignatureRequired "policy-signature-required" Unchecked
            "The policy requires a verified signature, and there is none."
            "Sign the evidence, and trust the key with `--trust` or `[[trust]]`."
        PolicyEntryMissing "policy-entry-missing" Error
            "The policy requires an entry that is not there."
            "Let its job write that report. A loose report is named by its path from the checked folder, and an entry of a bundle by its id."
        PolicyKindMissing "policy-kind-missing" Error
            "The policy requires a kind of entry that is not there."
            "Add evidence of that kind."
        PolicyStatusTooLow "policy-status-too-low" Error
            "An entry is below the policy's `min-status`, or the format has no statuses."
            "Fix what the entry reports."
        PolicyTooOld "policy-too-old" Error
            "The evidence is older than `max-age` or `max-report-age`, is dated in the future, or has no date."
            "Produce fresh evidence."
        PolicyRetentionTooShort "policy-retention-too-short" Error
            "The evidence is kept for less than `retention-days`, or declares no retention."
            "Draft it with a longer `--retain`."
        PolicyTests "policy-tests" Error
            "The tests breach a gate of the policy's `[tests]` table."
            "Fix the tests, or excuse single ones with a waiver that has `test`."
        PolicyFindings "policy-findings" Error
            "The scanners' findings breach a gate of the policy's `[findings]` table."
            "Fix them, or excuse single ones with a waiver that has `finding`."
        PolicyCoverage "policy-coverage" Error
            "The coverage breaches a gate of the policy's `[coverage]` table."
            "Add tests for the files that are named."
        PolicyComponents "policy-components" Error
            "The packages breach a gate of the policy's `[components]` table."
            "Replace them, or excuse single ones with a waiver that has `component`."
        PolicyRule "policy-rule" Error
            "The evidence breaches a `[[rule]]` of the policy, or the rule could not be evaluated for an item."
            "Mend what is named, or excuse it with a waiver. For a report, `evidence facts` shows what the rule sees."
        LicenseUnknown "license-unknown" Warning
            "A package has no SPDX id for its licence, so `deny-licenses` cannot tell whether it is denied."
            "Look its licence up, and then excuse it with a waiver that has `component`."
        PolicyEvidenceMissing "policy-evidence-missing" Error
            "A gate has no report to judge, no change, or no baseline to compare with. Or a report that the baseline had is gone, which is the only case that a waiver lifts."
            "Give what it needs, or take it out of the policy. Where there is no baseline or change, as for a first release, `--no-baseline` leaves out what needs one."
        PolicyNotApplied "policy-not-applied" UncheckedWarning
            "The policy asks for a signature, which a draft cannot have yet."
            "Verify the finished release under the same policy."
        ScopeNotMatched "scope-not-matched" Warning
            "A download is in no scope, but would be in one if its path were taken from another folder."
            "Name the folder at which the scopes' `paths` begin, or correct them."
        WaiverUnused "waiver-unused" Warning
            "A waiver matches nothing."
            "Check what it names against the report. If no target needs it, remove it from the policy."
        WaiverExpired "waiver-expired" Warning
            "A waiver has expired, and waives nothing."
            "Remove it, or renew it on purpose."
    }
    Checksums "Checksum files" {
        ChecksumLineInvalid "checksum-line-invalid" Fatal
            "A line of a checksum list or bag manifest cannot be read."
            "Write the list again with `sha256sum`, or correct the line."
        ChecksumListEmpty "checksum-list-empty" Fatal
            "Nothing was verified: the list names no file, or none that is there."
            "Write the list again, in the folder of its files."
        ListExpired "list-expired" Error
            "A download's chain leads through a Debian `Release` file that is past its `Valid-Until`."
            "Get the repository's present indexes. To judge a mirror as of when it was copied, give `--now` that date and time."
        EntrySkipped "entry-skipped" UncheckedWarning
            "`--ignore-missing` skipped a listed file that is not there."
            "Nothing is needed, unless you meant to have that file."
    }
    Bagit "BagIt" {
        BagDeclarationInvalid "bag-declaration-invalid" Fatal
            "`bagit.txt` is absent, or is not the two lines that it must be."
            "Write `BagIt-Version: 1.0` and `Tag-File-Character-Encoding: UTF-8`, without a byte-order mark."
        BagTagFileInvalid "bag-tag-file-invalid" Fatal
            "A tag file is not in the declared encoding, or has a line that cannot be read."
            "Correct the line, or make the bag again."
        BagManifestIncomplete "bag-manifest-incomplete" Fatal
            "There is no payload manifest, or a manifest lacks a file that it must list, or lists one that it must not."
            "Make the bag again."
        BagAlgorithmUnsupported "bag-algorithm-unsupported" Fatal
            "A manifest uses another algorithm than MD5, SHA-1 and SHA-2, or that of another manifest."
            "Make the bag with SHA-256 or SHA-512."
        BagOxumMismatch "bag-oxum-mismatch" Fatal
            "`Payload-Oxum` does not give the payload's bytes and files."
            "Restore the payload."
        BagNonstandard "bag-nonstandard" Warning
            "A manifest marks paths with `*`, as md5sum does, which other validators refuse."
            "Make the bag with a BagIt tool."
    }
    Elizaos "elizaOS bundles" {
        MetaMismatch "meta-mismatch" Fatal
            "`meta.json` is absent, is not the file that the manifest pins, or is of another run."
            "Restore the file."
        MetaInvalid "meta-invalid" Error
            "`meta.json` is not JSON of the right shape."
            "Have the bundle written again."
        ManifestNotCanonical "manifest-not-canonical" Warning
            "The manifest is not in the canonical form that elizaOS writes, so something rewrote it."
            "Find out what did."
        Hardlink "hardlink" Warning
            "A file has another name, through which it can be changed."
            "Copy the file into the bundle instead of linking it."
        NothingListed "nothing-listed" Warning
            "The manifest lists no file. In an elizaOS bundle this only warns, since `meta.json` is still verified."
            "Check that the run's producers wrote something."
        CertificationSchemaInvalid "certification-schema-invalid" Fatal
            "The certification cannot be read, or does not have the right shape."
            "Have the run certified again."
        CertificationBundleTampered "certification-bundle-tampered" Fatal
            "The certification is for another manifest, or the bundle is not intact."
            "Restore the bundle, or have this one certified."
        CertificationMetaMismatch "certification-meta-mismatch" Error
            "The certification has another commit, branch or tier than `meta.json`."
            "Have the run certified as what it is."
        CertificationVerdictIncomplete "certification-verdict-incomplete" Error
            "A verdict is missing, cites a file that is not listed, or passes what the artifacts do not."
            "Give each subject the verdict that its artifacts show, or waive it with notes."
        CertificationStale "certification-stale" Error
            "The certification has expired, is older than `--max-age`, or is dated in the future."
            "Have a fresh run certified."
        CertificationTierInsufficient "certification-tier-insufficient" Error
            "The run is of a lower tier than `--required-tier`."
            "Run the required tier."
        CertificationVerdictFailures "certification-verdict-failures" Error
            "The reviewer failed a subject."
            "Fix what failed, and have a new run certified."
    }
    Riptide "Riptide packs" {
        RiptideFileInvalid "riptide-file-invalid" Error
            "A path index, the result or `provenance.json` does not have the right shape."
            "Have Riptide write the pack again."
        CanonicalHashMismatch "canonical-hash-mismatch" Fatal
            "The result's canonical hash is not the one that the manifest, or another file of the pack, states."
            "Restore the result, or run the simulation again."
        RiptideManifestMismatch "riptide-manifest-mismatch" Error
            "The manifest says something else than the result or the indexes."
            "Have Riptide write the pack again."
        RiptideFiringsMismatch "riptide-firings-mismatch" Error
            "The invariant firings or the exit code that are claimed are not those of the hashed result."
            "Believe the result, and have Riptide write the pack again."
        RerunSyntaxInvalid "rerun-syntax-invalid" Error
            "`rerun.sh` is not valid POSIX shell."
            "Correct the line; `sh -n rerun.sh` shows the same."
        RiptideInvariantFired "riptide-invariant-fired" Warning
            "An invariant fired in the simulation. The pack reports that truthfully."
            "Read `trace.md` to see whether that was the point of the run."
        RiptideProvenanceMissing "riptide-provenance-missing" Warning
            "The pack has neither `provenance.json` nor a proof level."
            "Add one before you cite the pack as a proof."
    }
    Orcy "Orcy code evidence" {
        OrcySchemaInvalid "orcy-schema-invalid" Error
            "The export does not have the shape that Orcy writes."
            "Export it again."
        OrcyInconsistent "orcy-inconsistent" Error
            "Links, gaps or counts contradict each other, so Orcy did not write this file."
            "Export it again."
        OrcyStatusMismatch "orcy-status-mismatch" Error
            "The completeness that is claimed is not the one that links and gaps give."
            "Export it again, and believe the derived `completeness`."
        OrcyHistoryRewritten "orcy-history-rewritten" Error
            "Between two exports, a link or gap vanished, or a correction was undone."
            "Correct links instead of deleting them, and export with `includeHistory`."
        OrcyUnusual "orcy-unusual" Warning
            "A reason, confidence, URL, date or replacement is not what Orcy would choose, although it accepts it."
            "Have a look at the link or gap."
        OrcyTrailerMissing "orcy-trailer-missing" Warning
            "A commit that was linked by its trailer has no trailer that names the target."
            "Check who reported the link."
        OrcyBranchNotFound "orcy-branch-not-found" Warning
            "The repository of `--repo` has no such branch."
            "Fetch it, unless it was merged and deleted."
    }
    Container "Zip and tar archives" {
        ContainerInvalid "container-invalid" Fatal
            "The archive or image is cut short, corrupt or encrypted, or uses a feature that is not supported."
            "Download or make it again. If it is encrypted, leave the password out."
        ContainerAmbiguous "container-ambiguous" Fatal
            "Two tools could unpack the archive or load the image differently: members overlap, headers or manifests disagree, or data lies outside every member."
            "Do not unpack it. Have it made again by an ordinary tool."
        ContainerCompanions "container-companions" Warning
            "The archive has `__MACOSX` or `._` companions, which were passed over."
            "On macOS, use `zip -X`, or set `COPYFILE_DISABLE=1` for tar."
    }
    Branch "Evidence branches" {
        BranchMarkerInvalid "branch-marker-invalid" Error
            "A commit of the branch lacks the marker file, or has another one."
            "Name an evidence branch, or a branch that does not exist yet."
        BranchHistoryInvalid "branch-history-invalid" Error
            "The branch merges, shares commits with another history, or has a commit that deletes, links, changes nothing or is too large."
            "Find out who pushed that commit; evidence is only ever added."
        BranchHistoryRewritten "branch-history-rewritten" Fatal
            "The commit of `--since` is not an ancestor of the tip, as far as this clone shows."
            "Fetch the whole branch. If that does not help, the branch was rewritten."
        BranchForeignCommit "branch-foreign-commit" Warning
            "A commit has a message or layout that neither `evidence publish` nor no-mistakes writes."
            "Have a look at that commit."
        BranchHistoryShallow "branch-history-shallow" UncheckedWarning
            "The clone is shallow, so older commits were not checked."
            "Run `git fetch --unshallow`."
        ContentNotChecked "content-not-checked" UncheckedWarning
            "No manifest pins this file, so nothing shows that it is what was produced."
            "Publish evidence as a bundle."
        PublishRefused "publish-refused" Fatal
            "The bundle cannot be added to that branch at that path."
            "Choose another `--branch` or `--path`."
    }
    Batch "Many bundles" {
        BundleRejected "bundle-rejected" Fatal
            "A shard reports a bundle that was rejected."
            "Verify that bundle alone to see why."
        ShardMissing "shard-missing" Fatal
            "A shard of the run is not among the files."
            "Give `evidence merge` the output of every shard, the empty ones too."
        ShardRepeated "shard-repeated" Fatal
            "A shard, or a bundle, is there twice."
            "Give each shard once."
        ShardInvalid "shard-invalid" Fatal
            "A shard is cut short, or is not the `jsonl` of a verification."
            "Run that shard again, with `--format jsonl`."
        ShardMismatch "shard-mismatch" Fatal
            "The shards are of different sets of bundles, or were judged with different options."
            "Run all shards on the same files, with the same flags and release of this program."
        FixtureMismatch "fixture-mismatch" Fatal
            "A fixture does not give the codes that are stored beside it, or none are stored."
            "Correct the fixture, or its `NAME.expected.json`."
    }
}
