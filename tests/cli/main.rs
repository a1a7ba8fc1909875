//! Tests through the real binary, real git and real processes, in a cleared environment.

mod audit;
mod brief;
mod concurrency;
mod convergence;
mod damage;
mod dispatch;
mod drift;
#[cfg(target_os = "linux")]
mod faults;
mod features;
mod format;
mod git;
mod history;
mod hooks;
mod import;
mod index;
mod journal;
mod mcp;
mod memory;
mod progress;
mod roles;
mod round_trip;
mod secrets;
mod setup;
mod stages;
mod store;
mod support;
mod sync;
mod views;
mod workflow;
mod write;
