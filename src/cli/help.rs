//! Arranges each command's help. Commands share their flags, but not which of those matter most.

use clap::builder::{Resettable, Str};
use clap::{Arg, Command};

use super::signer_args::HEADING as SIGNERS;

const RARE: &str = "Less common options";

/// The flags that a command's job usually needs, in the order in which they are shown.
fn usual_flags(command: &str) -> Option<&'static str> {
    Some(match command {
        "check" => "policy since diff policy-ref baseline no-baseline accept strict format json quiet",
        "facts" => "",
        "verify" | "verify-evidence-bundle" | "report" | "archive-report" => {
            "trust github allow-unsigned policy baseline subject expect-version expect-commit accept strict recursive \
             format json quiet"
        }
        "verify-artifact" => "trust github source-ref signature checksums allow-unsigned format json quiet",
        "draft" => "project version commit policy baseline no-baseline accept entry",
        "diff" => "policy format json quiet",
        "pack" => "trust github allow-unsigned policy baseline accept",
        "publish" => "branch path repo trust github allow-unsigned policy baseline accept",
        "test" => "policy format json quiet",
        _ => return None,
    })
}

/// What a shared flag means in one command.
fn own_words(command: &str, flag: &str) -> Option<&'static str> {
    Some(match (command, flag) {
        ("check", "baseline") => "The reports of an earlier run, such as the main branch's, to compare with",
        ("check", "no-baseline") => "There is no earlier run: leave out the gates that need one",
        ("check", "policy") => "A TOML file of gates and waivers; several add up [env: EVIDENCE_POLICY]",
        ("verify-artifact", "policy") => "A TOML file that says whom to trust; several add up [env: EVIDENCE_POLICY]",
        ("verify" | "verify-evidence-bundle" | "report" | "archive-report", "since") => {
            "Judge the change since the merge base with REF; with --ref, an earlier tip that the branch must still hold"
        }
        ("draft", "baseline") => "The previous release's bundle, whose entries this one must not lose",
        _ => return None,
    })
}

pub fn arrange(mut command: Command) -> Command {
    let name = command.get_name().to_owned();
    let Some(usual) = usual_flags(&name) else { return command.mut_subcommands(arrange) };
    let place_of = |flag: &Arg| usual.split(' ').position(|usual| Some(usual) == flag.get_long());
    let heading_of = |flag: &Arg| match flag.get_help_heading() {
        _ if place_of(flag).is_some() => None,
        None | Some("Output") => Some(RARE.to_owned()),
        Some(own) => Some(own.to_owned()),
    };
    let mut flags: Vec<_> = command.get_arguments().filter(|flag| !flag.is_positional()).cloned().collect();
    flags.sort_by_key(|flag| {
        let rank = match heading_of(flag).as_deref() {
            None => 0,
            Some(SIGNERS) if usual.contains("trust") => 1,
            Some(RARE) => 2,
            Some(_) => 3,
        };
        (rank, place_of(flag))
    });
    // clap shows the headings in the order of their first flags, and a flag that is changed goes to the end.
    for (order, flag) in flags.iter().enumerate() {
        command = command.mut_arg(flag.get_id(), |changed| {
            let changed =
                changed.help_heading(heading_of(flag).map(Str::from).map_or(Resettable::Reset, Resettable::Value));
            match own_words(&name, flag.get_long().unwrap_or_default()) {
                Some(words) => changed.display_order(order).help(words),
                None => changed.display_order(order),
            }
        });
    }
    command
}
