//! A NATS JetStream stream: one message for each event, de-duplicated by its hash.
//!
//! [`Nats`] is the remote. It tries each request of a [`Link`] again until the cluster answers, and
//! notices from its [`position`] when the stream has lost something. [`messages`] says how an event
//! is put into messages.

mod credentials;
mod link;
mod messages;
mod position;

use std::time::{Duration, Instant};

use async_nats::ServerAddr;
use tokio::runtime::Runtime;

use super::chunk::{self, Arrival, Chunk};
use super::remote::Remote;
use crate::error::{Error, ErrorKind, Result};
use crate::text::json;
use link::{Attempt, Incoming, Link, WINDOW};
use messages::{Outgoing, messages_for};
use position::{Held, StreamPosition};

/// Longer than a cluster takes to elect a leader.
const PATIENCE: Duration = Duration::from_secs(45);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub struct Nats {
    runtime: Runtime,
    link: Link,
    deadline: Option<Instant>,
    /// What the stream held when it was opened, or after we last sent to it.
    held: Held,
    /// The place in the stream of the last message that was taken in.
    seen: u64,
    /// Where the stream ended when it was opened.
    last: u64,
}

fn failure(what: &str, error: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot {what}: {error}"),
        "nothing is lost; check the server and the NATS_* settings, then run `handoff sync` again",
    )
}

impl Nats {
    /// `servers` may hold credentials, so no message quotes it.
    pub fn connect(servers: &str, name: &str, deadline: Option<Instant>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| failure("start", error))?;

        let servers: Result<Vec<ServerAddr>, _> = servers.split(',').map(str::parse).collect();
        let Ok(servers) = servers else {
            return Err(Error::usage(
                "that is no NATS URL",
                "write it as nats://host:4222/name",
            ));
        };

        let wait = match deadline {
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => PATIENCE,
        };
        let connecting = async { tokio::time::timeout(wait, Link::connect(&servers, name)).await? };
        let link = runtime
            .block_on(connecting)
            .map_err(|error| failure("connect to NATS", error))?;

        Ok(Self {
            runtime,
            link,
            deadline,
            held: Held::default(),
            seen: 0,
            last: 0,
        })
    }

    /// Tries again until the cluster answers. Every step here can be repeated without harm.
    fn retry<T>(
        &mut self,
        what: &str,
        mut step: impl AsyncFnMut(&mut Link) -> Attempt<T>,
    ) -> Result<T> {
        let deadline = self.deadline.unwrap_or_else(|| Instant::now() + PATIENCE);

        self.runtime.block_on(async {
            loop {
                let attempt = tokio::time::timeout_at(deadline.into(), step(&mut self.link));
                let error = match attempt.await {
                    Ok(Ok(value)) => return Ok(value),
                    Ok(Err(error)) => error,
                    Err(late) => late.into(),
                };

                if Instant::now() + RETRY_PAUSE >= deadline {
                    return Err(failure(what, error));
                }
                tokio::time::sleep(RETRY_PAUSE).await;
            }
        })
    }

    /// Asks the server what the stream holds now.
    fn fetch_held(&mut self) -> Result<Held> {
        self.retry("open the stream", async |link| link.held().await)
    }

    /// Whether the stream has every message that it had `earlier`.
    fn still_has(&mut self, earlier: &Held) -> Result<bool> {
        if !self.held.may_include(earlier) {
            return Ok(false);
        }

        let was_empty = earlier.last == earlier.removed;
        if was_empty {
            return Ok(true);
        }

        // A stream that was restored from a backup may have another message in the same place.
        if earlier.last == self.held.last {
            return Ok(earlier.last_stored == self.held.last_stored);
        }

        let stored = self.retry("read the stream", async |link| {
            link.time_stored(earlier.last).await
        })?;
        Ok(stored.as_ref() == Some(&earlier.last_stored))
    }

    fn send(&mut self, messages: &[Outgoing<'_>]) -> Result<()> {
        self.retry("publish", async |link| link.send(messages).await)
    }
}

impl Remote for Nats {
    fn open(&mut self, position: &str) -> Result<bool> {
        self.held = self.fetch_held()?;
        self.last = self.held.last;

        // A position of another form, as the first release saved, does not say what was held.
        let saved: Option<StreamPosition> = serde_json::from_str(position).ok();
        let mut is_whole = position.is_empty();
        let mut seen = 0;
        if let Some(saved) = saved
            && self.still_has(&saved.held)?
        {
            is_whole = true;
            seen = saved.seen;
        }

        // A reader from an earlier round serves only if this one starts where that ended.
        if seen != self.seen || !is_whole {
            self.link.drop_reader();
        }
        self.seen = seen;
        Ok(is_whole)
    }

    fn next(&mut self) -> Result<Option<Arrival>> {
        let seen = self.seen;
        if seen >= self.last {
            return Ok(None);
        }

        let incoming = self.retry("read the stream", async |link| link.read(seen).await)?;
        if incoming.is_empty() {
            return Ok(None);
        }

        let mut events = Vec::new();
        for Incoming { place, line } in incoming {
            match chunk::parse_event(&line) {
                Ok(event) => events.push(event),
                Err(fault) => {
                    // An arrival is either events or one refusal. So this one ends here, and the
                    // messages that it leaves are asked for again.
                    self.link.drop_reader();
                    if events.is_empty() {
                        self.seen = place;
                        return Ok(Some(Arrival::Refused(format!("message {place}: {fault}"))));
                    }
                    break;
                }
            }
            self.seen = place;
        }
        Ok(Some(Arrival::Events(events)))
    }

    fn publish(&mut self, chunks: &[Chunk]) -> Result<()> {
        let mut window = Vec::new();
        for line in chunks.iter().flat_map(|chunk| chunk.text.lines()) {
            for message in messages_for(line, self.link.part_bytes, self.held.removed) {
                // A count of parts must not be stored before they are.
                if window.len() == WINDOW || message.is_count_of_parts() {
                    self.send(&window)?;
                    window.clear();
                }
                window.push(message);
            }
        }
        self.send(&window)?;

        // What is removed from here on must still show as a loss at the next opening.
        let removed = self.held.removed;
        self.held = Held {
            removed,
            ..self.fetch_held()?
        };
        Ok(())
    }

    fn position(&self) -> String {
        let position = StreamPosition {
            seen: self.seen,
            held: self.held.clone(),
        };
        json::to_line(&position)
    }
}
