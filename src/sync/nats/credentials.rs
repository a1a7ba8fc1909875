//! The credentials and certificates for a server, from its URL and the `NATS_*` variables.

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

/// Credentials in the server's URL come before those in the environment.
pub async fn connect_options(server: Option<&ServerAddr>) -> std::io::Result<ConnectOptions> {
    let user = server.and_then(ServerAddr::username).map(unescaped);
    let user = user.or_else(|| setting("NATS_USER"));
    let password = server.and_then(ServerAddr::password).map(unescaped);
    let password = password.or_else(|| setting("NATS_PASSWORD"));

    let mut options = ConnectOptions::new().name("handoff");
    options = match (user, password, setting("NATS_TOKEN")) {
        (Some(user), Some(password), _) => options.user_and_password(user, password),
        // A user without a password is how a URL carries a token.
        (Some(token), None, _) | (None, _, Some(token)) => options.token(token),
        _ => options,
    };
    if let Some(path) = setting("NATS_CREDS") {
        options = options.credentials_file(path).await?;
    }
    if let Some(path) = setting("NATS_NKEY") {
        let seed = std::fs::read_to_string(path)?;
        options = options.nkey(seed.trim().to_owned());
    }

    if let Some(path) = setting("NATS_CA") {
        options = options.add_root_certificates(path.into()).require_tls(true);
    }
    if let Some(certificate) = setting("NATS_CERT")
        && let Some(key) = setting("NATS_KEY")
    {
        options = options.add_client_certificate(certificate.into(), key.into());
    }
    Ok(options)
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn unescaped(part_of_url: &str) -> String {
    percent_decode_str(part_of_url)
        .decode_utf8_lossy()
        .into_owned()
}
