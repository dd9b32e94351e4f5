//! The driver `sqlite3`: a table of keys, and of values in msgpack.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;

use rusqlite::{Connection, OptionalExtension, named_params};
use saltire_value::{Value, msgpack, python};

use super::{Profile, Result};

pub(super) fn get(profile: &Profile, key: &str) -> Result<Option<Value>> {
    let usual = format!("SELECT value FROM {} WHERE key=:key", quoted(table(profile)?));
    let query = profile.text("get_query")?.unwrap_or(&usual);
    let packed: Option<Vec<u8>> = with_database(profile, |database| {
        database.query_row(query, named_params! { ":key": key }, |row| row.get(0)).optional()
    })?;
    let unpack = |packed: Vec<u8>| msgpack::deserialize(&packed);
    packed.map(unpack).transpose().map_err(|error| format!("the value is not msgpack: {error}"))
}

pub(super) fn set(profile: &Profile, key: &str, value: &Value) -> Result<()> {
    let usual = format!("INSERT OR REPLACE INTO {} VALUES (:key, :value)", quoted(table(profile)?));
    let query = profile.text("set_query")?.unwrap_or(&usual);
    let parameters = named_params! { ":key": key, ":value": msgpack::pack(value) };
    with_database(profile, |database| database.execute(query, parameters).map(drop))
}

fn table<'a>(profile: &Profile<'a>) -> Result<&'a str> {
    Ok(profile.text("table")?.unwrap_or("sdb"))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn with_database<T>(
    profile: &Profile,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> Result<T> {
    let path = profile.required("database")?;
    // It is about to hold secrets, and SQLite would let anyone read it.
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            return Err(format!("{path}: {error}"));
        }
        created => drop(created),
    }
    let failed = |error| format!("{path}: {error}");
    let database = Connection::open(path).map_err(failed)?;
    // They fail at every use but the first. If the table is then missing, the query says so.
    let made =
        creation(profile)?.iter().try_for_each(|statement| database.execute_batch(statement));
    made.unwrap_or_else(|error| tracing::debug!("{path}: {error}"));
    work(&database).map_err(failed)
}

fn creation(profile: &Profile) -> Result<Vec<String>> {
    if let Some(own) = profile.settings.get("create_statements").filter(|it| it.is_truthy()) {
        let own = own.as_list().ok_or("'create_statements' must be a list")?;
        return Ok(own.iter().map(python::str).collect());
    }
    if !profile.settings.get("create_table").is_none_or(Value::is_truthy) {
        return Ok(Vec::new());
    }
    let name = table(profile)?;
    let (table, index) = (quoted(name), quoted(&format!("{name}_idx")));
    Ok(vec![format!(
        "CREATE TABLE {table} (key text, value blob); CREATE UNIQUE INDEX {index} ON {table} (key)"
    )])
}
