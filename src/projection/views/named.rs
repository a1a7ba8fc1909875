//! A write may name any path for a view, and something else may have come to live there since.

use std::io::Read;

use crate::disk;
use crate::document::stamp;
use crate::limits;
use crate::project::Project;
use crate::projection::view::existing_file;
use crate::text::decode::decode;

/// Whether the path holds a file that has nothing to do with handoffs, and must be left alone.
/// `is_handoff` judges the start of a file that is not blank, and has no stamp of ours.
pub fn is_foreign(project: &Project, name: &str, is_handoff: impl Fn(&str) -> bool) -> bool {
    let file = existing_file(project, name).and_then(|path| disk::open_regular(&path).ok());
    let Some(file) = file else {
        return false;
    };

    let mut start = Vec::new();
    let mut limited = file.take(limits::DOCUMENT_BYTES as u64);
    let _ = limited.read_to_end(&mut start);

    // The start of a longer file may end in the middle of a character.
    let text =
        decode(name, &start).unwrap_or_else(|_| String::from_utf8_lossy(&start).into_owned());

    let is_blank = text.chars().all(|c| c.is_whitespace() || c == '\0');
    !is_blank && stamp::read(&text).is_none() && !is_handoff(&text)
}
