//! Tests that need `nats-server`, `ssh-keygen` and `jq`. `.ci/run` installs them, and runs these
//! with `--features nats`.

mod cluster;
mod nats;
mod recipes;
mod signatures;
#[path = "../cli/support/mod.rs"]
#[allow(dead_code)]
mod support;
