//! Processes and logins, from the output of `ps` and `w`.

use saltire_value::{Map, Value, map};

use crate::system::words;

/// Each process in the output of `ps -ef`, by its id.
pub fn by_id(listing: &str) -> Map {
    let mut rows = listing.lines().map(words);
    let titles = rows.next().unwrap_or_default();
    let column =
        |names: &[&str]| titles.iter().position(|title| names.contains(title)).unwrap_or(0);
    let (user, id, command) =
        (column(&["USER", "UID"]), column(&["PID"]), column(&["COMMAND", "CMD"]));
    rows.filter_map(|row| {
        let process = map! { "user" => *row.get(user)?, "cmd" => row.get(command..)?.join(" ") };
        Some((*row.get(id)?, process))
    })
    .collect()
}

/// Each line of `ps -ef` with its id, apart from process `own` and its children.
pub fn others<'a>(listing: &'a str, own: &str) -> Vec<(&'a str, &'a str)> {
    let id = |line: &'a str| match words(line)[..] {
        [_, id, parent, ..] if id != own && parent != own => Some((id, line)),
        _ => None,
    };
    listing.lines().skip(1).filter_map(id).collect()
}

/// Each login in the output of `w -fh`.
pub fn logins(listing: &str) -> Vec<Value> {
    let login = |line| {
        let [user, tty, login, idle, jcpu, pcpu, ref what @ ..] = words(line)[..] else {
            return None;
        };
        Some(Value::from(map! {
            "idle" => idle,
            "jcpu" => jcpu,
            "login" => login,
            "pcpu" => pcpu,
            "tty" => tty,
            "user" => user,
            "what" => what.join(" "),
        }))
    };
    listing.lines().filter_map(login).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "\
UID   PID  PPID  C STIME TTY      TIME CMD
root  123     1  0 09:00 ?    00:00:00   salt-call status.pid nginx
root  124   123  0 09:00 ?    00:00:00     ps -efHww
www  1234     1  0 08:00 ?    00:00:07   nginx:  worker
";

    #[test]
    fn a_process_is_not_hidden_because_its_line_contains_our_id() {
        assert!(matches!(others(LISTING, "123")[..], [("1234", _)]));
    }

    #[test]
    fn commands_lose_their_indentation() {
        assert_eq!(
            by_id(LISTING)["1234"],
            map! { "user" => "www", "cmd" => "nginx: worker" }.into()
        );
    }

    #[test]
    fn a_login_keeps_its_whole_command() {
        let logins = logins("ada  pts/0  09:12  3.00s  0.10s  0.02s vim notes\n");
        assert_eq!(logins[0].get("what"), Some(&"vim notes".into()));
        assert_eq!(logins[0].get("idle"), Some(&"3.00s".into()));
    }
}
