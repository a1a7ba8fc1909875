//! A NATS JetStream stream: one message for each event, de-duplicated by its hash.
//!
//! An event larger than the server takes goes first as parts, each under a subject of its own, and then as a
//! message that only counts them.

use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::context::{CreateStreamErrorKind, GetStreamErrorKind};
use async_nats::jetstream::stream::{Config, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use async_nats::{ConnectOptions, HeaderMap, ServerAddr};
use futures_util::StreamExt;
use tokio::runtime::Runtime;

use super::chunk::{self, Arrival, Chunk};
use super::remote::Remote;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Event;
use crate::limits;

/// Longer than a cluster takes to elect a leader.
const PATIENCE: Duration = Duration::from_secs(45);
/// How many messages are on their way at once.
const WINDOW: usize = 256;
const PARTS: &str = "Handoff-Parts";
const ID: &str = "Nats-Msg-Id";

type Attempt<T> = Result<T, async_nats::Error>;

pub struct Nats {
    runtime: Runtime,
    link: Link,
    deadline: Option<Instant>,
    /// When the stream was made, which tells it from another of its name.
    made: String,
    seen: u64,
    last: u64,
}

struct Link {
    context: Context,
    stream: String,
    part_bytes: usize,
    reader: Option<(PullConsumer, u64)>,
}

fn failure(what: &str, error: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot {what}: {error}"),
        "nothing is lost; check the server and the NATS_* settings, then run `handoff sync` again",
    )
}

async fn options(server: Option<&ServerAddr>) -> std::io::Result<ConnectOptions> {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let mut options = ConnectOptions::new().name("handoff");
    let user = server
        .and_then(ServerAddr::username)
        .map(str::to_owned)
        .or_else(|| setting("NATS_USER"));
    let password = server
        .and_then(ServerAddr::password)
        .map(str::to_owned)
        .or_else(|| setting("NATS_PASSWORD"));
    options = match (user, password, setting("NATS_TOKEN")) {
        (Some(user), Some(password), _) => options.user_and_password(user, password),
        (Some(token), None, _) | (None, _, Some(token)) => options.token(token),
        _ => options,
    };
    if let Some(path) = setting("NATS_CREDS") {
        options = options.credentials_file(path).await?;
    }
    if let Some(path) = setting("NATS_NKEY") {
        options = options.nkey(std::fs::read_to_string(path)?.trim().to_owned());
    }
    if let Some(path) = setting("NATS_CA") {
        options = options.add_root_certificates(path.into()).require_tls(true);
    }
    Ok(match setting("NATS_CERT").zip(setting("NATS_KEY")) {
        Some((certificate, key)) => options.add_client_certificate(certificate.into(), key.into()),
        None => options,
    })
}

impl Nats {
    /// `servers` may hold credentials, so no message quotes it.
    pub fn connect(servers: &str, name: &str, deadline: Option<Instant>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| failure("start", error))?;
        let servers = servers
            .split(',')
            .map(str::parse)
            .collect::<Result<Vec<ServerAddr>, _>>();
        let servers = servers.map_err(|_| {
            Error::usage("that is no NATS URL", "write it as nats://host:4222/name")
        })?;
        let connecting = async {
            let client = options(servers.first()).await?.connect(&servers).await?;
            let (part_bytes, mut context) = (
                client.max_payload().saturating_sub(1024).max(256),
                jetstream::new(client),
            );
            context.set_timeout(Duration::from_secs(3));
            Attempt::Ok(Link {
                context,
                stream: format!("handoff-{name}"),
                part_bytes,
                reader: None,
            })
        };
        let wait = deadline.map_or(PATIENCE, |deadline| {
            deadline.saturating_duration_since(Instant::now())
        });
        let link = runtime
            .block_on(async { tokio::time::timeout(wait, connecting).await? })
            .map_err(|error| failure("connect to NATS", error))?;
        Ok(Self {
            runtime,
            link,
            deadline,
            made: String::new(),
            seen: 0,
            last: 0,
        })
    }

    /// Tries again until the cluster answers. Every step here can be repeated without harm.
    fn persist<T>(
        &mut self,
        what: &str,
        mut step: impl AsyncFnMut(&mut Link) -> Attempt<T>,
    ) -> Result<T> {
        let deadline = self.deadline.unwrap_or_else(|| Instant::now() + PATIENCE);
        self.runtime.block_on(async {
            loop {
                let pause = Duration::from_millis(250);
                match tokio::time::timeout_at(deadline.into(), step(&mut self.link))
                    .await
                    .unwrap_or_else(|late| Err(late.into()))
                {
                    Ok(value) => return Ok(value),
                    Err(error) if Instant::now() + pause >= deadline => {
                        return Err(failure(what, error));
                    }
                    Err(_) => tokio::time::sleep(pause).await,
                }
            }
        })
    }
}

