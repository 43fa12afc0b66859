//! `evidence draft`.

use std::path::{Path, PathBuf};

use chrono::{SubsecRound, TimeDelta};
use clap::Args;

use super::args::TrustArgs;
use super::baseline_args::BaselineArgs;
use super::change_args::{ChangeArgs, IN_REPO};
use super::output::{CliError, Exit};
use super::payload;
use crate::api::Verifier;
use crate::commands::draft::{self, DraftInput, EntryChoice, Release};
use crate::formats::bundle::manifest::{is_tag_of_version, may_precede};
use crate::formats::bundle::rules::retention::{LONGEST_DAYS, shortest_days};
use crate::gather;
use crate::kinds;
use crate::model::{Outcome, quote};
use crate::options::Job;
use crate::source::git::Repository;
use crate::source::{host, normalize};
use crate::util::text::slug;
use crate::util::{limits, time};

#[derive(Args)]
pub struct Draft {
    /// The folder of evidence
    dir: PathBuf,
    /// The project's name
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: String,
    /// The version that is released
    #[arg(long, value_name = "VERSION", value_parser = version)]
    version: String,
    /// The version before it [default: the baseline's, or none]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    previous: Option<String>,
    /// The full id of the commit that was built [default: HEAD of the repository around DIR]
    #[arg(long, value_name = "SHA", value_parser = full_commit)]
    commit: Option<String>,
    #[command(flatten)]
    baseline_args: BaselineArgs,
    #[command(flatten)]
    change_args: ChangeArgs,
    /// The repository of --since, --diff, --policy-ref and --baseline-ref [default: .]
    #[arg(long, value_name = "DIR", requires = IN_REPO)]
    repo: Option<PathBuf>,
    /// Choose a file's id, and perhaps its kind
    #[arg(long, value_name = "ID[:KIND]=PATH", value_parser = named)]
    entry: Vec<EntryChoice>,
    /// List the entry with this id although it has failed or is unfinished
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// How long the evidence is kept
    #[arg(long, value_name = "SPAN", default_value = "365d", value_parser = time::parse_span)]
    retain: TimeDelta,
    /// The name of the key that will sign
    #[arg(long, value_name = "NAME", default_value = "release-key", value_parser = identity)]
    identity: String,
    /// The release's tag [default: v and the version]
    #[arg(long)]
    tag: Option<String>,
    /// Declare the bundle synthetic and unsigned, for tests
    #[arg(long)]
    fixture: bool,
    #[command(flatten)]
    trust_args: TrustArgs,
}

fn name(text: &str) -> Result<String, String> {
    let name = slug(text);
    if name.is_empty() { Err("expected a name with a Latin letter or a digit".into()) } else { Ok(name) }
}

fn identity(text: &str) -> Result<String, String> {
    if text.split(['.', '/']).all(|part| !part.is_empty() && slug(part) == part) {
        Ok(text.to_owned())
    } else {
        Err("expected lower-case letters and digits in groups joined by -, . or /".into())
    }
}

fn version(text: &str) -> Result<String, String> {
    let text = text.trim();
    let plain = text
        .strip_prefix(['v', 'V'])
        .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        .unwrap_or(text);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._+~!:-".contains(c);
    if plain.starts_with(|c: char| c.is_ascii_alphanumeric()) && plain.chars().all(is_allowed) && plain.len() <= 128 {
        return Ok(plain.to_owned());
    }
    Err("expected a version of letters, digits and . _ + ~ ! : -, as 1.4.0, 2.2.0rc1 or 2024.1".into())
}

fn full_commit(text: &str) -> Result<String, String> {
    let full = super::args::commit_id(text).ok().filter(|id| matches!(id.len(), 40 | 64));
    full.ok_or_else(|| "expected a full commit id of 40 or 64 hex digits, as `git rev-parse HEAD` prints".into())
}

fn named(text: &str) -> Result<EntryChoice, String> {
    let (head, path) = text.split_once('=').ok_or("expected ID=PATH or ID:KIND=PATH")?;
    let (id, kind) = head.split_once(':').map_or((head, None), |(id, kind)| (id, Some(kind.to_ascii_lowercase())));
    if id.is_empty() || slug(id) != id {
        return Err("expected an id of lower-case letters and digits in groups joined by -".into());
    }
    limits::ID_BYTES.check(id.len()).map_err(|limit| format!("the id {limit}"))?;
    if kind.as_ref().is_some_and(|kind| kinds::named(kind).is_none() && !kind.starts_with("x-")) {
        return Err(format!(
            "expected x-NAME or one of the kinds {}",
            kinds::KINDS.iter().map(|kind| kind.name).collect::<Vec<_>>().join(", ")
        ));
    }
    Ok(EntryChoice { id: id.to_owned(), kind, path: path.to_owned() })
}

