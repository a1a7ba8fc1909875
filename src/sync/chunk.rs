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

    /// Adds the event to the last chunk, or to a new one if that is full.
    pub fn add_to(chunks: &mut Vec<Self>, event: &Event) {
        let line = event.line();
        match chunks.last_mut() {
            Some(last) if last.text.len() + line.len() <= USUAL_BYTES => last.push_line(line),
            _ => {
                let mut chunk = Self::default();
                chunk.push_line(line);
                chunks.push(chunk);
            }
        }
    }

    /// Checks the whole of a chunk, whatever git has done to its line ends.
    pub fn check(name: &str, content: impl Read) -> Arrival {
        match Self::read(name, content).and_then(|chunk| chunk.events()) {
            Ok(events) => Arrival::Events(events),
            Err(fault) => Arrival::Refused(format!("{name}: {fault}")),
        }
    }

    fn push_line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    /// The chunk as it was written, or why this is not the chunk of that name.
    fn read(name: &str, content: impl Read) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let mut limited = content.take(limits::CHUNK_BYTES + 1);
        if let Err(error) = limited.read_to_end(&mut bytes) {
            return Err(format!("it cannot be read: {error}"));
        }
        if bytes.len() as u64 > limits::CHUNK_BYTES {
            return Err("it is over the limit of 32 MiB for a chunk".to_owned());
        }

        let text = String::from_utf8_lossy(&bytes);
        let mut chunk = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            if !line.is_empty() {
                chunk.push_line(line);
            }
        }

        if name.rsplit('/').next() != Some(&chunk.name()) {
            let fault = "its content does not match its name, so it is altered or half copied";
            return Err(fault.to_owned());
        }
        Ok(chunk)
    }

    fn events(&self) -> Result<Vec<Event>, String> {
        let mut events = Vec::new();
        for (line, number) in self.text.lines().zip(1..) {
            match parse_event(line.as_bytes()) {
                Ok(event) => events.push(event),
                Err(fault) => return Err(format!("line {number}: {fault}")),
            }
        }
        Ok(events)
    }
}

/// The event in a line from a remote, or why it is refused.
pub fn parse_event(line: &[u8]) -> Result<Event, String> {
    let event = Event::parse(line).map_err(|fault| fault.to_string())?;
    if line.contains(&b'\n') {
        return Err("the event spans lines".to_owned());
    }
    if event.header().clock > LATEST_CLOCK {
        return Err("the event's clock leaves no room for later ones".to_owned());
    }
    Ok(event)
}
