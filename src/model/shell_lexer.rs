//! Splits a shell script into words and operators. Whatever it cannot work out, it marks as unknown.

/// Stands in a word for text that is known only at run time.
pub const UNKNOWN: char = '$';

#[derive(Debug, PartialEq)]
pub enum Token {
    Word(RawWord),
    /// `;`, a line break, `&`, `&&`, `||`, `|`, `(` or `)`.
    Operator(&'static str),
    /// A redirection. The next word is its target.
    Redirect {
        writes: bool,
        reads_file: bool,
    },
}

#[derive(Debug, Default, PartialEq)]
pub struct RawWord {
    pub parts: Vec<WordPart>,
    pub quoted: bool,
}

#[derive(Debug, PartialEq)]
pub enum WordPart {
    Text(String),
    Variable(String),
    /// Arithmetic, or an expansion with a default or a pattern.
    Computed,
    /// The output of a command, with that command's text.
    Output(String),
}

impl RawWord {
    fn push(&mut self, c: char) {
        match self.parts.last_mut() {
            Some(WordPart::Text(text)) => text.push(c),
            _ => self.parts.push(WordPart::Text(c.to_string())),
        }
    }

    /// The word's text, if it could be a keyword.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [WordPart::Text(text)] if !self.quoted => Some(text),
            _ => None,
        }
    }
}

struct Lexer<'a> {
    rest: &'a str,
    tokens: Vec<Token>,
    /// The end markers of here-documents whose bodies begin on the next line.
    here_documents: Vec<String>,
}

/// `None` if a quote or bracket is never closed.
pub fn tokenize(script: &str) -> Option<Vec<Token>> {
    let mut lexer = Lexer { rest: script, tokens: Vec::new(), here_documents: Vec::new() };
    while !lexer.rest.is_empty() {
        lexer.token()?;
    }
    Some(lexer.tokens)
}

impl Lexer<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn token(&mut self) -> Option<()> {
        if self.eat(" ") || self.eat("\t") || self.eat("\\\n") {
        } else if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        } else if self.eat("\n") {
            self.skip_here_documents();
            self.tokens.push(Token::Operator("\n"));
        } else if self.redirection()? {
        } else if let Some(operator) =
            ["&&", "||", ";", "&", "|", "(", ")"].into_iter().find(|operator| self.eat(operator))
        {
            self.tokens.push(Token::Operator(operator));
        } else {
            let word = self.word()?;
            self.tokens.push(Token::Word(word));
        }
        Some(())
    }

    fn redirection(&mut self) -> Option<bool> {
        let start = self.rest;
        self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", ">|", "<&", "<>", ">", "<"];
        match operators.into_iter().find(|operator| self.eat(operator)) {
            Some("<<" | "<<-") => {
                self.rest = self.rest.trim_start_matches([' ', '\t']);
                let Some(WordPart::Text(marker)) = self.word()?.parts.pop() else { return None };
                self.here_documents.push(marker);
                self.tokens
                    .extend([Token::Redirect { writes: false, reads_file: false }, Token::Word(RawWord::default())]);
            }
            Some(operator) => self.tokens.push(Token::Redirect {
                writes: operator.contains('>') && operator != ">&",
                reads_file: matches!(operator, "<" | "<>" | "<&"),
            }),
            None => self.rest = start,
        }
        Some(self.rest.len() != start.len())
    }

    fn skip_here_documents(&mut self) {
        for marker in std::mem::take(&mut self.here_documents) {
            while !self.rest.is_empty() {
                let line;
                (line, self.rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                if line.trim_start_matches('\t') == marker {
                    break;
                }
            }
        }
    }

    fn word(&mut self) -> Option<RawWord> {
        let mut word = RawWord::default();
        let mut in_quotes = false;
        while in_quotes
            || !(self.rest.is_empty() || self.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>']))
        {
            match self.next()? {
                '"' => (in_quotes, word.quoted) = (!in_quotes, true),
                '\'' if !in_quotes => {
                    let text;
                    (text, self.rest) = self.rest.split_once('\'')?;
                    text.chars().for_each(|c| word.push(c));
                    word.quoted = true;
                }
                '\\' if in_quotes && !self.rest.starts_with(['$', '`', '"', '\\', '\n']) => word.push('\\'),
                '\\' => self.next().filter(|c| *c != '\n').into_iter().for_each(|c| word.push(c)),
                '`' => {
                    let command;
                    (command, self.rest) = self.rest.split_once('`')?;
                    word.parts.push(WordPart::Output(command.to_owned()));
                }
                '$' => word.parts.push(self.expansion()?),
                c => word.push(c),
            }
        }
        Some(word)
    }

    fn expansion(&mut self) -> Option<WordPart> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if self.eat("(") {
            let inner = self.enclosed('(', ')')?;
            return Some(if inner.starts_with('(') { WordPart::Computed } else { WordPart::Output(inner) });
        } else if self.eat("{") {
            let inner = self.enclosed('{', '}')?;
            return Some(if inner.chars().all(is_name) { WordPart::Variable(inner) } else { WordPart::Computed });
        }
        let name;
        (name, self.rest) = self.rest.split_at(self.rest.find(|c| !is_name(c)).unwrap_or(self.rest.len()));
        Some(if name.is_empty() { WordPart::Computed } else { WordPart::Variable(name.to_owned()) })
    }

    fn enclosed(&mut self, open: char, close: char) -> Option<String> {
        let (start, mut depth, mut quote) = (self.rest, 1usize, None);
        while depth > 0 {
            match (self.next()?, quote) {
                ('\\', None | Some('"')) => drop(self.next()),
                (c, Some(opened)) if c == opened => quote = None,
                (c @ ('\'' | '"'), None) => quote = Some(c),
                (c, None) if c == open => depth += 1,
                (c, None) if c == close => depth -= 1,
                _ => {}
            }
        }
        Some(start[..start.len() - self.rest.len() - 1].to_owned())
    }
}