impl Draft {
    pub fn run(self) -> Result<Exit, CliError> {
        if self.trust_args.signers.is_given() && self.baseline_args.baseline.is_none() {
            let message = "--trust checks the signature of --baseline, and there is none. A draft is signed afterwards";
            return Err(CliError::Usage(message.into()));
        }
        let verifier = self.change_args.verifier(&self.trust_args, self.repo.as_deref())?;
        let verifier = self.baseline_args.add_to(verifier, self.repo.as_deref());
        let verifier = self.accept.iter().map(String::as_str).fold(verifier, Verifier::accept);
        let root = match gather::open_folder(&self.dir) {
            Ok(root) => root,
            Err(rejection) => return payload::print(Err(rejection.into())),
        };
        let (run, stdout) = (verifier.run(Job::Draft), host::Stdout::identify());
        let before = run.baseline().filter(|baseline| baseline.is_release()).map(|baseline| &*baseline.verdict);
        let input = DraftInput {
            release: self.release(before, run.options.now).map_err(CliError::Usage)?,
            named: self.named().map_err(CliError::Usage)?,
            baseline: before,
            is_output: &|path| stdout.is(&self.dir.join(path)),
        };
        payload::print(draft::draft(&root, &input, &run))
    }

    /// A path may be typed from the folder, or from here as the shell completes it.
    fn named(&self) -> Result<Vec<EntryChoice>, String> {
        let mut all: Vec<EntryChoice> = Vec::new();
        for named in &self.entry {
            let typed = Path::new(normalize(&named.path).as_ref()).to_owned();
            let folder = Path::new(normalize(&self.dir.to_string_lossy()).as_ref()).to_owned();
            let inside = match typed.strip_prefix(&folder) {
                Ok(inside) if !self.dir.join(&typed).exists() => inside,
                _ => &typed,
            };
            let path = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            if all.iter().any(|earlier| earlier.id == named.id || earlier.path == path) {
                return Err(format!("--entry gives the id {} or its path twice", quote(&named.id)));
            }
            all.push(EntryChoice { path, ..named.clone() });
        }
        Ok(all)
    }

    fn release(&self, before: Option<&Outcome>, now: time::Time) -> Result<Release, String> {
        let released = before.map(|before| (before.release.project.as_ref(), before.release.version.as_ref()));
        let previous = self.previous.as_ref().or(released.and_then(|(_, version)| version));
        if released.is_some_and(|released| released != (Some(&self.project), previous)) {
            return Err(
                "baseline-version-mismatch: --baseline must be a bundle of this project, and of the --previous version"
                    .into(),
            );
        }
        if let Some(previous) = previous.filter(|previous| !may_precede(previous, &self.version)) {
            return Err(format!("the previous version, {}, must be below --version", quote(previous)));
        }
        let tag = self.tag.clone().unwrap_or_else(|| format!("v{}", self.version));
        if !is_tag_of_version(&tag, &self.version) {
            return Err("--tag must be the version, with or without v, alone or after -, / or @".into());
        }
        let allowed = shortest_days(!self.fixture)..=LONGEST_DAYS;
        if !allowed.contains(&self.retain.num_days()) {
            return Err(format!("--retain must be from {}d to {}d", allowed.start(), allowed.end()));
        }
        let head = || Repository::enclosing(&self.dir)?.head();
        let commit = match self.commit.clone().map_or_else(head, Ok) {
            // Git's own spelling of "no commit".
            Err(_) if self.fixture => "0".repeat(40),
            commit => commit.map_err(|why| format!("give --commit: the folder's commit is not known, since {why}"))?,
        };
        Ok(Release {
            project: self.project.clone(),
            version: self.version.clone(),
            previous: previous.cloned(),
            commit,
            tag,
            identity: self.identity.clone(),
            source: if self.fixture {
                "synthetic-fixture"
            } else if super::args::in_ci() {
                "ci"
            } else {
                "local"
            },
            generated_at: now.trunc_subsecs(0),
            retain_days: self.retain.num_days(),
        })
    }
}
