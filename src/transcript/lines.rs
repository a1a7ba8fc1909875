//! Reading the new lines of a transcript, within bounds on their size.

use std::fs::File;
use std::io;

use crate::disk;
use crate::model::trail::Bookmark;

/// Of more than this, only the start and the end are read.
const MOST_BYTES: u64 = 8 << 20;
/// The start, which has the first request, gets this much of it.
const START_BYTES: u64 = 1 << 20;

/// Visits each whole line after the bookmark, and moves the bookmark past them.
pub fn visit_new(
    file: &File,
    bookmark: &mut Bookmark,
    mut visit: impl FnMut(&[u8]),
) -> io::Result<()> {
    let length = file.metadata()?.len();
    // A file that has shrunk was written anew. Reading it again could bring back redacted text.
    let mut start = bookmark.offset.min(length);
    let mut is_inside_a_line = false;

    if length - start > MOST_BYTES {
        let opening = disk::read_at(file, start, START_BYTES as usize)?;
        visit_whole_lines(&opening, &mut visit);

        start = length - (MOST_BYTES - START_BYTES);
        is_inside_a_line = true;
        bookmark.has_gap = true;
    }

    let bytes = disk::read_at(file, start, (length - start) as usize)?;
    let mut skipped = 0;
    if is_inside_a_line {
        skipped = memchr::memchr(b'\n', &bytes).map_or(bytes.len(), |end| end + 1);
    }

    let visited = visit_whole_lines(&bytes[skipped..], &mut visit);
    bookmark.offset = start + (skipped + visited) as u64;
    Ok(())
}

/// Gives how many bytes the whole lines take. A last one with no end may still be being written.
fn visit_whole_lines(bytes: &[u8], visit: &mut impl FnMut(&[u8])) -> usize {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes) {
        visit(&bytes[start..end]);
        start = end + 1;
    }
    start
}
