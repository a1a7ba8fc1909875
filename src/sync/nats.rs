//! A NATS JetStream stream: one message for each event, de-duplicated by its hash.
//!
//! An event larger than the server takes goes first as parts, each under a subject of its own, and
//! then as a message that only counts them.

use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::context::{
    CreateStreamError, CreateStreamErrorKind, GetStreamError, GetStreamErrorKind,
};
use async_nats::jetstream::stream::{Config, LastRawMessageErrorKind, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use async_nats::{ConnectOptions, HeaderMap, ServerAddr};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use tokio::runtime::Runtime;

use super::chunk::{self, Arrival, Chunk};
use super::remote::Remote;
use super::stream_position::{Held, StreamPosition};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Hash};
use crate::limits;

/// Longer than a cluster takes to elect a leader.
const PATIENCE: Duration = Duration::from_secs(45);
/// How many messages are on their way at once.
const WINDOW: usize = 256;
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// The server's limit on a message counts its headers too.
const HEADER_ROOM_BYTES: usize = 1024;
const SMALLEST_PART_BYTES: usize = 256;
const PARTS_HEADER: &str = "Handoff-Parts";
const ID_HEADER: &str = "Nats-Msg-Id";
const EVENT_SUBJECT: &str = "event";

type Attempt<T> = Result<T, async_nats::Error>;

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

struct Link {
    context: Context,
    stream: String,
    part_bytes: usize,
    reader: Option<StreamReader>,
}

struct StreamReader {
    consumer: PullConsumer,
    /// How many messages have come from it, to hold against its own count.
    delivered: u64,
}

struct Outgoing<'a> {
    /// Without the stream's name, which comes before it.
    subject: String,
    headers: HeaderMap,
    payload: &'a [u8],
}

struct Incoming {
    /// Its place in the stream.
    place: u64,
    line: Vec<u8>,
}

fn failure(what: &str, error: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot {what}: {error}"),
        "nothing is lost; check the server and the NATS_* settings, then run `handoff sync` again",
    )
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn unescaped(part_of_url: &str) -> String {
    percent_decode_str(part_of_url)
        .decode_utf8_lossy()
        .into_owned()
}

