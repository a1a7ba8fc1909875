//! Tells whose member a name is, so that `B.run` is not found in class `A`.
//!
//! No language is parsed. A line lies inside the declarations above it that are indented less,
//! which holds for formatted code in nearly every language.

use std::path::Path;

const SEPARATORS: [&str; 5] = ["::", "->", ".", "#", ":"];
/// These stand for whichever type or module they are written in.
const SELF_WORDS: [&str; 6] = ["self", "Self", "this", "cls", "crate", "super"];

const TYPE_KEYWORDS: &str = "class struct enum trait interface impl extension protocol record \
                             object union type message service model table TABLE";
const OTHER_KEYWORDS: &str = "mod module defmodule namespace const let var val";
const FUNCTION_KEYWORDS: &str = "def fn func fun function";
/// What follows one of these in a declaration is no longer its name.
const NAME_ENDS: [&str; 7] = ["(", "{", "=", "<", ": ", " extends ", " implements "];
const COMMENT_OPENERS: [&str; 6] = ["//", "/*", "* ", "# ", "-- ", "\"\"\""];

const PROSE_EXTENSIONS: &str = "md markdown mdx rst txt adoc asciidoc org rdoc";
const PROSE_NAMES: &str = "changelog changes history news readme todo notes";

/// Whether the file tells of code, and so defines none.
pub fn is_prose(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, extension)) => is_one_of(PROSE_EXTENSIONS, extension) && stem != "cmakelists",
        None => is_one_of(PROSE_NAMES, &name),
    }
}

/// The last part of a name such as `Queue::push`, and whose it is.
pub struct Member {
    pub name: String,
    /// The type or module; none if the qualifier is a file's path, or a word such as `self`.
    owner: Option<String>,
    /// Whether a function of that name that belongs to no type counts too.
    pub accepts_free_function: bool,
}

/// A declaration that later lines may lie inside.
struct Block {
    indent: usize,
    is_type: bool,
    is_owner: bool,
    /// Whether any line that is indented no more than it ends it, as in YAML.
    ends_by_indent: bool,
}

impl Member {
    /// `None` if the name is not qualified.
    pub fn parse(qualified: &str) -> Option<Self> {
        let start = qualified.rfind([':', '.', '#', '>'])? + 1;
        let (before, name) = qualified.split_at(start);
        let qualifier = without_separator(before)?;
        if !name.starts_with(is_word_char) || name.contains(' ') {
            return None;
        }

        Some(Self {
            name: name.to_owned(),
            owner: owner_in(qualifier, &before[qualifier.len()..]).map(str::to_owned),
            accepts_free_function: false,
        })
    }

    pub fn has_owner(&self) -> bool {
        self.owner.is_some()
    }

    /// The numbers of the lines of a file that define the member, or name it with its owner.
    pub fn lines_in(&self, path: &str, text: &str) -> Vec<u64> {
        let owner = self.owner.as_deref().unwrap_or_default();
        let is_owners_file = is_module_named(owner, path, text);

        // Most files that have a common name such as `new` never speak of its owner.
        let may_hold_it = is_owners_file
            || self.accepts_free_function
            || text
                .to_ascii_lowercase()
                .contains(&owner.to_ascii_lowercase());
        if !may_hold_it {
            return Vec::new();
        }

        let mut numbers = Vec::new();
        let mut blocks: Vec<Block> = Vec::new();
        let mut in_owners_section = false;
        for (number, line) in (1..).zip(text.lines()) {
            let code = line.trim();
            if code.is_empty() || COMMENT_OPENERS.iter().any(|mark| code.starts_with(mark)) {
                continue;
            }

            let indent = line.len() - line.trim_start().len();
            blocks.retain(|block| !block.ends_by_indent || block.indent < indent);
            let opened = block_opened_by(code, indent, owner);
            if opened.is_some() || code.starts_with('}') || code == "end" {
                blocks.retain(|block| block.indent < indent);
            }

            // In TOML and INI files, a line such as `[server]` owns the keys below it.
            if line.starts_with('[') && code.ends_with(']') {
                in_owners_section = words(code).last() == Some(owner);
            }

            if code.contains(&self.name) {
                let around = || blocks.iter().filter(|block| block.indent < indent);
                let in_owner = around().chain(&opened).any(|block| block.is_owner);
                let in_a_type = around().any(|block| block.is_type) || go_receiver(code).is_some();
                let is_free = is_owners_file || self.is_accepted_function(code);

                let owner_is_implied = in_owner || in_owners_section || (is_free && !in_a_type);
                if self.is_named_in(code, owner, owner_is_implied) {
                    numbers.push(number);
                }
            }
            blocks.extend(opened);
        }
        numbers
    }

    fn is_accepted_function(&self, code: &str) -> bool {
        if !self.accepts_free_function {
            return false;
        }

        let mut pairs = words(code).zip(words(code).skip(1));
        pairs.any(|(keyword, name)| is_one_of(FUNCTION_KEYWORDS, keyword) && name == self.name)
    }

