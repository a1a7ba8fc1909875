#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| handoff_ledger::fuzzing::trackers(input));
