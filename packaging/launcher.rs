//! Stands in a package for `verify-evidence-bundle` or `archive-report`, so that the package holds the program only once.
//! It runs the `evidence` that lies beside it, with its own name as the first argument.

use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PROGRAM: &str = env!("PROGRAM");

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {PROGRAM} cannot run the program `evidence`, which must lie in the same folder: {error}");
        ExitCode::from(2)
    })
}

fn run() -> io::Result<ExitCode> {
    // Homebrew and pipx put a link to this file on the PATH.
    let own_path = fs::canonicalize(env::current_exe()?)?;
    let mut command = Command::new(own_path.with_file_name(format!("evidence{}", env::consts::EXE_SUFFIX)));
    command.arg(PROGRAM).args(env::args_os().skip(1));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    return Ok(ExitCode::from(command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(2)));
}
