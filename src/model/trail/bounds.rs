//! How much of each text a trail keeps.

use crate::text::secrets::Secrets;

pub const REQUEST_BYTES: usize = 6000;
pub const ANSWER_BYTES: usize = 3000;
pub const SUMMARY_BYTES: usize = 8000;
pub const COMMAND_BYTES: usize = 400;
/// For a to-do, or the message of an error.
pub const LINE_BYTES: usize = 300;

const NOTE_BYTES: usize = 50;
const OUTPUT_BYTES: usize = 1000;
const OUTPUT_LINES: usize = 15;
/// This much more is masked than is kept, so that the cut leaves no part of a secret.
const MARGIN_BYTES: usize = 8000;

/// The text, masked. If it is over `bytes` long, its middle gives way to a note that says so.
pub fn masked_within(text: &str, bytes: usize, secrets: &Secrets) -> String {
    let masked = secrets.mask(text.trim());
    if masked.len() <= bytes {
        return masked.into_owned();
    }

    // With room left for the note, a text that was cut once is not cut again.
    let room = bytes - NOTE_BYTES;
    let head = masked.floor_char_boundary(room * 2 / 3);
    let tail = masked.ceil_char_boundary(masked.len() - room / 3);
    let left_out = tail - head;
    format!(
        "{} [… {left_out} bytes left out …] {}",
        &masked[..head],
        &masked[tail..]
    )
}

/// The last lines of a command's output, masked and without its colours.
pub fn output_end(output: &str, secrets: &Secrets) -> String {
    let output = output.trim_end();
    let near_the_end = last_bytes(output, OUTPUT_BYTES + MARGIN_BYTES);
    let plain = without_terminal_codes(near_the_end);
    let masked = secrets.mask(&plain);

    let lines: Vec<_> = masked.lines().filter(|it| !it.trim().is_empty()).collect();
    let first = lines.len().saturating_sub(OUTPUT_LINES);
    let last_lines = lines[first..].join("\n");

    // If the limit on bytes cuts into a line, the rest of that line goes too.
    let end = last_bytes(&last_lines, OUTPUT_BYTES);
    match end.split_once('\n') {
        Some((_, whole_lines)) if end.len() < last_lines.len() => whole_lines.to_owned(),
        _ => end.to_owned(),
    }
}

fn last_bytes(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Leaves out the codes for colours, and what a progress bar has written over.
fn without_terminal_codes(output: &str) -> String {
    let mut plain = String::new();

    for line in output.lines() {
        let shown = line.trim_end().rsplit('\r').next().unwrap_or_default();
        let mut pieces = shown.split("\u{1b}[");
        plain.extend(pieces.next());
        for piece in pieces {
            // A code ends with its first letter.
            if let Some((_, text)) = piece.split_once(|c: char| c.is_ascii_alphabetic()) {
                plain.push_str(text);
            }
        }
        plain.push('\n');
    }
    plain
}