impl Link {
    async fn stream(&self) -> Attempt<Stream> {
        match self.context.get_stream(&self.stream).await {
            Err(error) if matches!(error.kind(), GetStreamErrorKind::JetStream(error) if error.error_code() == ErrorCode::STREAM_NOT_FOUND) =>
                {}
            found => return Ok(found?),
        }
        let config = |num_replicas| Config {
            name: self.stream.clone(),
            subjects: vec![format!("{}.>", self.stream)],
            duplicate_window: Duration::from_secs(3600),
            num_replicas,
            ..Config::default()
        };
        match self.context.create_stream(config(3)).await {
            Err(error) if matches!(error.kind(), CreateStreamErrorKind::JetStream(error) if error.error_code() == ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED) => {
                Ok(self.context.create_stream(config(1)).await?)
            }
            made => Ok(made?),
        }
    }

    async fn send(&self, messages: &[(String, HeaderMap, &[u8])]) -> Attempt<()> {
        let mut receipts = Vec::new();
        for (subject, headers, payload) in messages {
            receipts.push(
                self.context
                    .publish_with_headers(
                        format!("{}.{subject}", self.stream),
                        headers.clone(),
                        payload.to_vec().into(),
                    )
                    .await?,
            );
        }
        for receipt in receipts {
            receipt.await?;
        }
        Ok(())
    }

    /// The messages that follow `seen`, by their places in the stream.
    async fn read(&mut self, seen: u64) -> Attempt<Vec<(u64, Vec<u8>)>> {
        let (consumer, mut delivered) = match self.reader.take() {
            Some(reader) => reader,
            None => {
                let config = pull::Config {
                    deliver_policy: DeliverPolicy::ByStartSequence {
                        start_sequence: seen + 1,
                    },
                    filter_subject: format!("{}.event", self.stream),
                    ack_policy: AckPolicy::None,
                    inactive_threshold: Duration::from_secs(30),
                    num_replicas: 1,
                    ..pull::Config::default()
                };
                (self.stream().await?.create_consumer(config).await?, 0)
            }
        };
        let (mut batch, mut read) = (
            consumer
                .fetch()
                .max_messages(WINDOW)
                .expires(Duration::from_secs(2))
                .messages()
                .await?,
            Vec::new(),
        );
        while let Some(message) = batch.next().await.transpose()? {
            let info = message.info()?;
            delivered += 1;
            if info.consumer_sequence != delivered {
                return Err("a message was lost on the way".into());
            }
            let header = |name| Some(message.headers.as_ref()?.get(name)?.as_str());
            let line = match header(PARTS)
                .and_then(|parts| parts.parse().ok())
                .zip(header(ID))
            {
                Some((parts, hash)) => self.joined(hash, parts).await?,
                None => message.payload.to_vec(),
            };
            read.push((info.stream_sequence, line));
        }
        // Silence may be a server that has gone, so only the consumer's own word ends the stream.
        if read.is_empty()
            && consumer
                .get_info()
                .await
                .map(|info| info.num_pending > 0 || info.delivered.consumer_sequence != delivered)?
        {
            return Err("the server holds messages back".into());
        }
        self.reader = Some((consumer, delivered));
        Ok(read)
    }

