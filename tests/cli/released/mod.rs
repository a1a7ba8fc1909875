//! All that each release offered is still offered.
//!
//! The snapshots in `promises.rs` show every change, but a regeneration would accept a removal.
//! These tests compare with the releases in `tests/frozen`, which nothing regenerates.

mod commands;
mod surface;
mod tools;

use std::fs;
use std::path::Path;

use surface::Surface;

const RELEASES: [&str; 2] = ["release-1", "release-2"];

fn frozen(path: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
    fs::read_to_string(folder.join(path)).unwrap()
}

fn api_surface(listing: &str) -> Surface {
    let mut surface = Surface::default();
    for line in listing.lines() {
        surface.offer("the library", line);
    }
    surface
}

/// Listing the API takes `cargo doc`, so it is `.ci/run lint` that holds the snapshot to the code.
#[test]
fn the_public_api_has_every_released_item() {
    let today = api_surface(&frozen("public-api.txt"));

    for release in RELEASES {
        let released = frozen(&format!("{release}/public-api.txt"));
        today.assert_keeps(&api_surface(&released));
    }
}

#[test]
fn a_removed_item_of_the_api_is_noticed() {
    let listing = frozen("release-1/public-api.txt");
    let changed = listing.replacen("Access: Write\n", "Access: Execute\n", 1);

    assert_eq!(
        api_surface(&changed).breaks(&api_surface(&listing)),
        ["the library has lost: Access: Write"]
    );
}
