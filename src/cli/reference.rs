//! The commands that print what the program knows: `explain`, `schema`, `completions` and `man`.

use std::io::{self, Write};

use clap::{Args, Command};

use super::output::{CliError, Exit, Stream};
use crate::json::SCHEMAS;
use crate::model::{Code, quote};
use crate::policy::{BUILTINS, Builtin};
use crate::render::codes;

#[derive(Args)]
pub struct Explain {
    /// A code from a report, such as hash-mismatch, or a ready-made policy, such as builtin:sbom-ntia
    code: Option<String>,
}

impl Explain {
    pub fn run(self) -> Result<Exit, CliError> {
        let Some(name) = self.code else { return Exit::Verified.after(Stream::Out.write(list_all)) };
        if let Some(builtin) = Builtin::named(&name).map_err(CliError::Usage)? {
            return Exit::Verified.after(Stream::Out.write(|out| out.write_all(builtin.text.as_bytes())));
        }
        let Some(code) = Code::named(&name) else {
            return Err(CliError::Usage(format!("{} is not a code; `evidence explain` lists them all", quote(&name))));
        };
        Exit::Verified.after(Stream::Out.write(|out| codes::explain(out, code)))
    }
}

fn list_all(out: &mut dyn Write) -> io::Result<()> {
    codes::markdown(out)?;
    writeln!(out, "\n## Ready-made policies\n")?;
    writeln!(
        out,
        "These names work for `--policy` and in `extends`. `evidence explain builtin:NAME` prints the file.\n"
    )?;
    for Builtin { name, summary, .. } in BUILTINS {
        writeln!(out, "- `{name}`: {summary}")?;
    }
    Ok(())
}

#[derive(Args)]
pub struct Schema {
    /// The schema's name, such as manifest
    name: Option<String>,
}

impl Schema {
    pub fn run(self) -> Result<Exit, CliError> {
        let names: Vec<_> = SCHEMAS.iter().map(|schema| schema.name).collect();
        let Some(typed) = self.name else {
            return Exit::Verified.after(Stream::Out.write(|out| writeln!(out, "{}", names.join("\n"))));
        };
        let typed = typed.to_ascii_lowercase();
        let name = match typed.trim_end_matches(".json").trim_end_matches(".schema") {
            "bundle" | "evidence-bundle" => "manifest",
            "index" => "archive-index",
            name => name,
        };
        let Some(schema) = SCHEMAS.iter().find(|schema| schema.name == name) else {
            let message = format!("{} is not a schema; choose one of: {}", quote(name), names.join(", "));
            return Err(CliError::Usage(message));
        };
        Exit::Verified.after(Stream::Out.write(|out| out.write_all(schema.text.as_bytes())))
    }
}

#[derive(Args)]
pub struct Completions {
    /// The shell to print them for
    shell: clap_complete::Shell,
    /// The program to complete
    #[arg(default_value = "evidence")]
    program: String,
}

impl Completions {
    pub fn run(self, programs: Vec<Command>) -> Result<Exit, CliError> {
        // clap_complete panics if it cannot write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut find_command(programs, &self.program)?, self.program, &mut script);
        Exit::Verified.after(Stream::Out.write(|out| out.write_all(&script)))
    }
}

#[derive(Args)]
pub struct Man {
    /// A program, or a command as in evidence-draft
    #[arg(default_value = "evidence")]
    page: String,
}

impl Man {
    pub fn run(self, mut programs: Vec<Command>) -> Result<Exit, CliError> {
        let page = |command: &Command| {
            let name = command.get_name();
            command.clone().name(format!("evidence-{name}")).bin_name(format!("evidence {name}"))
        };
        let commands: Vec<_> = programs.iter().flat_map(Command::get_subcommands).map(page).collect();
        programs.extend(commands);
        let page = clap_mangen::Man::new(find_command(programs, &self.page)?);
        Exit::Verified.after(Stream::Out.write(|out| page.render(out)))
    }
}

fn find_command(commands: Vec<Command>, name: &str) -> Result<Command, CliError> {
    let names: Vec<_> = commands.iter().map(|command| command.get_name().to_owned()).collect();
    let unknown = || CliError::Usage(format!("{} is not known; choose one of: {}", quote(name), names.join(", ")));
    commands.into_iter().find(|command| command.get_name() == name).ok_or_else(unknown)
}
