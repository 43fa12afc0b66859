//! A syntax check of POSIX shell, like `sh -n`. It runs nothing, reads each byte a bounded number
//! of times, and refuses deep nesting. This file has the grammar; `words` has the tokens.

mod words;

use crate::util::{limits, text};

#[derive(Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: usize,
    /// This never holds text of the script.
    pub message: String,
    pub past_limit: bool,
}

type ParseResult<T = ()> = Result<T, SyntaxError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token<'a> {
    /// As written, with its quotes.
    Word(&'a [u8]),
    Operator(&'static str),
    Redirection(&'static str),
    Newline,
    End,
}

struct Checker<'a> {
    script: &'a [u8],
    at: usize,
    peeked: Option<Token<'a>>,
    depth: usize,
    here_documents: Vec<words::HereDocument>,
}

const CLOSING: [&str; 8] = ["then", "else", "elif", "fi", "do", "done", "esac", "}"];

pub fn check(script: &[u8]) -> ParseResult {
    Checker::new(script, 0).program()
}

fn is_name(word: &[u8]) -> bool {
    word.first().is_some_and(|first| !first.is_ascii_digit())
        && word.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

impl Token<'_> {
    fn is(self, text: &str) -> bool {
        matches!(self, Self::Word(word) if word == text.as_bytes())
            || matches!(self, Self::Operator(operator) if operator == text)
    }

    fn ends_list(self) -> bool {
        self == Self::End || self.is(")") || self.is(";;") || CLOSING.iter().any(|word| self.is(word))
    }
}

impl<'a> Checker<'a> {
    fn new(script: &'a [u8], depth: usize) -> Self {
        Self { script, at: 0, peeked: None, depth, here_documents: Vec::new() }
    }

    fn fail<T>(&self, message: impl Into<String>) -> ParseResult<T> {
        Err(SyntaxError {
            line: text::line_at(self.script, self.at.saturating_sub(1)),
            message: message.into(),
            past_limit: false,
        })
    }

    fn unexpected<T>(&self, expected: &str, found: Token<'_>) -> ParseResult<T> {
        let found = match found {
            Token::Word(_) => {
                CLOSING.iter().find(|word| found.is(word)).map_or("a word".into(), |word| format!("`{word}`"))
            }
            Token::Operator(text) | Token::Redirection(text) => format!("`{text}`"),
            Token::Newline => "the end of the line".into(),
            Token::End => "the end of the script".into(),
        };
        self.fail(format!("expected {expected}, found {found}"))
    }

    fn nested(&mut self, inner: impl FnOnce(&mut Self) -> ParseResult) -> ParseResult {
        self.depth += 1;
        if let Err(limit) = limits::NESTING.check(self.depth) {
            return self.fail(format!("the script {limit}")).map_err(|error| SyntaxError { past_limit: true, ..error });
        }
        inner(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn next(&mut self) -> ParseResult<Token<'a>> {
        match self.peeked.take() {
            Some(token) => Ok(token),
            None => self.token(),
        }
    }

    fn peek(&mut self) -> ParseResult<Token<'a>> {
        let token = self.next()?;
        Ok(*self.peeked.insert(token))
    }

    fn take_if(&mut self, wanted: impl Fn(Token<'a>) -> bool) -> ParseResult<bool> {
        self.peek()?;
        Ok(self.peeked.take_if(|token| wanted(*token)).is_some())
    }

    fn take(&mut self, text: &str) -> ParseResult<bool> {
        self.take_if(|token| token.is(text))
    }

    fn expect(&mut self, text: &str) -> ParseResult {
        let token = self.next()?;
        if token.is(text) { Ok(()) } else { self.unexpected(&format!("`{text}`"), token) }
    }

    fn word(&mut self) -> ParseResult<&'a [u8]> {
        match self.next()? {
            Token::Word(word) => Ok(word),
            other => self.unexpected("a word", other),
        }
    }

    fn newlines(&mut self) -> ParseResult {
        while self.take_if(|token| token == Token::Newline)? {}
        Ok(())
    }

    fn program(&mut self) -> ParseResult {
        self.list()?;
        match self.next()? {
            Token::End => Ok(()),
            other => self.unexpected("a command", other),
        }
    }

    /// Reads any number of commands, up to a token that closes something.
    fn list(&mut self) -> ParseResult {
        self.newlines()?;
        while !self.peek()?.ends_list() {
            self.pipelines()?;
            if !self.take_if(|token| token == Token::Newline || token.is(";") || token.is("&"))? {
                break;
            }
            self.newlines()?;
        }
        Ok(())
    }

    /// Reads at least one command.
    fn body(&mut self) -> ParseResult {
        self.newlines()?;
        match self.peek()? {
            token if token.ends_list() => self.unexpected("a command", token),
            _ => self.list(),
        }
    }

    fn body_until(&mut self, closing: &str) -> ParseResult {
        self.body()?;
        self.expect(closing)
    }

    fn pipelines(&mut self) -> ParseResult {
        self.take("!")?;
        loop {
            self.command()?;
            let piped = self.take("|")?;
            if !piped && !self.take("&&")? && !self.take("||")? {
                return Ok(());
            }
            self.newlines()?;
            if !piped {
                self.take("!")?;
            }
        }
    }

    fn command(&mut self) -> ParseResult {
        let first = self.peek()?;
        let compound: fn(&mut Self) -> ParseResult = match first {
            _ if first.is("(") => |this| this.body_until(")"),
            _ if first.is("{") => |this| this.body_until("}"),
            _ if first.is("if") => Self::conditional,
            _ if first.is("while") || first.is("until") => Self::while_loop,
            _ if first.is("for") => Self::for_loop,
            _ if first.is("case") => Self::case,
            Token::Word(_) | Token::Redirection(_) if !first.ends_list() && !first.is("!") && !first.is("in") => {
                return self.simple_command();
            }
            _ => return self.unexpected("a command", first),
        };
        self.next()?;
        self.nested(compound)?;
        while self.redirection()? {}
        Ok(())
    }

    fn simple_command(&mut self) -> ParseResult {
        if let Token::Word(name) = self.peek()? {
            self.next()?;
            if is_name(name) && self.take("(")? {
                self.expect(")")?;
                self.newlines()?;
                return self.nested(Self::command);
            }
        }
        while self.redirection()? || self.take_if(|token| matches!(token, Token::Word(_)))? {}
        Ok(())
    }

    fn redirection(&mut self) -> ParseResult<bool> {
        let Token::Redirection(operator) = self.peek()? else { return Ok(false) };
        self.next()?;
        let word = self.word()?;
        if operator.starts_with("<<") {
            self.here_documents.push(words::HereDocument::new(word, operator == "<<-"));
        }
        Ok(true)
    }

    fn conditional(&mut self) -> ParseResult {
        loop {
            self.body_until("then")?;
            self.body()?;
            if !self.take("elif")? {
                return if self.take("else")? { self.body_until("fi") } else { self.expect("fi") };
            }
        }
    }

    fn while_loop(&mut self) -> ParseResult {
        self.body_until("do")?;
        self.body_until("done")
    }

    fn for_loop(&mut self) -> ParseResult {
        if !is_name(self.word()?) {
            return self.fail("expected a variable's name after `for`");
        }
        self.newlines()?;
        if self.take("in")? {
            while self.take_if(|token| matches!(token, Token::Word(_)))? {}
        }
        self.take(";")?;
        self.newlines()?;
        self.expect("do")?;
        self.body_until("done")
    }

    fn case(&mut self) -> ParseResult {
        self.word()?;
        self.newlines()?;
        self.expect("in")?;
        loop {
            self.newlines()?;
            if self.take("esac")? {
                return Ok(());
            }
            self.take("(")?;
            self.word()?;
            while self.take("|")? {
                self.word()?;
            }
            self.expect(")")?;
            self.list()?;
            if !self.take(";;")? {
                return self.expect("esac");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn accepts_posix_shell() {
        for script in [
            "",
            "# )\n",
            "a=1 b 2>&1 <f | c && ! d ||\n e &",
            "f() { :; } >x",
            "if a; then b; elif c; then d; else e; fi",
            "for x do :; done",
            "for x in do done; do :; done",
            "case $x in (a|b) ;; c) d\nesac",
            "echo $(case x in a) :;; esac) $() \"$(echo \")\")\"",
            "echo ${x:-'}'} \"${x:-'}\" \"${x#'\"'}\" $((1+(2))) `a \\`b\\``",
            "cat <<-E; cat <<'F'\n\tif\n\tE\n$(\nF\n",
            "a \\\n b a#b fi",
            "cat <<E\nno end",
            "x=$(cat <<E\n)\nE\n)",
            "if a; then { b; } fi",
        ] {
            assert_eq!(check(script.as_bytes()), Ok(()), "{script}");
        }
    }

    #[test]
    fn names_the_line_of_an_error() {
        for (script, line) in [
            ("if a; then\nb\n", 2),
            ("a\nfi", 2),
            ("a |", 1),
            ("; a", 1),
            ("a;;", 1),
            ("{ }", 1),
            ("{ a }", 1),
            ("(a) b", 1),
            ("echo 'a", 1),
            ("echo \"a", 1),
            ("\necho $(if)", 2),
            ("echo `fi`", 1),
            ("echo ${a", 1),
            ("echo $((1)", 1),
            ("a >", 1),
            ("x=(a b)", 1),
            ("a <(b)", 1),
            ("a <<<b", 1),
            ("for 1 in a; do :; done", 1),
            ("cat <<E\n$(fi)\nE", 2),
            ("a | ! b", 1),
            ("if a; then\r\nb\r\nfi\r\n", 3),
        ] {
            assert_eq!(check(script.as_bytes()).map_err(|error| error.line), Err(line), "{script}");
        }
    }

    #[test]
    fn refuses_deep_nesting() {
        for opening in ["(", "{ ", "$(", "${a:-", "\"$(", "case x in a) ", "f() ", "$((", "cat <<E\n$("] {
            assert!(check(opening.repeat(10_000).as_bytes()).unwrap_err().past_limit, "{opening}");
        }
    }
}