    /// Whether the line has the member after its owner, or bare where the owner is implied.
    fn is_named_in(&self, code: &str, owner: &str, owner_is_implied: bool) -> bool {
        code.match_indices(&self.name).any(|(at, name)| {
            let before = &code[..at];
            if before.ends_with(is_word_char) || code[at + name.len()..].starts_with(is_word_char) {
                return false;
            }

            match without_separator(before).map(last_name) {
                Some(qualifier) if qualifier == owner => true,
                Some("exports") | None => owner_is_implied,
                Some(qualifier) => owner_is_implied && SELF_WORDS.contains(&qualifier),
            }
        })
    }
}

fn owner_in<'a>(qualifier: &'a str, separator: &str) -> Option<&'a str> {
    // In `src/a.py::run` the qualifier is a file, and in `src/a.py::B::run` it is not.
    let last_part = qualifier.rsplit(':').next().unwrap_or(qualifier);
    if separator.starts_with(':') && last_part.contains(['.', '/']) {
        return None;
    }

    let owner = last_name(qualifier);
    (!owner.is_empty() && !SELF_WORDS.contains(&owner)).then_some(owner)
}

fn without_separator(text: &str) -> Option<&str> {
    SEPARATORS
        .iter()
        .find_map(|separator| text.strip_suffix(separator))
}

/// The name that the text ends with, as in `a.B`, `Queue<T>`, `(*Queue)`, `B()` or `B.prototype`.
fn last_name(text: &str) -> &str {
    let mut text = text.strip_suffix(".prototype").unwrap_or(text);
    if text.ends_with('>')
        && let Some((name, _parameters)) = text.rsplit_once('<')
    {
        text = name;
    }

    let text = text.trim_end_matches(['(', ')', ':']);
    text.rsplit(|c| !is_word_char(c)).next().unwrap_or_default()
}

/// Whether the file is the module or package of this name, or lies in it.
fn is_module_named(owner: &str, path: &str, text: &str) -> bool {
    let path = Path::new(path).with_extension("");
    let is_its_name = |part: &std::ffi::OsStr| {
        let part = part.to_string_lossy().replace('-', "_");
        part.eq_ignore_ascii_case(owner)
    };
    let declares_package = |line: &str| line.starts_with("package ") && has_word(line, owner);

    path.iter().any(is_its_name) || text.lines().any(declares_package)
}

fn block_opened_by(code: &str, indent: usize, owner: &str) -> Option<Block> {
    let block = |is_type, names| Block {
        indent,
        is_type,
        is_owner: has_word(names, owner),
        ends_by_indent: false,
    };

    if let Some(receiver) = go_receiver(code) {
        return Some(block(true, last_type_in(receiver)));
    }
    if let Some((keyword, rest)) = split_at_keyword(code) {
        // `impl<T> Display for Queue<T>` gives members to both of its names.
        let names = if keyword == "impl" {
            rest.split('{').next().unwrap_or(rest)
        } else {
            declared_name(rest)
        };
        return Some(block(is_one_of(TYPE_KEYWORDS, keyword), names));
    }

    // An object or a table of settings has no keyword: `api = {`, `server:`.
    let opens_block = code.ends_with(['{', ':']) && !code.contains('(');
    if !opens_block || !has_word(code, owner) {
        return None;
    }
    Some(Block {
        ends_by_indent: true,
        ..block(false, declared_name(code))
    })
}

/// For `func (q *Queue) Push()`, `q *Queue`.
fn go_receiver(code: &str) -> Option<&str> {
    let (receiver, _) = code.strip_prefix("func (")?.split_once(')')?;
    Some(receiver)
}

fn last_type_in(receiver: &str) -> &str {
    last_name(receiver.split('[').next().unwrap_or(receiver))
}

/// The keyword of a declaration, and what follows it. Only modifiers may come before it.
fn split_at_keyword(code: &str) -> Option<(&str, &str)> {
    let mut rest = code;
    while let Some((word, after)) = rest.split_once([' ', '<']) {
        let lists = [TYPE_KEYWORDS, OTHER_KEYWORDS, FUNCTION_KEYWORDS];
        if lists.iter().any(|list| is_one_of(list, word)) {
            return Some((word, after));
        }
        if word.contains(['=', '"', '\'', '.', ',', ':']) {
            return None;
        }
        rest = after;
    }
    None
}

fn declared_name(text: &str) -> &str {
    let end = NAME_ENDS.iter().filter_map(|end| text.find(end)).min();
    &text[..end.unwrap_or(text.len())]
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c))
        .filter(|word| !word.is_empty())
}

/// Case is ignored, since a hint may name an instance: `queue.push` for `Queue`.
fn has_word(text: &str, word: &str) -> bool {
    words(text).any(|own| own.eq_ignore_ascii_case(word))
}

fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
