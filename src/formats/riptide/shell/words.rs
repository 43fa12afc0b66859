//! The shell's tokens: operators, and words with their quotes and substitutions.

use super::{Checker, ParseResult, SyntaxError, Token};
use crate::util::text::{from, line_at, upto};

/// The first match is taken, so an operator must come before any that is a prefix of it.
const REDIRECTIONS: [&str; 9] = ["<<-", "<<", ">>", "<&", ">&", "<>", ">|", "<", ">"];
const OPERATORS: [&str; 8] = ["&&", "||", ";;", "&", "|", ";", "(", ")"];

pub struct HereDocument {
    delimiter: Vec<u8>,
    strips_tabs: bool,
    expands: bool,
}

impl HereDocument {
    pub fn new(word: &[u8], strips_tabs: bool) -> Self {
        let (mut delimiter, mut quote, mut bytes) = (Vec::new(), None, word.iter().copied());
        while let Some(byte) = bytes.next() {
            match (quote, byte) {
                (None, b'\'' | b'"') => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                (None, b'\\') => delimiter.extend(bytes.next()),
                _ => delimiter.push(byte),
            }
        }
        Self { expands: delimiter.len() == word.len(), delimiter, strips_tabs }
    }
}

impl<'a> Checker<'a> {
    fn rest(&self) -> &'a [u8] {
        from(self.script, self.at)
    }

    fn skip(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        if found {
            self.at += text.len();
        }
        found
    }

    fn byte(&mut self) -> Option<u8> {
        let byte = self.rest().first().copied()?;
        self.at += 1;
        Some(byte)
    }

    fn line(&self) -> &'a [u8] {
        upto(self.rest(), memchr::memchr(b'\n', self.rest()).unwrap_or(usize::MAX))
    }

    pub(super) fn token(&mut self) -> ParseResult<Token<'a>> {
        while self.skip(" ") || self.skip("\t") || self.skip("\\\n") {}
        if self.rest().starts_with(b"#") {
            self.at += self.line().len();
        }
        if self.skip("\n") {
            for document in std::mem::take(&mut self.here_documents) {
                self.here_document(&document)?;
            }
            return Ok(Token::Newline);
        }
        // A digit right before a redirection is its file descriptor, as in `2>`.
        if matches!(self.rest(), [b'0'..=b'9', b'<' | b'>', ..]) {
            self.at += 1;
        }
        if let Some(redirection) = REDIRECTIONS.into_iter().find(|text| self.skip(text)) {
            return Ok(Token::Redirection(redirection));
        }
        if let Some(operator) = OPERATORS.into_iter().find(|text| self.skip(text)) {
            return Ok(Token::Operator(operator));
        }
        let start = self.at;
        while self.rest().first().is_some_and(|byte| !b" \t\n&|;()<>".contains(byte)) {
            self.piece(false)?;
        }
        let word = from(upto(self.script, self.at), start);
        Ok(if word.is_empty() { Token::End } else { Token::Word(word.strip_suffix(b"\\\n").unwrap_or(word)) })
    }

    /// Reads one byte of a word, or the whole quotation or substitution that it opens.
    fn piece(&mut self, quoted: bool) -> ParseResult {
        match self.byte() {
            Some(b'\\') => _ = self.byte(),
            Some(b'\'') if !quoted => match memchr::memchr(b'\'', self.rest()) {
                Some(length) => self.at += length + 1,
                None => return self.fail("a single quote is never closed"),
            },
            Some(b'"') => return self.pieces_until("\"", true),
            Some(b'`') => return self.nested(|this| this.backquoted(quoted)),
            Some(b'$') if self.skip("((") => return self.nested(Self::arithmetic),
            Some(b'$') if self.skip("(") => return self.nested(Self::substitution),
            Some(b'$') if self.skip("{") => return self.nested(|this| this.parameter(quoted)),
            Some(b'$') => _ = self.skip("$"),
            _ => {}
        }
        Ok(())
    }

    fn pieces_until(&mut self, closing: &str, quoted: bool) -> ParseResult {
        let opened = self.at;
        while !self.skip(closing) {
            if self.rest().is_empty() {
                self.at = opened;
                return self.fail(format!("expected a closing `{closing}`, found the end of the script"));
            }
            self.piece(quoted)?;
        }
        Ok(())
    }

    /// Within double quotes a single quote is plain text, except in the pattern of `${x#…}` and `${x%…}`.
    fn parameter(&mut self, quoted: bool) -> ParseResult {
        let name = self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let trims = matches!(self.rest().get(name.max(1)), Some(b'#' | b'%'));
        self.pieces_until("}", quoted && !trims)
    }

    fn arithmetic(&mut self) -> ParseResult {
        let mut open = 0usize;
        while open > 0 || !self.skip("))") {
            match self.rest().first() {
                None => return self.fail("expected a closing `))`, found the end of the script"),
                Some(b'(') => open += 1,
                Some(b')') => open = open.saturating_sub(1),
                Some(_) => {}
            }
            if !self.skip("\"") {
                self.piece(true)?;
            }
        }
        Ok(())
    }

    fn substitution(&mut self) -> ParseResult {
        let outer = std::mem::take(&mut self.here_documents);
        self.list()?;
        self.here_documents = outer;
        self.expect(")")
    }

    /// Each level of backquotes doubles the backslashes of the next, so there are few levels.
    fn backquoted(&mut self, quoted: bool) -> ParseResult {
        let (start, mut inner) = (self.at, Vec::new());
        loop {
            match (self.byte(), self.rest().first()) {
                (None, _) => return self.fail("a backquote is never closed"),
                (Some(b'`'), _) => break,
                (Some(b'\\'), Some(next)) if b"\\`$".contains(next) || (quoted && *next == b'"') => {
                    inner.extend(self.byte())
                }
                (byte, _) => inner.extend(byte),
            }
        }
        let lines_before = || line_at(self.script, start) - 1;
        Checker::new(&inner, self.depth)
            .program()
            .map_err(|error| SyntaxError { line: error.line + lines_before(), ..error })
    }

    /// If the delimiter never comes, the document ends with the script, as it does in a shell.
    fn here_document(&mut self, document: &HereDocument) -> ParseResult {
        while !self.rest().is_empty() {
            let line = self.line();
            let tabs = line.iter().take_while(|byte| document.strips_tabs && **byte == b'\t').count();
            let last = from(line, tabs) == document.delimiter;
            if last || !document.expands {
                self.at += line.len();
            }
            while !self.rest().is_empty() && !self.skip("\n") {
                if !self.skip("\"") {
                    self.piece(true)?;
                }
            }
            if last {
                break;
            }
        }
        Ok(())
    }
}
