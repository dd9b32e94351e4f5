use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_value::{Map, Value, map, msgpack};

use super::{NATIVE_FIELD, Refusal, SECRET_FIELD};
use crate::Error;
use crate::classic::envelope::bytes_in;
use crate::classic::{Credentials, Session, clear_request};
use crate::crypto::{PublicKey, SharedKey, fingerprint, random_hex};
use crate::delivery::Dialect;
use crate::native::{self, LinkSecret};

/// Which master a minion will believe.
#[derive(Default)]
pub struct Trust {
    /// The key that the master had before. With none, the first master to accept us is believed.
    pub pinned: Option<PublicKey>,
    /// `master_finger`, and the hash type that it was made with.
    pub finger: Option<(String, String)>,
    /// With `verify_master_pubkey_sign`, the key whose word can replace the pinned one.
    pub endorser: Option<PublicKey>,
    pub always_verify_endorsement: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SignInError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the master's key has the fingerprint {found}, but `master_finger` is {expected}")]
    WrongFinger { expected: String, found: String },
    #[error(
        "the master's key is not the one that this minion has pinned; if it was replaced on \
         purpose, delete minion_master.pub from this minion's `pki_dir`"
    )]
    KeyChanged,
    #[error("`verify_master_pubkey_sign` is on, but {0}")]
    NotEndorsed(&'static str),
    #[error(
        "the offer of the native dialect did not reach the master: something altered the request"
    )]
    Downgraded,
    #[error("the master would not read the request: {0}")]
    Unread(String),
    #[error(transparent)]
    Protocol(#[from] Error),
}

/// An accepted sign-in. The master's key is the one to pin.
pub struct Admission {
    pub master: PublicKey,
    pub grant: Grant,
}

pub enum Grant {
    Classic(Box<Session>),
    Native(LinkSecret),
}

/// One attempt to sign in.
///
/// It sends no `token`. That would have the master prove that it holds its key, which its
/// signature over our nonce proves already, and would double the master's RSA work.
pub struct SignIn {
    nonce: String,
    dialect: Dialect,
}

impl SignIn {
    /// `dialect` is the one to ask for. A Salt master grants the classic one either way.
    pub fn start(
        credentials: &Credentials,
        dialect: Dialect,
        autosign_grains: Option<&Map>,
    ) -> (Self, Vec<u8>) {
        let nonce = random_hex();
        let mut load = map! {
            "cmd" => "_auth",
            "id" => &credentials.id,
            "nonce" => &nonce,
            "enc_algo" => credentials.algorithms.encryption.name(),
            "sig_algo" => credentials.algorithms.signing.name(),
            "pub" => credentials.key.public().pem(),
        };
        if dialect == Dialect::Native {
            load.insert(NATIVE_FIELD, native::VERSION);
        }
        if let Some(grains) = autosign_grains {
            load.insert("autosign_grains", grains.clone());
        }
        (Self { nonce, dialect }, clear_request(load))
    }

    pub fn finish(
        self,
        credentials: &Credentials,
        trust: &Trust,
        frame: &[u8],
    ) -> Result<Admission, SignInError> {
        let frame = msgpack::from_wire(frame).map_err(Error::from)?;
        let complaint = frame.get("load").and_then(|load| load.get("ret")).unwrap_or(&frame);
        if let Some(complaint) = complaint.as_str() {
            return Err(SignInError::Unread(complaint.to_owned()));
        }
        let (signed, signature) = (bytes_in(&frame, "load")?, bytes_in(&frame, "sig")?);
        let verify =
            |key: &PublicKey| key.verify(credentials.algorithms.signing, signed, signature);
        let reply = msgpack::from_wire(signed).map_err(Error::from)?;
        if bytes_in(&reply, "nonce")? != self.nonce.as_bytes() {
            return Err(Error::WrongNonce.into());
        }

        if let Some(ret) = reply.get("ret") {
            let verified = trust.pinned.as_ref().is_none_or(|pinned| verify(pinned).is_ok());
            return Err(match ret {
                // Waiting is harmless whoever asks for it, and an endorsed new key is not shown yet.
                Value::Bool(true) if verified || trust.endorser.is_some() => {
                    Refusal::Pending.into()
                }
                _ if !verified => SignInError::KeyChanged,
                Value::Str(_) => Refusal::Full.into(),
                _ => Refusal::Rejected.into(),
            });
        }
        let master = trust.judge(credentials, &reply)?;
        verify(&master)?;
        Ok(Admission { grant: grant(credentials, self.dialect, &master, &reply)?, master })
    }
}

impl Trust {
    pub fn check_finger(&self, master: &PublicKey) -> Result<(), SignInError> {
        let Some((expected, hash_type)) = &self.finger else { return Ok(()) };
        let found = fingerprint(master.pem(), hash_type)?;
        if found.eq_ignore_ascii_case(expected.trim()) {
            return Ok(());
        }
        Err(SignInError::WrongFinger { expected: expected.clone(), found })
    }

    /// The key that the reply presents, if it is one that we believe.
    fn judge(&self, credentials: &Credentials, reply: &Value) -> Result<PublicKey, SignInError> {
        let pem = bytes_in(reply, "pub_key")?;
        let master = PublicKey::from_pem(&String::from_utf8_lossy(pem))?;
        let is_pinned = self.pinned.as_ref() == Some(&master);
        match &self.endorser {
            Some(_) if is_pinned && !self.always_verify_endorsement => {}
            Some(endorser) => {
                let signature = bytes_in(reply, "pub_sig").map_err(|_| {
                    SignInError::NotEndorsed("the master lacks `master_sign_pubkey`")
                })?;
                let signature = BASE64_STANDARD.decode(signature.trim_ascii()).unwrap_or_default();
                endorser.verify(credentials.algorithms.signing, pem, &signature).map_err(|_| {
                    SignInError::NotEndorsed(
                        "the master's key is not signed by the key that we have",
                    )
                })?;
            }
            None if is_pinned || self.pinned.is_none() => {}
            None => return Err(SignInError::KeyChanged),
        }
        self.check_finger(&master)?;
        Ok(master)
    }
}

fn grant(
    credentials: &Credentials,
    asked_for: Dialect,
    master: &PublicKey,
    reply: &Value,
) -> Result<Grant, SignInError> {
    let unwrap =
        |name| credentials.key.decrypt(credentials.algorithms.encryption, bytes_in(reply, name)?);
    if reply.get(SECRET_FIELD).is_some() {
        return Ok(Grant::Native(LinkSecret::from_bytes(&unwrap(SECRET_FIELD)?)?));
    }
    if asked_for == Dialect::Native && reply.get(NATIVE_FIELD).is_some() {
        return Err(SignInError::Downgraded);
    }
    let port = reply.get("publish_port");
    let port = port.and_then(|port| port.as_int().or_else(|| port.as_str()?.parse().ok()));
    let port = port.and_then(|port| u16::try_from(port).ok());
    let session = Session::new(
        credentials,
        master.clone(),
        SharedKey::from_text(&unwrap("aes")?)?,
        SharedKey::from_text(&unwrap("session")?)?,
        port.ok_or_else(|| Error::malformed("`publish_port` is not a port"))?,
    )?;
    Ok(Grant::Classic(Box::new(session)))
}
