//! The server's input and output. Every request gets an answer, also one that cannot be read, since
//! a client waits for it.

use std::io::{self, BufRead, Read};
use std::thread;

use regex::{Captures, Regex};
use rmcp::model::RequestId;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

type Incoming = RxJsonRpcMessage<RoleServer>;
type Outgoing = TxJsonRpcMessage<RoleServer>;

/// A longer line is cut, and so answered as broken.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// An escaped backslash, a pair of surrogates, or in the group, half of a pair.
const SURROGATES: &str =
    r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})";
const FIRST_ID: &str = r#""id" *: *(-?[0-9]+|"[^"\\]*")"#;

pub struct Stdio {
    lines: mpsc::Receiver<Vec<u8>>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
    /// The answer to a broken request, while it is being sent.
    refusal: Option<JoinHandle<io::Result<()>>>,
}

impl Stdio {
    pub fn open() -> io::Result<Self> {
        let (sender, lines) = mpsc::channel(1);
        thread::Builder::new().spawn(move || read_lines(&sender))?;

        Ok(Self {
            lines,
            output: AsyncRwTransport::new_server(tokio::io::empty(), tokio::io::stdout()),
            refusal: None,
        })
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: Outgoing) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<Incoming> {
        loop {
            // rmcp may drop this future at any `await`, so the sending is a task of its own.
            if let Some(refusal) = &mut self.refusal {
                let _ = refusal.await;
                self.refusal = None;
            }

            let line = self.lines.recv().await?;
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_start_matches('\u{feff}').trim();
            match parse(line) {
                Ok(message) => return Some(message),
                Err(error) => {
                    let answer = refusal_of(line, &error);
                    self.refusal = answer.map(|it| tokio::spawn(self.output.send(it)));
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

fn read_lines(sender: &mpsc::Sender<Vec<u8>>) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        (&mut stdin)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)?;
        if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
        }

        if line.is_empty() || sender.blocking_send(line).is_err() {
            return Ok(());
        }
    }
}

/// Reads a line as a message, if need be with a replacement character for each lone surrogate. A host
/// that cuts text by UTF-16 units can leave half an emoji, which must not cost the handoff.
fn parse(line: &str) -> serde_json::Result<Incoming> {
    let error = match serde_json::from_str(line) {
        Ok(message) => return Ok(message),
        Err(error) => error,
    };
    let Ok(surrogates) = Regex::new(SURROGATES) else {
        return Err(error);
    };

    let mended = surrogates.replace_all(line, |found: &Captures| match found.get(1) {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => found[0].to_owned(),
    });
    serde_json::from_str(&mended)
}

/// The answer to a line that is no message. A blank line, a notification and a response get none.
fn refusal_of(line: &str, error: &serde_json::Error) -> Option<Outgoing> {
    if line.is_empty() {
        return None;
    }
    let Ok(message) = serde_json::from_str::<Value>(line) else {
        let cause = format!("the request is not JSON on one line of at most 64 MiB: {error}");
        let refusal = ErrorData::parse_error(cause, None);
        return Some(Outgoing::error(refusal, first_id_in(line)));
    };

    let has = |key: &str| message.get(key).is_some();
    if (has("method") && !has("id")) || has("result") || has("error") {
        return None;
    }

    let cause =
        "send one JSON-RPC 2.0 request a line, with an id, a method and its params as an object";
    let id = serde_json::from_value(message["id"].clone()).ok();
    Some(Outgoing::error(ErrorData::invalid_request(cause, None), id))
}

fn first_id_in(line: &str) -> Option<RequestId> {
    let found = Regex::new(FIRST_ID).ok()?.captures(line)?;
    serde_json::from_str(&found[1]).ok()
}
