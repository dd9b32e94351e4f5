use crate::packages::{Host, with_host};
use crate::support::{assert_has, sh};

const MARKER: &str = "# Lines below here are managed by Salt, do not edit";

fn with_cron(test: impl FnOnce(&Host) + Send) {
    with_host("cron.sh", "", test);
}

#[test]
fn a_crontab_loses_no_line() {
    with_cron(|host| {
        host.0.write("old", format!("{MARKER}\nA = b\n1\t2\t*\t*\t*\t/bin/tabs\n# Last words\n"));
        host.output("crontab old");
        host.settle("cron.present", "name: /bin/new, identifier: null");
        let new =
            format!("{MARKER}\nA= b\n1 2 * * * /bin/tabs\n* * * * * /bin/new\n# Last words\n");
        assert_eq!(host.output("crontab -l"), new);

        let refused = host.state("cron.present", "name: /bin/new, identifier: null, hour: 25");
        assert_has(&refused, "False: Cron /bin/new for user root failed to commit");
        assert_eq!(host.output("crontab -l"), new);
    });
}

#[test]
fn a_crontab_that_cannot_be_read_is_not_replaced() {
    with_cron(|host| {
        host.settle("cron.present", "name: /bin/old, user: ann");
        sh("echo ann > /etc/cron.deny");
        let arguments = "name: /bin/new, user: ann, runas: ann";
        host.refuses("cron.present", arguments, "Cannot read ann's crontab");
    });
}

#[test]
fn a_cron_job_is_written_once() {
    with_cron(|host| {
        host.settle(
            "cron.present",
            "name: /bin/a, minute: '5:20', daymonth: random, identifier: 7",
        );
        let job = host.output("crontab -l | tail -1");
        assert!(
            (5..=20).contains(&job.split(' ').next().unwrap().parse::<u32>().unwrap()),
            "{job}"
        );
        host.settle(
            "cron.present",
            "name: /bin/a, special: '@daily', identifier: 7, comment: '# A'",
        );
        host.settle("cron.absent", "name: /bin/a, special: '@daily', identifier: 7");
        host.settle("cron.env_present", "name: EMPTY");
        host.settle("cron.env_present", "name: NUMBER, value: 1");
        assert_eq!(host.output("crontab -l"), format!("{MARKER}\nEMPTY=\"\"\nNUMBER=1\n"));

        host.0.write("srv/salt/whole", "@daily /bin/unended");
        host.settle("cron.file", "name: 'salt://whole', user: ann, replace: false");
        assert_eq!(host.output("crontab -u ann -l"), "@daily /bin/unended\n");
    });
}

#[test]
fn a_cron_job_is_one_line() {
    with_cron(|host| {
        host.refuses("cron.present", r#"name: "/bin/a\n@daily /bin/b""#, "must be one line");
        host.refuses("cron.present", "name: /bin/a, minute: '1 2'", "not a valid 'minute'");
        host.refuses("cron.present", "name: /bin/a, special: daily", "not a valid 'special'");
        host.refuses("cron.present", "name: /bin/a, user: '-r'", "cannot start with '-'");
        host.refuses("cron.env_present", "name: A B, value: c", "not a valid name");
        assert_eq!(host.answer(&["cron.raw_cron", "root"]), "\"\"");
    });
}
