//! Where the two grammars differ. Each tag is spelled again so that MiniJinja's parser reads what
//! Jinja2's would, and what only MiniJinja accepts is rejected.
//!
//! Text becomes string literals, so no rule of MiniJinja's about white space applies.

use unicode_normalization_alignments::is_nfkc;

use super::lexer::{Piece, Token, Word};
use super::{LONG_INTEGER, Line};
use crate::jinja::TemplateError;
use crate::jinja::error::{Result, bad_syntax, unsupported};

/// Ends the names that we make up or disguise. A middle dot is legal in a name, and no template has one.
const MARK: char = '·';

/// The filter that stands for a call of another filter's result, as in `x|default(f)(1)`.
pub(crate) const CALL: &str = "call·";

/// The name as the user wrote it.
pub(crate) fn original_name(name: &str) -> &str {
    name.trim_end_matches(MARK)
}

pub(super) fn respell(pieces: &[Piece]) -> Result<String, TemplateError> {
    let mut speller = Speller { out: String::new(), line: 1 };
    for piece in pieces {
        match piece {
            Piece::Text(line, text) => speller.text(*line, text),
            Piece::Output(words) => {
                speller.output(words).map_err(|error| TemplateError::at(speller.line, error))?
            }
            Piece::Statement(words) => {
                speller.statement(words).map_err(|error| TemplateError::at(speller.line, error))?
            }
        }
    }
    Ok(speller.out)
}

struct Speller {
    out: String,
    line: Line,
}

/// What can come next in an expression. It tells a keyword from a name, and a sign from an operator.
#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Operand,
    Operator,
    Attribute,
    FilterName,
    FilterArguments,
    TestName,
    TestArguments,
    /// An operator, or a call of the result.
    AfterArguments,
    /// The `in` of `not in`.
    In,
}

/// An open bracket.
struct Bracket {
    /// What can come once it closes.
    then: Expecting,
    /// Where a subscript's inside begins in the output.
    subscript: Option<usize>,
    has_comma: bool,
}

impl Speller {
    fn push(&mut self, text: &str) {
        self.out.extend([text, " "]);
    }

    fn go_to(&mut self, line: Line) {
        self.out.extend((self.line..line).map(|_| '\n'));
        self.line = line;
    }

    fn open(&mut self, delimiter: &str, line: Line) {
        self.push(delimiter);
        self.go_to(line);
    }

    fn string(&mut self, text: &str) {
        self.out.push('"');
        for character in text.chars() {
            match character {
                '\n' => self.out.push_str("\\n"),
                '"' | '\\' => self.out.extend(['\\', character]),
                _ => self.out.push(character),
            }
        }
        self.push("\"");
    }

    fn text(&mut self, first: Line, text: &str) {
        for (text, line) in text.split_inclusive('\n').zip(first..=Line::MAX) {
            self.open("{{", line);
            self.string(text);
            self.out.push_str("}}");
        }
    }

    fn output(&mut self, words: &[Word]) -> Result<()> {
        self.open("{{", words[0].line);
        self.tuple(&words[1..])?;
        self.out.push_str("}}");
        Ok(())
    }

    fn statement(&mut self, words: &[Word]) -> Result<()> {
        let [_, Word { line, token: Token::Name(keyword) }, words @ ..] = words else {
            self.go_to(words[0].line);
            return Err(bad_syntax("a tag must begin with its name"));
        };
        if *keyword == "print" {
            return self.print(*line, words);
        }
        self.open("{%", *line);
        self.push(keyword);
        // A tag that opens a block may end in a colon, as in Python.
        let header = if ends_with(words, ":") { &words[..words.len() - 1] } else { words };
        match *keyword {
            "if" | "elif" if find(header, Token::Name("if")).is_none() => self.tuple(header),
            "for" => self.for_loop(header),
            "set" => self.set(words, header),
            "with" => self.with(words),
            "macro" if header.first().is_some_and(is_constant) => {
                Err(bad_syntax("a macro cannot have the name of a constant"))
            }
            "macro" | "call" => self.signature(header, usize::from(*keyword == "macro")),
            "filter" => self.words(header, Expecting::FilterName),
            "if" | "elif" | "else" | "autoescape" | "block" | "generation" => {
                self.words(header, Expecting::Operand)
            }
            "from" | "import"
                if words
                    .array_windows()
                    .any(|[word, name]| word.token == Token::Name("as") && is_constant(name)) =>
            {
                Err(bad_syntax("cannot assign to this"))
            }
            "break" | "continue" | "extends" | "from" | "import" | "include" => {
                self.words(words, Expecting::Operand)
            }
            _ if keyword.starts_with("end") => self.words(words, Expecting::Operand),
            _ => Err(bad_syntax(format_args!("unknown tag `{keyword}`"))),
        }?;
        self.out.push_str("%}");
        Ok(())
    }

