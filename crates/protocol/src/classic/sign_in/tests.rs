use saltire_value::Map;

use super::*;
use crate::classic::{Credentials, Envelope};
use crate::crypto::{PrivateKey, SharedKey, TEST_KEYS, fingerprint};
use crate::delivery::Dialect;
use crate::native::LinkSecret;

fn credentials() -> Credentials {
    let (id, key) = ("m1".parse().unwrap(), TEST_KEYS[0].clone());
    Credentials { id, key, algorithms: Default::default(), sign_returns: false }
}

fn master() -> &'static PrivateKey {
    &TEST_KEYS[1]
}

fn stranger() -> &'static PrivateKey {
    &TEST_KEYS[2]
}

/// Signs in to a master that accepts everyone. `alter` stands between them.
fn sign_in(
    trust: &Trust,
    endorsement: Option<Endorsement>,
    alter: impl FnOnce(&mut Map),
) -> Result<Admission, SignInError> {
    let credentials = credentials();
    let (attempt, frame) = SignIn::start(&credentials, Dialect::Native, None);
    let Ok(Envelope::Clear { mut load, .. }) = Envelope::parse(&frame) else { panic!() };
    alter(&mut load);
    let request = SignInRequest::parse(load).unwrap();
    let (minion, key) = (credentials.key.public(), &SharedKey::generate());
    let offer = if request.offers_native() {
        Offer::Native(LinkSecret::of(master(), &credentials.id, minion))
    } else {
        Offer::Classic { broadcast_key: key, broadcast_key_proof: &[], request_key: key }
    };
    let reply = request.accept(master(), endorsement.as_ref(), 4505, minion, offer).unwrap();
    attempt.finish(&credentials, trust, &reply)
}

fn pinning(key: &PrivateKey) -> Trust {
    Trust { pinned: Some(key.public().clone()), ..Trust::default() }
}

#[test]
fn the_first_master_is_believed_and_then_only_that_one() {
    let admission = sign_in(&Trust::default(), None, |_| ()).unwrap();
    assert_eq!(&admission.master, master().public());
    assert!(matches!(admission.grant, Grant::Native(_)));
    assert!(sign_in(&pinning(master()), None, |_| ()).is_ok());
    assert!(matches!(sign_in(&pinning(stranger()), None, |_| ()), Err(SignInError::KeyChanged)));
}

#[test]
fn master_finger_guards_the_first_contact() {
    let expecting = |key: &PrivateKey| {
        let finger = fingerprint(key.public().pem(), "sha256").unwrap();
        sign_in(
            &Trust { finger: Some((finger, "sha256".into())), ..Trust::default() },
            None,
            |_| (),
        )
    };
    assert!(expecting(master()).is_ok());
    assert!(matches!(expecting(stranger()), Err(SignInError::WrongFinger { .. })));
}

#[test]
fn only_the_endorser_can_replace_a_pinned_key() {
    let trust = Trust { endorser: Some(stranger().public().clone()), ..pinning(&TEST_KEYS[0]) };
    let endorsed_by = |key| Some(Endorsement::by(key, master().public()).unwrap());
    assert!(sign_in(&trust, endorsed_by(stranger()), |_| ()).is_ok());
    for endorsement in [endorsed_by(master()), None] {
        assert!(matches!(sign_in(&trust, endorsement, |_| ()), Err(SignInError::NotEndorsed(_))));
    }
}

#[test]
fn a_stripped_offer_fails_the_sign_in() {
    let stripped = sign_in(&Trust::default(), None, |load| drop(load.remove(NATIVE_FIELD)));
    assert!(matches!(stripped, Err(SignInError::Downgraded)));
}

#[test]
fn a_reply_to_another_request_is_refused() {
    let replayed = sign_in(&Trust::default(), None, |load| drop(load.insert("nonce", "old")));
    assert!(matches!(replayed, Err(SignInError::Protocol(crate::Error::WrongNonce))));
}

#[test]
fn a_stranger_cannot_tell_a_minion_that_it_is_rejected() {
    let rejected_by = |key| {
        let (attempt, frame) = SignIn::start(&credentials(), Dialect::Native, None);
        let Ok(Envelope::Clear { load, .. }) = Envelope::parse(&frame) else { panic!() };
        let reply = SignInRequest::parse(load).unwrap().refuse(key, Refusal::Rejected).unwrap();
        attempt.finish(&credentials(), &pinning(master()), &reply)
    };
    assert!(matches!(rejected_by(master()), Err(SignInError::Refused(Refusal::Rejected))));
    assert!(matches!(rejected_by(stranger()), Err(SignInError::KeyChanged)));
}