    async fn joined(&self, hash: &str, parts: usize) -> Attempt<Vec<u8>> {
        let (stream, mut line) = (self.stream().await?, Vec::new());
        for part in (0..parts).filter(|_| crate::Hash::from_hex(hash).is_some()) {
            match stream
                .get_last_raw_message_by_subject(&format!(
                    "{}.part.{hash}.{parts}.{part}",
                    self.stream
                ))
                .await
            {
                Ok(message) if line.len() <= limits::LINE_BYTES => line.extend(message.payload),
                Err(error)
                    if error.kind()
                        != jetstream::stream::LastRawMessageErrorKind::NoMessageFound =>
                {
                    return Err(error.into());
                }
                _ => break,
            }
        }
        Ok(line)
    }
}

fn messages(line: &str, part_bytes: usize) -> Vec<(String, HeaderMap, &[u8])> {
    let hash = Event::claimed_hash(line.as_bytes()).unwrap_or_default();
    let with_id = |id: &str| {
        let mut headers = HeaderMap::new();
        headers.insert(ID, id);
        headers
    };
    let (mut headers, parts) = (with_id(&hash.to_string()), line.len().div_ceil(part_bytes));
    if parts == 1 {
        return vec![("event".to_owned(), headers, line.as_bytes())];
    }
    headers.insert(PARTS, parts.to_string());
    let pieces = line
        .as_bytes()
        .chunks(part_bytes)
        .enumerate()
        .map(|(part, bytes)| (format!("part.{hash}.{parts}.{part}"), bytes));
    pieces
        .map(|(subject, bytes)| (subject.clone(), with_id(&subject), bytes))
        .chain([("event".to_owned(), headers, &[][..])])
        .collect()
}

impl Remote for Nats {
    fn open(&mut self, position: &str) -> Result<bool> {
        let info = self.persist("open the stream", async |link| {
            Ok(link.stream().await?.cached_info().clone())
        })?;
        let (made, seen) = position
            .rsplit_once(' ')
            .and_then(|(made, seen)| Some((made, seen.parse().ok()?)))
            .unwrap_or_default();
        (self.made, self.last) = (info.created.to_string(), info.state.last_sequence);
        let is_whole = position.is_empty() || (made == self.made && seen <= self.last);
        let seen = if is_whole { seen } else { 0 };
        if std::mem::replace(&mut self.seen, seen) != seen || !is_whole {
            self.link.reader = None;
        }
        Ok(is_whole)
    }

    fn next(&mut self) -> Result<Option<Arrival>> {
        let seen = self.seen;
        let read = if seen < self.last {
            self.persist("read the stream", async |link| link.read(seen).await)?
        } else {
            Vec::new()
        };
        let mut events = Vec::new();
        for (place, line) in &read {
            match chunk::event(line) {
                Ok(event) => events.push(event),
                Err(fault) => {
                    // The messages from here on are asked for again.
                    self.link.reader = None;
                    if events.is_empty() {
                        self.seen = *place;
                        return Ok(Some(Arrival::Refused(format!("message {place}: {fault}"))));
                    }
                    break;
                }
            }
            self.seen = *place;
        }
        Ok((!read.is_empty()).then_some(Arrival::Events(events)))
    }

    fn publish(&mut self, chunks: &[Chunk]) -> Result<()> {
        let (part_bytes, mut window) = (self.link.part_bytes, Vec::new());
        for message in chunks
            .iter()
            .flat_map(|chunk| chunk.text.lines())
            .flat_map(|line| messages(line, part_bytes))
        {
            // A count of parts must not be stored before they are.
            if window.len() == WINDOW || message.2.is_empty() {
                self.persist("publish", async |link| link.send(&window).await)?;
                window.clear();
            }
            window.push(message);
        }
        self.persist("publish", async |link| link.send(&window).await)
    }

    fn position(&self) -> String {
        format!("{} {}", self.made, self.seen)
    }
}
