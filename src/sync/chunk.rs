//! A chunk: some events' lines, named by their hash.

use std::io::Read;

use crate::event::{Event, Hash, MAX_CLOCK};
use crate::limits;

/// Events are added to a chunk until it is this large.
const USUAL_BYTES: usize = 4 << 20;
/// A clock beyond this would leave later events no room to follow it.
const LATEST_CLOCK: u64 = MAX_CLOCK - (1 << 40);

/// Something that a remote holds, checked.
pub enum Arrival {
    Events(Vec<Event>),
    /// What it is called, and why it is refused.
    Refused(String),
}

#[derive(Default)]
pub struct Chunk {
    pub text: String,
}

impl Chunk {
    pub fn name(&self) -> String {
        format!("{:.32}.jsonl", Hash::of(&self.text))
    }

    pub fn add_to(chunks: &mut Vec<Self>, event: &Event) {
        if chunks
            .last()
            .is_none_or(|last| last.text.len() + event.line().len() > USUAL_BYTES)
        {
            chunks.push(Self::default());
        }
        chunks
            .last_mut()
            .into_iter()
            .for_each(|last| last.text.extend([event.line(), "\n"]));
    }

    /// Checks the whole of a chunk, whatever git has done to its line ends.
    pub fn check(name: &str, content: impl Read) -> Arrival {
        let read = || {
            let mut bytes = Vec::new();
            content
                .take(limits::CHUNK_BYTES + 1)
                .read_to_end(&mut bytes)
                .map_err(|error| format!("it cannot be read: {error}"))?;
            if bytes.len() as u64 > limits::CHUNK_BYTES {
                return Err("it is over the limit of 32 MiB for a chunk".to_owned());
            }
            let text = String::from_utf8_lossy(&bytes);
            let chunk = Self {
                text: text
                    .trim_start_matches('\u{feff}')
                    .lines()
                    .filter(|line| !line.is_empty())
                    .flat_map(|line| [line, "\n"])
                    .collect(),
            };
            if name.rsplit('/').next() != Some(&chunk.name()) {
                return Err(
                    "its content does not match its name, so it is altered or half copied"
                        .to_owned(),
                );
            }
            chunk
                .text
                .lines()
                .zip(1..)
                .map(|(line, number)| {
                    event(line.as_bytes()).map_err(|fault| format!("line {number}: {fault}"))
                })
                .collect()
        };
        read().map_or_else(
            |fault| Arrival::Refused(format!("{name}: {fault}")),
            Arrival::Events,
        )
    }
}

pub fn event(line: &[u8]) -> Result<Event, String> {
    match Event::parse(line) {
        Ok(_) if line.contains(&b'\n') => Err("the event spans lines".to_owned()),
        Ok(event) if event.header().clock > LATEST_CLOCK => {
            Err("the event's clock leaves no room for later ones".to_owned())
        }
        parsed => parsed.map_err(|fault| fault.to_string()),
    }
}
