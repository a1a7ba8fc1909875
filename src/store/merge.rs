//! The unread events of several files, merged into the ledger's order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::head::Tip;
use super::lines::FileLines;
use super::log_file::{LogFile, Place};
use crate::error::{IoContext, Result};
use crate::event::{Event, Order};

/// How much of the log is sorted at a time: as a rule, and while its events keep coming late.
const SORTED_BYTES: u64 = 256 << 10;
const MOST_SORTED_BYTES: u64 = 8 << 20;

pub struct Merge {
    inputs: Vec<Input>,
    /// The order of each input's next event, with that input's position.
    queue: BinaryHeap<Reverse<(Order, usize)>>,
}

/// One file that has unread lines.
struct Input {
    file: usize,
    lines: FileLines,
    next: Option<ReadEvent>,
}

pub struct ReadEvent {
    pub event: Event,
    pub place: Place,
    /// The whole line, with its line end.
    span: Range<u64>,
}

impl Merge {
    pub fn new(files: &mut [LogFile]) -> Result<Self> {
        let mut merge = Self {
            inputs: Vec::new(),
            queue: BinaryHeap::new(),
        };
        for (position, file) in files.iter().enumerate() {
            if !file.unread().is_empty() {
                merge.inputs.push(Input {
                    file: position,
                    lines: FileLines::of_file(&file.path, file.unread()),
                    next: None,
                });
            }
        }

        for input in 0..merge.inputs.len() {
            merge.read_ahead(input, files)?;
        }
        Ok(merge)
    }

    pub fn is_finished(&self) -> bool {
        self.queue.is_empty()
    }

    /// The next events, about `bytes` of them at most, sorted. A file of received events need not be
    /// in order, and each event that is folded late costs a second fold of its feature.
    pub fn next_in_order(&mut self, files: &mut [LogFile], bytes: u64) -> Result<Vec<ReadEvent>> {
        let mut events = Vec::new();
        let mut taken = 0;
        let mut latest = Order::default();

        while let Some(read) = self.next(files)? {
            taken += u64::from(read.place.length);
            latest = latest.max(read.event.order());
            events.push(read);

            // The batch grows while the next event belongs before one that is in it already.
            let next = self.queue.peek();
            let is_next_late = next.is_some_and(|Reverse((order, _))| *order < latest);
            let most = if is_next_late {
                MOST_SORTED_BYTES
            } else {
                bytes.min(SORTED_BYTES)
            };
            if taken >= most {
                break;
            }
        }

        events.sort_by_key(|read| read.event.order());
        Ok(events)
    }

    /// The next event. Its file's cursor moves past it.
    fn next(&mut self, files: &mut [LogFile]) -> Result<Option<ReadEvent>> {
        let Some(Reverse((_, input))) = self.queue.pop() else {
            return Ok(None);
        };
        let Some(read) = self.inputs[input].next.take() else {
            return Ok(None);
        };

        let cursor = &mut files[read.place.file as usize].cursor;
        cursor.line = read.span.clone();
        cursor.tip = Some(Tip::of(&read.event));

        self.read_ahead(input, files)?;
        Ok(Some(read))
    }

    /// Queues the input's next event. The cursor moves past blank and damaged lines on the way.
    fn read_ahead(&mut self, position: usize, files: &mut [LogFile]) -> Result<()> {
        let input = &mut self.inputs[position];
        let file = &mut files[input.file];

        while let Some(line) = input.lines.next_line().doing("read", &file.path)? {
            if line.is_blank() {
                file.cursor.line.end = line.span.end;
                continue;
            }

            match Event::parse(line.content) {
                Ok(event) => {
                    self.queue.push(Reverse((event.order(), position)));
                    let place = Place {
                        file: input.file as u32,
                        offset: line.offset,
                        length: line.content.len() as u32,
                    };
                    input.next = Some(ReadEvent {
                        event,
                        place,
                        span: line.span,
                    });
                    break;
                }
                // It stays unread: another process may be writing it just now.
                Err(_) if line.is_torn(file.length) => break,
                Err(_) => {
                    file.cursor.damaged_lines += 1;
                    file.cursor.line = line.span;
                }
            }
        }
        Ok(())
    }
}
