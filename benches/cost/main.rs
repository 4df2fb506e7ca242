//! What seaworthy costs. `cargo bench` runs every part but the soak; `-- PART...` after it runs some.
//!
//! The machine may be noisy, so each comparison is made within one run, and by CPU time where it can be.

mod command_line;
mod edits;
mod first_apply;
mod latency;
mod layers;
mod load;
mod reviews;
mod scale;

#[allow(
    dead_code,
    reason = "shared with the end-to-end tests, which use the rest"
)]
#[path = "../../tests/e2e/harness.rs"]
mod harness;
#[allow(
    dead_code,
    reason = "shared with the end-to-end tests, which use the rest"
)]
#[path = "../../tests/e2e/registries.rs"]
mod registries;
#[path = "../../tests/e2e/synthetic.rs"]
mod synthetic;

const PARTS: [(&str, fn()); 8] = [
    ("reviews", reviews::run),
    ("latency", latency::run),
    ("first-apply", first_apply::run),
    ("edits", edits::run),
    ("scale", scale::run),
    ("check", command_line::run),
    ("layers", layers::run),
    ("soak", scale::soak),
];

fn main() {
    #[expect(
        deprecated,
        reason = "the do-nothing server must use the same cryptography as seaworthy"
    )]
    let mut provider = rustls::crypto::ring::default_provider();
    // The API server's own key exchange. P-384 would add milliseconds to each round's handshakes.
    provider
        .kx_groups
        .retain(|group| group.name() != rustls::NamedGroup::secp384r1);
    provider.install_default().unwrap();
    let asked: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    if let [role, port, directory] = &asked[..]
        && role == "do-nothing"
    {
        return reviews::do_nothing(port.parse().unwrap(), directory.as_ref());
    }
    for (name, run) in PARTS.into_iter().filter(|(name, _)| {
        asked.iter().any(|word| word == name) || (asked.is_empty() && *name != "soak")
    }) {
        println!("\n## {name}");
        run();
    }
}