    /// `{% print a, b %}` is `{{ a }}{{ b }}`.
    fn print(&mut self, line: Line, mut words: &[Word]) -> Result<()> {
        while !words.is_empty() {
            let comma = find(words, Token::Symbol(",")).filter(|&at| at + 1 < words.len());
            self.open("{{", line.max(self.line));
            self.words(&words[..comma.unwrap_or(words.len())], Expecting::Operand)?;
            self.out.push_str("}}");
            words = comma.map_or(&[], |at| &words[at + 1..]);
        }
        Ok(())
    }

    fn for_loop(&mut self, words: &[Word]) -> Result<()> {
        let at = find(words, Token::Name("in")).ok_or_else(|| bad_syntax("a `for` tag needs `in`"))?;
        let (target, rest) = (&words[..at], &words[at + 1..]);
        if target.is_empty() || ends_with(target, ",") {
            return Err(bad_syntax("expected a name before `in`"));
        }
        let is_recursive = matches!(rest, [.., before, last] if last.token == Token::Name("recursive")
            && !matches!(before.token, Token::Symbol("." | "|" | ",")));
        let end = find(rest, Token::Name("if")).unwrap_or(rest.len() - usize::from(is_recursive));
        if end < rest.len() && ends_with(&rest[..end], ",") {
            return Err(bad_syntax("expected an expression after `,`"));
        }
        self.words(target, Expecting::Operand)?;
        self.push("in");
        self.tuple(&rest[..end])?;
        self.words(&rest[end..], Expecting::Operator)
    }

    fn set(&mut self, words: &[Word], header: &[Word]) -> Result<()> {
        let assignment = find(words, Token::Symbol("="));
        let target = &header[..assignment.or(find(header, Token::Symbol("|"))).unwrap_or(header.len())];
        let is_dot = |word: &Word| word.token == Token::Symbol(".");
        if target.is_empty()
            || target.iter().filter(|word| is_dot(word)).count()
                > outermost(target).filter(|(_, word)| is_dot(word)).count()
        {
            return Err(bad_syntax("cannot assign to this"));
        }
        self.words(if assignment.is_some() { words } else { header }, Expecting::Operand)
    }

    /// Brackets each target, which may be a tuple.
    fn with(&mut self, mut words: &[Word]) -> Result<()> {
        while let Some(assignment) = find(words, Token::Symbol("=")) {
            let end =
                find(&words[assignment..], Token::Symbol(",")).map_or(words.len(), |at| assignment + at + 1);
            if ends_with(&words[..assignment], ",") {
                return Err(bad_syntax("expected a name before `=`"));
            }
            self.tuple(&words[..assignment])?;
            self.words(&words[assignment..end], Expecting::Operator)?;
            words = &words[end..];
        }
        self.words(words, Expecting::Operand)
    }

    /// A macro or call block, whose parameters would open at word `start`.
    fn signature(&mut self, words: &[Word], start: usize) -> Result<()> {
        if words.get(start).is_some_and(|word| word.token == Token::Symbol("("))
            && let Some(end) = find(words, Token::Symbol(")"))
        {
            if ends_with(&words[..end], ",") {
                return Err(bad_syntax("expected a parameter after `,`"));
            }
            self.words(&words[..=end], Expecting::Operand)?;
            return self.words(&words[end + 1..], Expecting::Operand);
        }
        self.words(words, Expecting::Operand)
    }

    /// An expression where a tuple needs no brackets.
    fn tuple(&mut self, words: &[Word]) -> Result<()> {
        let is_bare = find(words, Token::Symbol(",")).is_some();
        self.out.extend(is_bare.then_some('('));
        self.words(words, Expecting::Operand)?;
        self.out.extend(is_bare.then_some(')'));
        Ok(())
    }

    fn words(&mut self, words: &[Word], mut expecting: Expecting) -> Result<()> {
        let mut brackets = Vec::new();
        for (position, word) in words.iter().enumerate() {
            self.go_to(word.line);
            let is_keyword_argument = brackets.len() > usize::from(word.token == Token::Symbol(")"))
                && words.get(position + 1).is_some_and(|next| next.token == Token::Symbol("="));
            expecting = match &word.token {
                Token::Name(name) => self.name(name, expecting, is_keyword_argument)?,
                _ if is_keyword_argument => return Err(bad_syntax("unexpected `=`")),
                Token::Symbol(symbol) => self.symbol(symbol, expecting, &mut brackets)?,
                Token::String(text) => {
                    self.string(text);
                    Expecting::Operator
                }
                Token::Number(number)
                    if number.starts_with(LONG_INTEGER)
                        && !matches!(expecting, Expecting::Operand | Expecting::TestArguments) =>
                {
                    return Err(unsupported("an integer past 128 bits in this place"));
                }
                Token::Number(number) => {
                    self.push(number);
                    Expecting::Operator
                }
            };
        }
        Ok(())
    }

