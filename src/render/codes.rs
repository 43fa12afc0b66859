//! The table of codes, for `evidence explain`.

use std::io::{self, Write};

use crate::model::Code;

pub fn explain(out: &mut dyn Write, code: Code) -> io::Result<()> {
    writeln!(out, "{} ({})\n\n{}\n\nWhat to do: {}", code.name(), severity_text(code), code.meaning(), code.fix())
}

fn severity_text(code: Code) -> String {
    let severity = code.severity().name();
    if code.is_waivable() { severity.to_owned() } else { format!("{severity}, cannot be waived") }
}

pub fn markdown(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# Codes\n")?;
    writeln!(
        out,
        "An error rejects the target; a warning does so only under `--strict`. `evidence explain CODE` prints one row. In JSON, some codes have a detail after a colon, such as a place."
    )?;
    for codes in Code::ALL.chunk_by(|a, b| a.area() == b.area()) {
        let title = codes.first().map(|code| code.area().title()).unwrap_or_default();
        writeln!(out, "\n## {title}\n\n| code | severity | meaning | what to do |\n|---|---|---|---|")?;
        for code in codes.iter().copied() {
            writeln!(out, "| `{}` | {} | {} | {} |", code.name(), severity_text(code), code.meaning(), code.fix())?;
        }
    }
    Ok(())
}
