//! Each of these gives any bytes to one layer of parsers. None may panic, hang or exhaust memory.

use std::rc::Rc;

use bytes::BytesMut;
use saltire_jinja::{Environment, Loader, Options, Session, Template};
use saltire_protocol::classic::{Envelope, SignInRequest};
use saltire_protocol::crypto::PublicKey;
use saltire_protocol::delivery::Order;
use saltire_protocol::event::Event;
use saltire_protocol::job::Job;
use saltire_protocol::local::Call;
use saltire_protocol::native::{LinkRequest, ToMaster, ToMinion};
use saltire_protocol::request::Request;
use saltire_target::{Candidate, Matcher, Target};
use saltire_transport::zmtp::{Frame, take_frame};
use saltire_value::{Value, args, from_value, json, list, map, msgpack, yaml};

/// Where the bytes were cut on their way makes no difference to the frames.
pub fn zmtp(input: &[u8]) {
    let frames = |piece_length: usize| {
        let (mut buffer, mut frames) = (BytesMut::new(), Vec::new());
        for piece in input.chunks(piece_length) {
            buffer.extend_from_slice(piece);
            while let Some(frame) = take_frame(&mut buffer, 1024).transpose() {
                frames.push(match frame {
                    Ok(Frame::Part { body, is_last }) => format!("{body:?} {is_last}"),
                    Ok(Frame::Command(item)) => format!("{:?}", item.into_topic()),
                    Err(error) => return (frames, Some(error.to_string())),
                });
            }
        }
        (frames, None)
    };
    assert_eq!(frames(1), frames(usize::MAX));
}

/// What comes before a seal is checked, and every message that can be inside one.
pub fn envelopes(input: &[u8]) {
    if let Ok(Envelope::Clear { load, .. }) = Envelope::parse(input) {
        LinkRequest::parse(load.clone()).ok();
        SignInRequest::parse(load).map(|request| PublicKey::from_pem(&request.pem)).ok();
    }
    msgpack::deserialize::<ToMaster>(input).ok();
    msgpack::deserialize::<ToMinion>(input).ok();
    msgpack::deserialize::<Order>(input).ok();
    msgpack::deserialize::<Call>(input).ok();
    Event::take(&mut input.to_vec()).ok();
    if let Ok(value) = msgpack::from_wire(input) {
        assert_eq!(msgpack::from_wire(&msgpack::to_wire(&value)).ok().as_ref(), Some(&value));
        from_value::<Job>(value.clone()).map(|job| (job.jid.time(), job.to_map())).ok();
        from_value::<Request>(value).ok();
    }
}

/// Whatever is read can be written, as YAML that reads again.
pub fn yaml(input: &[u8]) {
    let text = &String::from_utf8_lossy(input);
    args::yamlify(text);
    json::load(text).ok();
    yaml::load_located(text).ok();
    if let Ok(value) = yaml::load(text) {
        json::dump(&value);
        let written = yaml::dump(&value);
        assert!(yaml::load(&written).is_ok(), "{written}");
    }
}

/// The language alone: Salt's filters and functions can reach the host. A template can include itself.
pub fn jinja(input: &[u8]) {
    struct Itself(String);

    impl Loader for Itself {
        fn resolve(&self, name: &str, _: &str) -> saltire_jinja::Result<String> {
            Ok(name.into())
        }

        fn load(
            &self,
            session: &Session,
            name: &str,
        ) -> saltire_jinja::Result<Option<Rc<Template>>> {
            (name == "self").then(|| session.compile(name, &self.0)).transpose()
        }
    }

    thread_local!(static ENVIRONMENT: Rc<Environment> = Rc::default());
    let (source, environment) = (String::from_utf8_lossy(input), ENVIRONMENT.with(Rc::clone));
    environment.outline("main", &source, &Options::default()).ok();
    let session =
        Session::new(environment, Options::default(), Rc::new(Itself(source.to_string())));
    let data = Value::from(map! { "a" => list![1, "é", 2.5], "b" => map! { "c" => () } });
    session
        .compile("main", &source)
        .and_then(|it| session.render(&it, &[("d", (&data).into())]))
        .ok();
}

/// The first word is the kind of the target.
pub fn targets(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (kind, expression) = text.split_once(' ').unwrap_or_default();
    let Ok(kind) = from_value(Value::from(kind)) else { return };
    let nodegroups = map! { "web" => "web* or N@db", "db" => list!["db1"], "loop" => "N@loop" };
    let target = Target::new(kind, expression);
    let data =
        &map! { "os" => "Debian", "ipv4" => list!["10.0.0.1"], "a" => map! { "b" => list![1] } };
    target.expand_nodegroups(&nodegroups).ok();
    if let Ok(matcher) = Matcher::new(&target, &nodegroups) {
        let matches = matcher.matches(&Candidate { id: "web1", grains: data, pillar: data });
        // The master looks no further than these.
        assert!(!matches || matcher.exact_ids().is_none_or(|ids| ids.contains(&"web1")));
    }
}
