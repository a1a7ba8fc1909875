//! Writes ledger lines from the specification alone, as another program would.

use serde_json::Value;

pub struct Chain {
    pub id: String,
    pub clock: u64,
    seq: u64,
    prev: Option<String>,
}

impl Chain {
    pub fn new(number: u64) -> Self {
        Self {
            id: format!("{number:016x}"),
            clock: 1_700_000_000_000_000 + number,
            seq: 0,
            prev: None,
        }
    }

    pub fn file(&self) -> String {
        format!(".handoff/log/{}.jsonl", self.id)
    }

    /// The next line, with its line end.
    pub fn line(&mut self, kind: &str, feature: &str, body: Value) -> String {
        self.line_with("", kind, feature, body)
    }

    pub fn critical_line(&mut self, kind: &str, feature: &str) -> String {
        self.line_with(r#""critical":true,"#, kind, feature, serde_json::json!({}))
    }

    fn line_with(&mut self, keys: &str, kind: &str, feature: &str, mut body: Value) -> String {
        (self.seq, self.clock) = (self.seq + 1, self.clock + 1_000_000);
        body["salt"] = format!("{:032x}", self.seq).into();
        let (Self { id, clock, seq, .. }, body) = (&*self, body.to_string());
        let time = chrono::DateTime::from_timestamp_micros(*clock as i64)
            .unwrap()
            .format("%FT%T%.6fZ");
        let (prev, feature, digest) = (
            Value::from(self.prev.clone()),
            Value::from(feature),
            blake3::hash(body.as_bytes()),
        );
        let header = format!(
            r#""v":1,"chain":"{id}","seq":{seq},"prev":{prev},"clock":{clock},"time":"{time}","type":"{kind}","feature":{feature},"actor":"forge","branch":"main",{keys}"digest":"{digest}""#
        );
        let hash = blake3::hash(header.as_bytes()).to_string();
        let line = format!("{{\"hash\":\"{hash}\",{header},\"body\":{body}}}\n");
        self.prev = Some(hash);
        line
    }
}