    fn name(&mut self, name: &str, expecting: Expecting, is_keyword_argument: bool) -> Result<Expecting> {
        use Expecting::*;
        if name.contains(MARK) {
            return Err(unsupported(format_args!("`{MARK}` in a name")));
        }
        // Names become Python's, and Python takes `ﬁ` for `fi`.
        if expecting != Attribute && !name.is_ascii() && !is_nfkc(name) {
            return Err(unsupported(format_args!("the name '{name}', which is not in NFKC form,")));
        }
        self.out.push_str(name);
        let next = match (expecting, name) {
            (Attribute, _) => Operator,
            (FilterName, _) => FilterArguments,
            (TestName, "not") => TestName,
            (TestName, _) => TestArguments,
            (Operand, "not") if !is_keyword_argument => Operand,
            (TestArguments, "is") => return Err(bad_syntax("tests cannot be chained with `is`")),
            (TestArguments, "and" | "or" | "else") => Operand,
            // MiniJinja reserves these names, and Jinja2 does not.
            (Operand | TestArguments, _) => {
                self.out
                    .extend((is_keyword_argument || matches!(name, "loop" | "self" | "in")).then_some(MARK));
                Operator
            }
            (_, "is") => TestName,
            (_, "not") => In,
            _ => Operand,
        };
        self.out.push(' ');
        Ok(next)
    }

    fn symbol(
        &mut self,
        symbol: &str,
        expecting: Expecting,
        brackets: &mut Vec<Bracket>,
    ) -> Result<Expecting> {
        use Expecting::*;
        match (expecting, symbol) {
            // MiniJinja has no unary plus. Two minuses check and convert the operand just as it does.
            (Operand, "+") => {
                self.push("- -");
                return Ok(Operand);
            }
            // MiniJinja would take the sign for the start of the test's argument.
            (TestArguments, "+" | "-") => self.push("()"),
            (AfterArguments, "(") => self.out.extend(["|", CALL]),
            (_, ",") => brackets.last_mut().into_iter().for_each(|bracket| bracket.has_comma = true),
            (_, ")" | "]" | "}") => {
                let Some(bracket) = brackets.pop() else {
                    return Err(bad_syntax(format_args!("unexpected `{symbol}`")));
                };
                // `a[1, 2]` and `a[]` have a tuple as their key.
                if let Some(start) =
                    bracket.subscript.filter(|&start| bracket.has_comma || start == self.out.len())
                {
                    if self.out.trim_end().ends_with(',') {
                        return Err(bad_syntax("expected an expression after `,`"));
                    }
                    self.out.replace_range(start - 1..start, "(");
                    self.push(")");
                }
                self.push(symbol);
                return Ok(bracket.then);
            }
            _ => {}
        }
        self.push(symbol);
        if matches!(symbol, "(" | "[" | "{") {
            let takes_arguments =
                symbol == "(" && matches!(expecting, FilterArguments | TestArguments | AfterArguments);
            let subscript = (symbol == "[" && expecting == Operator).then_some(self.out.len());
            brackets.push(Bracket {
                then: if takes_arguments { AfterArguments } else { Operator },
                subscript,
                has_comma: false,
            });
        }
        Ok(match (expecting, symbol) {
            (FilterArguments, ".") | (_, "|") => FilterName,
            (TestArguments, ".") => TestName,
            (_, ".") => Attribute,
            _ => Operand,
        })
    }
}

/// The words outside all brackets, and the outermost brackets themselves.
fn outermost<'w, 's>(words: &'w [Word<'s>]) -> impl Iterator<Item = (usize, &'w Word<'s>)> {
    let mut depth = 0;
    words.iter().enumerate().filter(move |(_, word)| {
        let before = depth;
        depth += i32::from(matches!(word.token, Token::Symbol("(" | "[" | "{")));
        depth -= i32::from(matches!(word.token, Token::Symbol(")" | "]" | "}")));
        before.min(depth) == 0
    })
}

/// Where a token first stands outside all brackets, and not as an attribute.
fn find(words: &[Word], token: Token) -> Option<usize> {
    outermost(words)
        .find(|&(at, word)| word.token == token && !ends_with(&words[..at], "."))
        .map(|(at, _)| at)
}

fn is_constant(word: &Word) -> bool {
    matches!(
        word.token,
        Token::Number(_) | Token::Name("true" | "false" | "none" | "True" | "False" | "None")
    )
}

fn ends_with(words: &[Word], symbol: &str) -> bool {
    words.last().is_some_and(|word| word.token == Token::Symbol(symbol))
}
