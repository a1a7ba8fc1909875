//! Stores that write, redact, are copied and sync in any order end up the same, with nothing lost.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use handoff_ledger::{Field, Hash, Ledger, LogFilter, NewHandoff, SyncDirection, SyncRequest};
use proptest::prelude::*;

use crate::support::{Project, seeded};

const DRIVES: [&str; 2] = ["../drive0", "../drive1"];
const SYNC_PROGRESS: &str = ".handoff/cache/sync";
const RECEIVED: &str = ".handoff/log/received.jsonl";

/// What a store does next. Each number picks from a list, and wraps around at its end.
#[derive(Debug, Clone)]
enum Step {
    Write {
        feature: u8,
    },
    Redact {
        event: usize,
    },
    Copy,
    Sync {
        drive: usize,
        direction: SyncDirection,
    },
    /// A sync that meets a chunk which is still being copied.
    HalfCopied {
        drive: usize,
        chunk: usize,
    },
    /// A sync that dies before it can note how far it got, and leaves half a line.
    Interrupted {
        drive: usize,
    },
}

/// A step, and the number of the store that takes it.
fn step() -> impl Strategy<Value = (usize, Step)> {
    let direction = prop::sample::select(vec![
        SyncDirection::Both,
        SyncDirection::Pull,
        SyncDirection::Push,
    ]);
    let step = prop_oneof![
        6 => (0..3_u8).prop_map(|feature| Step::Write { feature }),
        1 => (0..99_usize).prop_map(|event| Step::Redact { event }),
        1 => Just(Step::Copy),
        5 => (0..2_usize, direction)
            .prop_map(|(drive, direction)| Step::Sync { drive, direction }),
        1 => (0..2_usize, 0..99_usize)
            .prop_map(|(drive, chunk)| Step::HalfCopied { drive, chunk }),
        1 => (0..2_usize).prop_map(|drive| Step::Interrupted { drive }),
    ];
    (0..99_usize, step)
}

fn sync(store: &Project, drive: usize, direction: SyncDirection) {
    std::fs::create_dir_all(store.path(DRIVES[drive])).unwrap();

    let request = SyncRequest::new().dir(DRIVES[drive]).direction(direction);
    Ledger::open(&store.root).unwrap().sync(&request).unwrap();
}

fn sync_beside_half_a_chunk(store: &Project, drive: usize, chunk: usize) {
    let folder = store.at(DRIVES[drive]);
    let chunks: Vec<_> = folder.files("").into_iter().collect();
    let Some((name, bytes)) = pick(&chunks, chunk) else {
        return;
    };

    folder.put(name, &bytes[..bytes.len() / 2]);
    sync(store, drive, SyncDirection::Both);
    folder.put(name, bytes);
}

fn sync_and_forget_it(store: &Project, drive: usize) {
    let progress = store.files(SYNC_PROGRESS);
    sync(store, drive, SyncDirection::Both);

    store.put_all(&progress);
    if store.path(RECEIVED).exists() {
        store.append(RECEIVED, "{\"hash\":\"12");
    }
}

fn pick<T>(list: &[T], number: usize) -> Option<&T> {
    list.get(number.checked_rem(list.len())?)
}

/// The stores, and what all of them together have been asked to do.
struct Fleet {
    stores: Vec<Project>,
    /// Each handoff's hash, and a text that it alone holds.
    written: Vec<(Hash, String)>,
    redacted: BTreeSet<Hash>,
}

impl Fleet {
    fn new() -> Self {
        let scratch = Project::new();
        Self {
            stores: (0..3)
                .map(|number| scratch.at(&format!("../s{number}")))
                .collect(),
            written: Vec::new(),
            redacted: BTreeSet::new(),
        }
    }

    fn take(&mut self, store: usize, step: Step) {
        let store = pick(&self.stores, store).unwrap().clone();
        match step {
            Step::Write { feature } => self.write(&store, feature),
            Step::Redact { event } => self.redact(&store, event),
            Step::Copy => {
                let copy = store.at(&format!("../s{}", self.stores.len()));
                copy.put_all(&store.files(".handoff"));
                self.stores.push(copy);
            }
            Step::Sync { drive, direction } => sync(&store, drive, direction),
            Step::HalfCopied { drive, chunk } => sync_beside_half_a_chunk(&store, drive, chunk),
            Step::Interrupted { drive } => sync_and_forget_it(&store, drive),
        }
    }

    fn write(&mut self, store: &Project, feature: u8) {
        let text = format!("words of handoff {}.", self.written.len());
        let new = NewHandoff::new()
            .feature(format!("f{feature}"))
            .task("Work")
            .list(Field::Decisions, [&text]);

        let receipt = Ledger::open(&store.root).unwrap().write(&new).unwrap();
        self.written.push((receipt.hash, text));
    }

    fn redact(&mut self, store: &Project, event: usize) {
        let Some(&(hash, _)) = pick(&self.written, event) else {
            return;
        };

        let ledger = Ledger::open(&store.root).unwrap();
        let has_arrived = ledger.event(&hash.to_string()).is_ok();
        if has_arrived {
            ledger.redact(&hash.to_string(), "Private").unwrap();
            self.redacted.insert(hash);
        }
    }

    /// Every store sends in the first round, and receives what the later ones sent in the second.
    fn sync_all(&self) {
        for _ in 0..2 {
            for store in &self.stores {
                for drive in 0..DRIVES.len() {
                    sync(store, drive, SyncDirection::Both);
                }
            }
        }
    }

    fn assert_converged(&self) {
        let expected = Ledger::open(&self.stores[0].root)
            .unwrap()
            .replay(None)
            .unwrap();

        for store in &self.stores {
            let ledger = Ledger::open(&store.root).unwrap();
            assert_eq!(ledger.replay(None).unwrap(), expected);
            assert!(ledger.verify().unwrap().ok);

            // An interruption puts these files back, and would do nothing if they had moved.
            assert!(!store.files(SYNC_PROGRESS).is_empty());

            let held = hashes_in(&ledger);
            let on_disk = store.text_below(".handoff/log");
            for (hash, text) in &self.written {
                assert!(held.contains(hash), "{text}");
                assert_eq!(
                    on_disk.contains(text),
                    !self.redacted.contains(hash),
                    "{text}"
                );
            }
        }
    }
}

fn hashes_in(ledger: &Ledger) -> BTreeSet<Hash> {
    let mut hashes = BTreeSet::new();
    let listed = ledger.log(&LogFilter::default(), |event| {
        hashes.insert(event.hash());
        ControlFlow::Continue(())
    });
    listed.unwrap();
    hashes
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn stores_converge(steps in prop::collection::vec(step(), 20..50)) {
        let mut fleet = Fleet::new();
        for (store, step) in steps {
            fleet.take(store, step);
        }

        fleet.sync_all();

        fleet.assert_converged();
    }
}
