//! The commands that print what the program knows: `explain` and `schema`.

use clap::Args;

use super::output::{Exit, Stop, Stream};
use crate::render::codes;
use crate::report::{Code, quote};
use crate::schema::SCHEMAS;

#[derive(Args)]
pub struct Explain {
    /// A code from a report, such as hash-mismatch
    code: Option<String>,
}

impl Explain {
    pub fn run(self) -> Result<Exit, Stop> {
        let Some(name) = self.code else { return Exit::Verified.after(Stream::Out.write(codes::markdown)) };
        let unknown = || Stop::Usage(format!("{} is not a code; `evidence explain` lists them all", quote(&name)));
        let code = Code::named(&name).ok_or_else(unknown)?;
        Exit::Verified.after(Stream::Out.write(|out| codes::explain(out, code)))
    }
}

#[derive(Args)]
pub struct Schema {
    /// The schema's name, such as manifest
    name: Option<String>,
}

impl Schema {
    pub fn run(self) -> Result<Exit, Stop> {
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
        let unknown = || Stop::Usage(format!("{} is not a schema; choose one of: {}", quote(name), names.join(", ")));
        let schema = SCHEMAS.iter().find(|schema| schema.name == name).ok_or_else(unknown)?;
        Exit::Verified.after(Stream::Out.write(|out| out.write_all(schema.text.as_bytes())))
    }
}
