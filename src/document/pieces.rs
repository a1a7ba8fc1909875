//! Cuts Markdown into its top-level pieces: list items, table rows, code and paragraphs.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub enum Piece {
    Bullet(Range<usize>),
    Titles(Vec<Range<usize>>),
    Row(Vec<Range<usize>>),
    Code(Range<usize>, String),
    Paragraph(Range<usize>),
}

/// The top-level pieces of the text. Whatever the parser passes over comes back as a paragraph.
pub fn pieces(text: &str, tables: bool) -> Vec<Piece> {
    let (mut pieces, mut depth, mut covered) = (Vec::new(), 0, 0);
    let options = if tables {
        Options::ENABLE_TABLES
    } else {
        Options::empty()
    };
    let (mut in_list, mut in_row, mut in_code) = (false, false, false);
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        if depth == 0 && span.end > covered {
            pieces.push(Piece::Paragraph(covered..span.start.max(covered)));
            covered = span.end;
        }
        match (&event, depth, pieces.last_mut()) {
            (Event::Start(Tag::List(_)), 0, _) => (in_list, covered) = (true, span.start),
            (Event::Start(Tag::Table(_)), 0, _) => in_list = false,
            (Event::Start(Tag::CodeBlock(_)), 0, _) => {
                in_code = true;
                pieces.push(Piece::Code(span, String::new()));
            }
            (Event::Start(_), 0, _) => pieces.push(Piece::Paragraph(span)),
            (Event::Start(Tag::Item), 1, _) if in_list => {
                pieces.extend([
                    Piece::Paragraph(covered..span.start.max(covered)),
                    Piece::Bullet(span.clone()),
                ]);
                covered = span.end.max(covered);
            }
            (Event::Start(Tag::TableHead), 1, _) => pieces.push(Piece::Titles(Vec::new())),
            (Event::Start(Tag::TableCell), 2, Some(Piece::Titles(cells))) => cells.push(span),
            (Event::Start(Tag::TableRow), 1, _) => {
                in_row = true;
                pieces.push(Piece::Row(Vec::new()));
            }
            (Event::Start(Tag::TableCell), 2, Some(Piece::Row(cells))) if in_row => {
                cells.push(span)
            }
            (Event::End(TagEnd::TableRow), _, Some(Piece::Row(cells))) if in_row => {
                // Cells beyond the header's count are dropped by the parser, but are someone's words.
                let end = cells
                    .last()
                    .map_or(span.start, |cell| cell.end)
                    .min(span.end);
                let rest = text[end..span.end].trim_end().trim_end_matches('|');
                cells.push(end + rest.len() - rest.trim_start_matches('|').len()..end + rest.len());
                in_row = false;
            }
            (Event::End(TagEnd::CodeBlock), ..) => in_code = false,
            (Event::Text(line), _, Some(Piece::Code(_, code))) if in_code => code.push_str(line),
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    pieces.push(Piece::Paragraph(covered..text.len()));
    pieces
}
