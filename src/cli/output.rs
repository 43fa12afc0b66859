//! The two output streams, and the exit code.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use crate::model::{Clean, mask_value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Verified = 0,
    Rejected = 1,
    CannotRun = 2,
}

impl Exit {
    pub fn of(ok: bool) -> Self {
        if ok { Self::Verified } else { Self::Rejected }
    }

    /// A closed pipe is quiet and keeps the verdict, so that `verify | head` cannot pass a bad bundle.
    pub fn after(self, written: io::Result<()>) -> Result<Self, CliError> {
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(CliError::Usage(format!("cannot write the output: {error}")))
            }
            _ => Ok(self),
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command gave no verdict.
pub enum CliError {
    Arguments(clap::Error),
    Usage(String),
}

impl From<crate::api::Error> for CliError {
    fn from(error: crate::api::Error) -> Self {
        Self::Usage(error.to_string())
    }
}

impl CliError {
    pub fn print(self) -> Exit {
        let text = match self {
            Self::Arguments(help) if !help.use_stderr() => {
                return Exit::Verified
                    .after(Stream::Out.write(|out| write!(out, "{help}")))
                    .unwrap_or_else(Self::print);
            }
            Self::Arguments(error) => without_secret_arguments(error.to_string()),
            Self::Usage(message) => message.lines().map(|line| format!("error: {line}\n")).collect(),
        };
        let _ = Stream::Err.write(|out| text.lines().try_for_each(|line| writeln!(out, "{}", *Clean::sentence(line))));
        Exit::CannotRun
    }
}

/// clap repeats an argument in its errors. The argument may span lines, so it is masked before the text is split.
fn without_secret_arguments(mut text: String) -> String {
    for argument in std::env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        let value = argument.strip_prefix("--").and_then(|flag| flag.split_once('=')).map(|(_, value)| value);
        for raw in [Some(&*argument), value].into_iter().flatten() {
            let masked = mask_value(raw);
            if masked != raw {
                text = text.replace(raw, &masked);
            }
        }
    }
    text
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    pub fn write<T>(self, body: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let stream: Box<dyn Write> = if self == Self::Out { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
        let mut buffered = BufWriter::with_capacity(64 * 1024, stream);
        let value = body(&mut buffered)?;
        buffered.flush().map(|()| value)
    }

    pub fn is_terminal(self) -> bool {
        if self == Self::Out { io::stdout().is_terminal() } else { io::stderr().is_terminal() }
    }
}
