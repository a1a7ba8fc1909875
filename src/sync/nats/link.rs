//! The requests that a sync makes of a server. Each is tried once, and can be repeated without harm.

use std::time::Duration;

use async_nats::ServerAddr;
use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::context::{
    CreateStreamError, CreateStreamErrorKind, GetStreamError, GetStreamErrorKind,
};
use async_nats::jetstream::stream::{Config, LastRawMessageErrorKind, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use futures_util::StreamExt;

use super::credentials::connect_options;
use super::messages::{EVENT_SUBJECT, ID_HEADER, Outgoing, PARTS_HEADER, part_subject};
use super::position::Held;
use crate::event::Hash;
use crate::limits;

/// How many messages are on their way at once.
pub const WINDOW: usize = 256;
/// The server's limit on a message counts its headers too.
const HEADER_ROOM_BYTES: usize = 1024;
const SMALLEST_PART_BYTES: usize = 256;

pub type Attempt<T> = Result<T, async_nats::Error>;

/// A connection to one stream.
pub struct Link {
    context: Context,
    stream: String,
    /// The most that one message carries of a line.
    pub part_bytes: usize,
    reader: Option<StreamReader>,
}

struct StreamReader {
    consumer: PullConsumer,
    /// How many messages have come from it, to hold against its own count.
    delivered: u64,
}

pub struct Incoming {
    /// Its place in the stream.
    pub place: u64,
    pub line: Vec<u8>,
}

impl Link {
    pub async fn connect(servers: &[ServerAddr], name: &str) -> Attempt<Self> {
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

    pub async fn held(&self) -> Attempt<Held> {
        Ok(Held::of(self.stream().await?.cached_info()))
    }

    /// When the message at this place in the stream was stored; `None` if there is none.
    pub async fn time_stored(&self, place: u64) -> Attempt<Option<String>> {
        match self.stream().await?.get_raw_message(place).await {
            Ok(message) => Ok(Some(message.time.to_string())),
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Makes the next read start from the place that it is given, and not where the last one ended.
    pub fn drop_reader(&mut self) {
        self.reader = None;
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
    pub async fn send(&self, messages: &[Outgoing<'_>]) -> Attempt<()> {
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
    pub async fn read(&mut self, seen: u64) -> Attempt<Vec<Incoming>> {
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
