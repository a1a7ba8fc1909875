//! Stores that write, redact, are copied and sync in any order end up the same, with nothing lost.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use handoff_ledger::{Field, Ledger, LogFilter, NewHandoff, SyncDirection, SyncRequest};
use proptest::prelude::*;

use crate::support::{Project, seeded};

const DRIVES: [&str; 2] = ["../drive0", "../drive1"];

#[derive(Debug, Clone)]
enum Step {
    Write(u8),
    Redact(usize),
    Copy,
    Sync(usize, SyncDirection),
    /// A sync that meets a chunk which is still being copied.
    HalfCopied(usize, usize),
    /// A sync that dies before it can note how far it got, and leaves half a line.
    Interrupted(usize),
}

fn step() -> impl Strategy<Value = (usize, Step)> {
    let direction = prop::sample::select(vec![
        SyncDirection::Both,
        SyncDirection::Pull,
        SyncDirection::Push,
    ]);
    let step = prop_oneof![
        6 => (0..3_u8).prop_map(Step::Write),
        1 => (0..99_usize).prop_map(Step::Redact),
        1 => Just(Step::Copy),
        5 => (0..2_usize, direction).prop_map(|(drive, direction)| Step::Sync(drive, direction)),
        1 => (0..2_usize, 0..99_usize).prop_map(|(drive, chunk)| Step::HalfCopied(drive, chunk)),
        1 => (0..2_usize).prop_map(Step::Interrupted),
    ];
    (0..99_usize, step)
}

fn sync(store: &Project, drive: usize, direction: SyncDirection) {
    store.at(DRIVES[drive]);
    Ledger::open(&store.root)
        .unwrap()
        .sync(&SyncRequest::new().dir(DRIVES[drive]).direction(direction))
        .unwrap();
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn stores_converge(steps in prop::collection::vec(step(), 20..50)) {
        let first = Project::new();
        let mut stores: Vec<_> = (0..3).map(|number| first.at(&format!("../s{number}"))).collect();
        let (mut written, mut redacted) = (Vec::new(), BTreeSet::new());
        for (number, (which, step)) in steps.into_iter().enumerate() {
            let store = stores[which % stores.len()].clone();
            let ledger = Ledger::open(&store.root).unwrap();
            match step {
                Step::Write(feature) => {
                    let text = format!("words of step {number}.");
                    let new = NewHandoff::new().feature(format!("f{feature}")).task("Work").list(Field::Decisions, [&text]);
                    written.push((ledger.write(&new).unwrap().hash, text));
                }
                Step::Redact(which) => {
                    let target = written.get(which % written.len().max(1)).map(|(hash, _)| *hash);
                    if let Some(hash) = target.filter(|hash| ledger.event(&hash.to_string()).is_ok()) {
                        ledger.redact(&hash.to_string(), "Private").unwrap();
                        redacted.insert(hash);
                    }
                }
                Step::Copy => {
                    let copy = first.at(&format!("../s{}", stores.len()));
                    store.files(".handoff").iter().for_each(|(path, bytes)| _ = copy.put(path, bytes));
                    stores.push(copy);
                }
                Step::Sync(drive, direction) => sync(&store, drive, direction),
                Step::HalfCopied(drive, chunk) => {
                    let folder = store.at(DRIVES[drive]);
                    let chunks: Vec<_> = folder.files("").into_iter().collect();
                    let Some((name, bytes)) = chunks.get(chunk % chunks.len().max(1)) else { continue };
                    folder.put(name, &bytes[..bytes.len() / 2]);
                    sync(&store, drive, SyncDirection::Both);
                    folder.put(name, bytes);
                }
                Step::Interrupted(drive) => {
                    let progress = store.files(".handoff/cache/sync");
                    sync(&store, drive, SyncDirection::Both);
                    progress.iter().for_each(|(path, bytes)| _ = store.put(path, bytes));
                    if store.path(".handoff/log/received.jsonl").exists() {
                        store.append(".handoff/log/received.jsonl", "{\"hash\":\"12");
                    }
                }
            }
        }
        stores.iter().chain(&stores).for_each(|store| (0..2).for_each(|drive| sync(store, drive, SyncDirection::Both)));
        let expected = Ledger::open(&stores[0].root).unwrap().replay(None).unwrap();
        for store in &stores {
            let (ledger, mut held) = (Ledger::open(&store.root).unwrap(), BTreeSet::new());
            prop_assert_eq!(&ledger.replay(None).unwrap(), &expected);
            prop_assert!(ledger.verify().unwrap().ok);
            // An interruption puts these files back, and would do nothing if they had moved.
            prop_assert!(!store.files(".handoff/cache/sync").is_empty());
            ledger.log(&LogFilter::default(), |event| { held.insert(event.hash()); ControlFlow::Continue(()) }).unwrap();
            let on_disk = String::from_utf8(store.files(".handoff/log").into_values().flatten().collect()).unwrap();
            for (hash, text) in &written {
                prop_assert!(held.contains(hash));
                prop_assert_eq!(on_disk.contains(text), !redacted.contains(hash));
            }
        }
    }
}
