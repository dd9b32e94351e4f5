use saltire_protocol::job::Return;

use super::*;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn published(jid: &str, state: State) -> [Change; 2] {
    let job: Job = from_value(map! { "fun" => "test.ping", "tgt" => "*", "jid" => jid }).unwrap();
    let state = Change::State(job.jid.clone(), "m1".parse().unwrap(), state);
    let (ticket, token) = (Ticket { origin: u64::MAX, serial: 5 }, Some(format!("token {jid}")));
    let job = OpenJob {
        ticket,
        job: job.into(),
        token,
        deadline: at(10),
        broadcast: false,
        closure: None,
        holds: false,
        upstream: None,
    };
    [Change::Published(job), state]
}

fn result(jid: &str, text: &str) -> Change {
    let details = map! { "fun" => "cmd.run" };
    let returned = JobReturn { jid: jid.parse().unwrap(), result: Return::failure(text), details };
    Change::Result("m1".parse().unwrap(), returned)
}

fn commit(store: &mut Sqlite, changes: &[Change]) -> Vec<bool> {
    store.commit(changes, store.latest().unwrap(), at(0)).unwrap()
}

#[test]
fn only_the_first_result_is_kept_and_nothing_replaces_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Sqlite::open(folder.path(), true).unwrap();
    commit(&mut store, &published("1", State::Waiting));
    let [_, interrupted] = published("1", State::Interrupted);
    let news = commit(&mut store, &[result("1", "first"), result("1", "second"), interrupted]);
    assert_eq!(news, [true, false, false]);

    let stored =
        Sqlite::open_to_read(folder.path()).unwrap().deliveries(&"1".parse().unwrap()).unwrap();
    assert_eq!(
        (stored[0].state, &stored[0].result),
        (State::Returned, &Some(Return::failure("first")))
    );
}

#[test]
fn a_result_for_an_unknown_job_brings_the_job_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Sqlite::open(folder.path(), true).unwrap();
    commit(&mut store, &[result("7", "late")]);
    assert_eq!(store.jobs().unwrap()[0].command, Command::single("cmd.run", vec![]));
}

#[test]
fn old_jobs_expire_unless_something_is_open() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Sqlite::open(folder.path(), true).unwrap();
    commit(&mut store, &[published("1", State::Unknown), published("2", State::Waiting)].concat());
    store.expire(at(10)).unwrap();
    assert_eq!(store.jobs().unwrap().len(), 2);
    store.expire(at(11)).unwrap();
    assert!(store.deliveries(&"1".parse().unwrap()).unwrap().is_empty());
    let [(job, states)] = &store.saved().unwrap().jobs[..] else { panic!() };
    assert_eq!(
        (job.job.jid.as_str(), job.ticket.origin, states[0].1),
        ("2", u64::MAX, State::Waiting)
    );
    assert_eq!(store.jid_of("token 2").unwrap(), Some(job.job.jid.clone()));
}

#[test]
fn a_store_put_back_from_a_copy_knows_it_and_takes_a_new_origin() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let mut store = Sqlite::open(folder.path(), true).unwrap();
        let (restored, latest) = (store.is_restored(), store.latest().unwrap());
        store.commit(&[], latest, at(0)).unwrap();
        (restored, latest.origin)
    };
    let (_, origin) = run();
    let copy = fs::read(path_in(folder.path())).unwrap();
    assert_eq!(run(), (false, origin));

    fs::write(path_in(folder.path()), copy).unwrap();
    let (restored, new_origin) = run();
    assert!(restored && new_origin != origin);
    assert_eq!(run(), (false, new_origin));
}

#[test]
fn a_newer_format_is_refused_by_its_number() {
    let folder = tempfile::tempdir().unwrap();
    Sqlite::open(folder.path(), true).unwrap().db.pragma_update(None, "user_version", 99).unwrap();
    let error = Sqlite::open(folder.path(), true).err().unwrap().to_string();
    assert!(error.contains("jobs.sqlite: it has format 99"), "{error}");
}
