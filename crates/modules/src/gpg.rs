//! Decrypting the PGP messages in a pillar or a file, with the `gpg` program.

use std::time::Duration;

use saltire_config::CommonConfig;
use saltire_value::Value;

use crate::{Error, Result, system};

const BEGIN: &[u8] = b"-----BEGIN PGP MESSAGE-----";
const END: &[u8] = b"-----END PGP MESSAGE-----";

/// For one message. An agent that waits for a passphrase would otherwise wait for ever.
const LIMIT: Duration = Duration::from_secs(60);

/// Replaces each message in `data` by what it says. Keys are left alone.
pub(crate) fn decrypt(config: &CommonConfig, data: &mut Value) -> Result<()> {
    let plain = match data {
        Value::Map(map) => return map.values_mut().try_for_each(|item| decrypt(config, item)),
        Value::List(items) => return items.iter_mut().try_for_each(|item| decrypt(config, item)),
        Value::Str(text) => replace_messages(config, text.as_bytes())?,
        Value::Bytes(bytes) => replace_messages(config, bytes)?,
        _ => None,
    };
    if let Some(plain) = plain {
        *data = Value::text_or_bytes(plain);
    }
    Ok(())
}

/// `None` if there is no message. As in Salt, text that had one loses its last newlines.
fn replace_messages(config: &CommonConfig, text: &[u8]) -> Result<Option<Vec<u8>>> {
    let (mut plain, mut rest) = (Vec::new(), text);
    while let Some(start) = find(rest, BEGIN) {
        let Some(length) = find(&rest[start..], END) else { break };
        let (message, after) = rest[start..].split_at(length + END.len());
        plain.extend(&rest[..start]);
        plain.extend(decrypt_message(config, message)?);
        rest = after;
    }
    if rest.len() == text.len() {
        return Ok(None);
    }
    plain.extend(rest);
    while plain.pop_if(|byte| *byte == b'\n').is_some() {}
    Ok(Some(plain))
}

fn find(text: &[u8], mark: &[u8]) -> Option<usize> {
    text.windows(mark.len()).position(|window| window == mark)
}

fn decrypt_message(config: &CommonConfig, message: &[u8]) -> Result<Vec<u8>> {
    // A message on one line has `\n` written out.
    let message = String::from_utf8_lossy(message).replace("\\n", "\n").into_bytes();
    let home = config.gpg_keydir.clone().unwrap_or(config.config_dir.join("gpgkeys"));
    let mut gpg = system::command("gpg")?;
    gpg.arg("--homedir").arg(&home).args(["--batch", "--no-tty", "--status-fd=2", "--decrypt"]);
    let output = system::exchange(&mut gpg, Some(message.clone()), LIMIT)?;

    // A signature that cannot be checked fails the program, but not the decryption.
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() || said.lines().any(|line| line == "[GNUPG:] DECRYPTION_OKAY") {
        return Ok(output.stdout);
    }
    let complaints = said.lines().filter_map(|line| line.strip_prefix("gpg: "));
    let cause = complaints.collect::<Vec<_>>().join("; ");
    let failure =
        format!("Could not decrypt a message with the keys in {}: {cause}", home.display());
    if config.gpg_decrypt_must_succeed {
        return Err(Error::Execution(failure));
    }
    tracing::warn!("{failure}");
    Ok(message)
}
