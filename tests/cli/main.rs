//! Tests through the real binary, real git and real processes, in a cleared environment.

mod concurrency;
mod damage;
#[cfg(target_os = "linux")]
mod faults;
mod features;
mod format;
mod git;
mod history;
mod index;
mod journal;
mod memory;
mod progress;
mod roles;
mod round_trip;
mod store;
mod support;
mod views;
mod write;
