//! Cuts Markdown into its top-level pieces: list items, table rows, code and paragraphs.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A piece of the text, by where it or its cells are.
pub enum Piece {
    Bullet(Range<usize>),
    /// The head of a table.
    Titles(Vec<Range<usize>>),
    Row(Vec<Range<usize>>),
    Code {
        /// The whole block, with its fence.
        span: Range<usize>,
        content: String,
    },
    Paragraph(Range<usize>),
}

/// The top-level pieces of the text. Whatever the parser passes over comes back as a paragraph.
pub fn pieces(text: &str, options: Options) -> Vec<Piece> {
    let mut cutter = Cutter {
        text,
        ..Cutter::default()
    };
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        cutter.take_event(event, span);
    }

    cutter.add_uncovered_before(text.len());
    cutter.pieces
}

#[derive(Default)]
struct Cutter<'a> {
    text: &'a str,
    pieces: Vec<Piece>,
    /// How many of the parser's tags are open.
    depth: usize,
    /// All the text before this position is accounted for.
    covered: usize,
    /// Whether the open top-level tag is a list.
    in_list: bool,
}

impl Cutter<'_> {
    fn take_event(&mut self, event: Event, span: Range<usize>) {
        if self.depth == 0 && span.end > self.covered {
            self.add_uncovered_before(span.start);
            self.covered = span.end;
        }

        match event {
            Event::Start(tag) => {
                self.start(&tag, span);
                self.depth += 1;
            }
            Event::End(tag) => {
                self.depth -= 1;
                if tag == TagEnd::TableRow && self.depth == 1 {
                    self.end_row(span);
                }
            }
            Event::Text(line) => {
                if let Some(Piece::Code { content, .. }) = self.pieces.last_mut() {
                    content.push_str(&line);
                }
            }
            _ => {}
        }
    }

    fn add_uncovered_before(&mut self, position: usize) {
        let end = position.max(self.covered);
        self.pieces.push(Piece::Paragraph(self.covered..end));
    }

    fn start(&mut self, tag: &Tag, span: Range<usize>) {
        if self.depth == 0 {
            self.in_list = matches!(tag, Tag::List(_));
        }

        match (self.depth, tag) {
            // A list is covered item by item.
            (0, Tag::List(_)) => self.covered = span.start,
            (0, Tag::Table(_)) => {}
            (0, Tag::CodeBlock(_)) => self.pieces.push(Piece::Code {
                span,
                content: String::new(),
            }),
            (0, _) => self.pieces.push(Piece::Paragraph(span)),
            (1, Tag::Item) if self.in_list => {
                self.add_uncovered_before(span.start);
                self.covered = self.covered.max(span.end);
                self.pieces.push(Piece::Bullet(span));
            }
            (1, Tag::TableHead) => self.pieces.push(Piece::Titles(Vec::new())),
            (1, Tag::TableRow) => self.pieces.push(Piece::Row(Vec::new())),
            (2, Tag::TableCell) => {
                if let Some(Piece::Titles(cells) | Piece::Row(cells)) = self.pieces.last_mut() {
                    cells.push(span);
                }
            }
            _ => {}
        }
    }

    /// The parser drops the cells beyond the header's count, but they are someone's words. They
    /// become one last cell.
    fn end_row(&mut self, row: Range<usize>) {
        let Some(Piece::Row(cells)) = self.pieces.last_mut() else {
            return;
        };

        let parsed_end = cells.last().map_or(row.start, |cell| cell.end).min(row.end);
        let rest = self.text[parsed_end..row.end]
            .trim_end()
            .trim_end_matches('|');
        let end = parsed_end + rest.len();
        cells.push(end - rest.trim_start_matches('|').len()..end);
    }
}