/// Credentials in the server's URL come before those in the environment.
async fn connect_options(server: Option<&ServerAddr>) -> std::io::Result<ConnectOptions> {
    let user = server.and_then(ServerAddr::username).map(unescaped);
    let user = user.or_else(|| setting("NATS_USER"));
    let password = server.and_then(ServerAddr::password).map(unescaped);
    let password = password.or_else(|| setting("NATS_PASSWORD"));

    let mut options = ConnectOptions::new().name("handoff");
    options = match (user, password, setting("NATS_TOKEN")) {
        (Some(user), Some(password), _) => options.user_and_password(user, password),
        // A user without a password is how a URL carries a token.
        (Some(token), None, _) | (None, _, Some(token)) => options.token(token),
        _ => options,
    };
    if let Some(path) = setting("NATS_CREDS") {
        options = options.credentials_file(path).await?;
    }
    if let Some(path) = setting("NATS_NKEY") {
        let seed = std::fs::read_to_string(path)?;
        options = options.nkey(seed.trim().to_owned());
    }

    if let Some(path) = setting("NATS_CA") {
        options = options.add_root_certificates(path.into()).require_tls(true);
    }
    if let Some(certificate) = setting("NATS_CERT")
        && let Some(key) = setting("NATS_KEY")
    {
        options = options.add_client_certificate(certificate.into(), key.into());
    }
    Ok(options)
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
        let link = runtime
            .block_on(async { tokio::time::timeout(wait, Link::connect(&servers, name)).await? })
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

    fn look(&mut self) -> Result<Held> {
        self.retry("open the stream", async |link| {
            Ok(Held::of(link.stream().await?.cached_info()))
        })
    }

    /// Whether the stream has every message that it had `earlier`.
    fn still_has(&mut self, earlier: &Held) -> Result<bool> {
        if !self.held.may_include(earlier) {
            return Ok(false);
        }
        if earlier.last == earlier.removed {
            return Ok(true);
        }
        if earlier.last == self.held.last {
            return Ok(earlier.last_stored == self.held.last_stored);
        }

        self.retry("read the stream", async |link| {
            match link.stream().await?.get_raw_message(earlier.last).await {
                Ok(message) => Ok(message.time.to_string() == earlier.last_stored),
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(false),
                Err(error) => Err(error.into()),
            }
        })
    }

    fn send(&mut self, messages: &[Outgoing<'_>]) -> Result<()> {
        self.retry("publish", async |link| link.send(messages).await)
    }
}

impl Link {
    async fn connect(servers: &[ServerAddr], name: &str) -> Attempt<Self> {
        let options = connect_options(servers.first()).await?;
        let client = options.connect(servers).await?;
        let room = client.max_payload().saturating_sub(HEADER_ROOM_BYTES);

        let mut context = jetstream::new(client);
        context.set_timeout(Duration::from_secs(3));
        Ok(Self {
            context,
            stream: format!("handoff-{name}"),
            part_bytes: room.max(SMALLEST_PART_BYTES),
            reader: None,
        })
    }

    fn full_subject(&self, subject: &str) -> String {
        format!("{}.{subject}", self.stream)
    }

    /// The stream, which is made if it is not there.
    async fn stream(&self) -> Attempt<Stream> {
        match self.context.get_stream(&self.stream).await {
            Err(error) if is_not_found(&error) => self.create_stream().await,
            found => Ok(found?),
        }
    }

    /// Asks for three copies and an hour of de-duplication, and takes less where the server must.
    async fn create_stream(&self) -> Attempt<Stream> {
        let mut config = Config {
            name: self.stream.clone(),
            subjects: vec![self.full_subject(">")],
            duplicate_window: Duration::from_secs(3600),
            num_replicas: 3,
            ..Config::default()
        };

        loop {
            let error = match self.context.create_stream(config.clone()).await {
                Ok(stream) => return Ok(stream),
                Err(error) => error,
            };

            match code_of(&error) {
                Some(ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED | ErrorCode::CLUSTER_NO_PEERS)
                    if config.num_replicas > 1 =>
                {
                    config.num_replicas -= 1;
                }
                // With no window given, the server chooses one within its own limit.
                Some(ErrorCode::STREAM_INVALID_CONFIG) if !config.duplicate_window.is_zero() => {
                    config.duplicate_window = Duration::ZERO;
                }
                _ => return Err(error.into()),
            }
        }
    }

    /// Sends all the messages before it waits for any receipt.
    async fn send(&self, messages: &[Outgoing<'_>]) -> Attempt<()> {
        let mut receipts = Vec::new();
        for message in messages {
            let subject = self.full_subject(&message.subject);
            let headers = message.headers.clone();
            let payload = message.payload.to_vec().into();
            let sending = self.context.publish_with_headers(subject, headers, payload);
            receipts.push(sending.await?);
        }

        for receipt in receipts {
            receipt.await?;
        }
        Ok(())
    }

    async fn reader_after(&self, seen: u64) -> Attempt<StreamReader> {
        let config = pull::Config {
            deliver_policy: DeliverPolicy::ByStartSequence {
                start_sequence: seen + 1,
            },
            filter_subject: self.full_subject(EVENT_SUBJECT),
            ack_policy: AckPolicy::None,
            inactive_threshold: Duration::from_secs(30),
            num_replicas: 1,
            ..pull::Config::default()
        };

        let consumer = self.stream().await?.create_consumer(config).await?;
        Ok(StreamReader {
            consumer,
            delivered: 0,
        })
    }

    /// The next messages that follow `seen`.
    async fn read(&mut self, seen: u64) -> Attempt<Vec<Incoming>> {
        // The reader is put back only after a success, so that another try starts from `seen`.
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => self.reader_after(seen).await?,
        };
        let request = reader.consumer.fetch().max_messages(WINDOW);
        let mut batch = request.expires(Duration::from_secs(2)).messages().await?;

        let mut incoming = Vec::new();
        while let Some(message) = batch.next().await.transpose()? {
            let info = message.info()?;
            reader.delivered += 1;
            if info.consumer_sequence != reader.delivered {
                return Err("a message was lost on the way".into());
            }
            incoming.push(Incoming {
                place: info.stream_sequence,
                line: self.line_of(&message).await?,
            });
        }

        // Silence may be a server that has gone, so only the consumer's own word ends the stream.
        if incoming.is_empty() {
            let info = reader.consumer.get_info().await?;
            if info.num_pending > 0 || info.delivered.consumer_sequence != reader.delivered {
                return Err("the server holds messages back".into());
            }
        }

        self.reader = Some(reader);
        Ok(incoming)
    }

    /// The line that a message carries, or whose parts it counts.
    async fn line_of(&self, message: &jetstream::Message) -> Attempt<Vec<u8>> {
        let header = |name| Some(message.headers.as_ref()?.get(name)?.as_str());
        if let Some(part_count) = header(PARTS_HEADER).and_then(|count| count.parse().ok())
            && let Some(hash) = header(ID_HEADER).and_then(|id| id.split('/').next())
        {
            return self.join_parts(hash, part_count).await;
        }
        Ok(message.payload.to_vec())
    }

    /// A line that lacks parts or is too long comes back cut short, and is refused as no event.
    async fn join_parts(&self, hash: &str, part_count: usize) -> Attempt<Vec<u8>> {
        let stream = self.stream().await?;
        // The hash goes into a subject, where other text could act as a wildcard.
        if Hash::from_hex(hash).is_none() {
            return Ok(Vec::new());
        }

        let mut line = Vec::new();
        for part in 0..part_count {
            let subject = self.full_subject(&part_subject(hash, part_count, part));
            let message = match stream.get_last_raw_message_by_subject(&subject).await {
                Ok(message) => message,
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => break,
                Err(error) => return Err(error.into()),
            };

            if line.len() > limits::LINE_BYTES {
                break;
            }
            line.extend(message.payload);
        }
        Ok(line)
    }
}

fn is_not_found(error: &GetStreamError) -> bool {
    let GetStreamErrorKind::JetStream(error) = error.kind() else {
        return false;
    };
    error.error_code() == ErrorCode::STREAM_NOT_FOUND
}

fn code_of(error: &CreateStreamError) -> Option<ErrorCode> {
    match error.kind() {
        CreateStreamErrorKind::JetStream(error) => Some(error.error_code()),
        _ => None,
    }
}

fn part_subject(hash: &str, part_count: usize, part: usize) -> String {
    format!("part.{hash}.{part_count}.{part}")
}

impl<'a> Outgoing<'a> {
    /// The server drops a message whose `id` it has seen lately.
    fn new(subject: &str, id: &str, payload: &'a [u8]) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert(ID_HEADER, id);

        Self {
            subject: subject.to_owned(),
            headers,
            payload,
        }
    }

    fn is_count_of_parts(&self) -> bool {
        self.payload.is_empty()
    }
}

/// The messages that carry an event's line, in the order in which they must be stored.
///
/// The server remembers the ids of messages that it has `removed`, so those get new ones.
fn messages_for(line: &str, part_bytes: usize, removed: u64) -> Vec<Outgoing<'_>> {
    let line = line.as_bytes();
    let hash = Event::claimed_hash(line).unwrap_or_default().to_string();
    let id_for = |name: &str| match removed {
        0 => name.to_owned(),
        _ => format!("{name}/{removed}"),
    };

    let part_count = line.len().div_ceil(part_bytes);
    if part_count == 1 {
        return vec![Outgoing::new(EVENT_SUBJECT, &id_for(&hash), line)];
    }

    let mut messages = Vec::new();
    for (part, bytes) in line.chunks(part_bytes).enumerate() {
        let subject = part_subject(&hash, part_count, part);
        messages.push(Outgoing::new(&subject, &id_for(&subject), bytes));
    }

    let mut count = Outgoing::new(EVENT_SUBJECT, &id_for(&hash), &[]);
    count.headers.insert(PARTS_HEADER, part_count.to_string());
    messages.push(count);
    messages
}

impl Remote for Nats {
    fn open(&mut self, position: &str) -> Result<bool> {
        self.held = self.look()?;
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
            self.link.reader = None;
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
                    // The messages from here on are asked for again.
                    self.link.reader = None;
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
            ..self.look()?
        };
        Ok(())
    }

    fn position(&self) -> String {
        let position = StreamPosition {
            seen: self.seen,
            held: self.held.clone(),
        };
        crate::text::json::to_line(&position)
    }
}
