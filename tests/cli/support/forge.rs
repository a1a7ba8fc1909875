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

    /// The next lines, one for each body.
    pub fn lines(
        &mut self,
        kind: &str,
        feature: &str,
        bodies: impl IntoIterator<Item = Value>,
    ) -> String {
        bodies
            .into_iter()
            .map(|body| self.line(kind, feature, body))
            .collect()
    }

    pub fn critical_line(&mut self, kind: &str, feature: &str) -> String {
        self.line_with(r#""critical":true,"#, kind, feature, serde_json::json!({}))
    }

    fn line_with(
        &mut self,
        extra_keys: &str,
        kind: &str,
        feature: &str,
        mut body: Value,
    ) -> String {
        self.seq += 1;
        self.clock += 1_000_000;
        let Self { id, clock, seq, .. } = &*self;

        body["salt"] = format!("{seq:032x}").into();
        let body = body.to_string();
        let digest = blake3::hash(body.as_bytes());

        let time = chrono::DateTime::from_timestamp_micros(*clock as i64).unwrap();
        let time = time.format("%FT%T%.6fZ");
        let prev = Value::from(self.prev.clone());
        let feature = Value::from(feature);
        let header = format!(
            "\"v\":1,\"chain\":\"{id}\",\"seq\":{seq},\"prev\":{prev},\"clock\":{clock},\
             \"time\":\"{time}\",\"type\":\"{kind}\",\"feature\":{feature},\"actor\":\"forge\",\
             \"branch\":\"main\",{extra_keys}\"digest\":\"{digest}\""
        );

        let hash = blake3::hash(header.as_bytes()).to_string();
        let line = format!("{{\"hash\":\"{hash}\",{header},\"body\":{body}}}\n");
        self.prev = Some(hash);
        line
    }
}
