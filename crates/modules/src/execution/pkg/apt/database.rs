//! What dpkg knows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::rc::Rc;

use jiff::Timestamp;
use saltire_value::{Map, Value, map};

use super::Apt;
use crate::execution::cmd::Program;
use crate::execution::pkg::packages::{Cached, Stamp};
use crate::execution::pkg::{Packages, Status, Target};
use crate::{Error, Result};

/// The database, and the journal of a run that is under way or was cut short.
const FILES: [&str; 2] = ["/var/lib/dpkg/status", "/var/lib/dpkg/updates"];

const LISTING: &str =
    "${db:Status-Want}\t${db:Status-Status}\t${Package}\t${Architecture}\t${Version}\n";

/// Salt's name for each of dpkg's fields.
const DETAILS: [(&str, &str); 17] = [
    ("status", "db:Status-Status"),
    ("name", "Package"),
    ("revision", "binary:Revision"),
    ("architecture", "Architecture"),
    ("packager", "Maintainer"),
    ("summary", "Summary"),
    ("source", "source:Package"),
    ("version", "Version"),
    ("group", "Section"),
    ("size", "Size"),
    ("MD5", "MD5sum"),
    ("SHA1", "SHA1"),
    ("SHA256", "SHA256"),
    ("vendor", "Origin"),
    ("url", "Homepage"),
    ("install_date", "db-fsys:Last-Modified"),
    ("description", "Description"),
];

pub(super) struct Database {
    installed: Rc<Packages>,
    present: Rc<Packages>,
    removed: Rc<Packages>,
    purge_desired: Rc<Packages>,
    /// What is wanted of each package, such as `install` or `hold`.
    selections: BTreeMap<String, String>,
}

impl Database {
    pub(super) fn list(&self, status: Status) -> Rc<Packages> {
        Rc::clone(match status {
            Status::Installed => &self.installed,
            Status::Present => &self.present,
            Status::Removed => &self.removed,
            Status::PurgeDesired => &self.purge_desired,
        })
    }

    pub(super) fn selection(&self, name: &str) -> Option<&str> {
        self.selections.get(name).map(String::as_str)
    }

    pub(super) fn held(&self) -> Vec<String> {
        let held = self.selections.iter().filter(|(_, wanted)| *wanted == "hold");
        held.map(|(name, _)| name.clone()).collect()
    }
}

impl Apt<'_> {
    pub(super) fn database(&self) -> Result<Rc<Database>> {
        let stamps = FILES.iter().flat_map(fs::metadata).map(Stamp::from).collect();
        self.context.memo::<Cached<Database>>().get(stamps, || {
            // It exits with 1 if the database is empty.
            let query = self.query(LISTING, &["*".to_owned()]).option("success_retcodes", vec![1]);
            Ok(self.parse_database(&query.read()?))
        })
    }

    fn query(&self, format: &str, names: &[String]) -> Program<'_> {
        Program::for_packages(self.context, "dpkg-query")
            .args(["--show", "--showformat", format])
            .args(names)
    }

    fn parse_database(&self, listing: &str) -> Database {
        let mut lists: [Packages; 4] = Default::default();
        let mut selections = BTreeMap::new();
        for line in listing.lines() {
            let mut fields = line.split('\t');
            let [wanted, status, name, arch, version] =
                std::array::from_fn(|_| fields.next().unwrap_or_default());
            let name = self.qualified(name, arch);
            let (is_installed, is_removed) = (status == "installed", status == "config-files");
            let is_present = !is_removed && status != "not-installed";
            let memberships =
                [is_installed, is_present, is_removed, is_installed && wanted == "purge"];
            for (list, _) in lists.iter_mut().zip(memberships).filter(|(_, is_in)| *is_in) {
                list.add(&name, version);
            }
            if wanted != "unknown" {
                selections.insert(name, wanted.to_owned());
            }
        }
        let [installed, present, removed, purge_desired] = lists.map(Rc::new);
        Database { installed, present, removed, purge_desired, selections }
    }

    pub(super) fn read_archive(&self, file: &str) -> Result<Target> {
        let format = "--showformat=${Package} ${Architecture} ${Version}";
        let output = Program::for_packages(self.context, "dpkg-deb")
            .args([format, "--show", file])
            .call()?;
        let [name, arch, version] = crate::system::words(&output.stdout)[..] else {
            let cause = output.stderr;
            return Err(Error::Execution(format!("Unable to get info for {file}: {cause}")));
        };
        let target = Target::new(&self.qualified(name, arch), Some(&version.into()))?;
        Ok(Target { source: Some(file.to_owned()), ..target })
    }

    pub(super) fn list_files(&self, names: &[String]) -> Result<Value> {
        let found = self.query("${db:Status-Status} ${binary:Package}\n", names).call()?;
        if let Some(cause) = found.failure() {
            return Ok(format!("Error:  {cause}").into());
        }
        let installed: Vec<_> =
            found.stdout.lines().filter_map(|line| line.strip_prefix("installed ")).collect();
        let mut files = BTreeSet::new();
        // In batches, so that the output of a whole system is not cut short.
        for batch in installed.chunks(100) {
            let listing = Program::for_packages(self.context, "dpkg-query")
                .args(["-L"])
                .args(batch)
                .read()?;
            files.extend(listing.lines().filter(|line| !line.is_empty()).map(str::to_owned));
        }
        let files: Value = files.into_iter().collect();
        Ok(map! { "errors" => Value::List(Vec::new()), "files" => files }.into())
    }

    pub(super) fn describe(&self, names: &[String]) -> Result<Map> {
        let format = DETAILS.map(|(_, field)| format!("${{{field}}}")).join("\x01") + "\x02";
        let output = self.query(&format, names).call()?;
        match output.failure() {
            None => Ok(output.stdout.split('\x02').filter_map(details).collect()),
            Some(_) if self.options.failhard == Some(false) => Ok(Map::new()),
            Some(cause) => Err(Error::during("Error getting packages information")(cause)),
        }
    }
}

/// The name and the details of a package, if it is installed.
fn details(record: &str) -> Option<(String, Map)> {
    let fields = DETAILS.iter().zip(record.split('\x01')).filter(|(_, value)| !value.is_empty());
    let mut details: Map = fields.map(|((key, _), value)| (*key, value)).collect();
    details.remove("status").filter(|status| status.as_str() == Some("installed"))?;
    let seconds = details.get_str("install_date").and_then(|seconds| seconds.parse().ok());
    if let Some(Ok(date)) = seconds.map(Timestamp::from_second) {
        details.insert("install_date", date.to_string());
    }
    let description = format!("{}\n", details.get_str("description").unwrap_or_default());
    details.insert("description", description);
    let name = details.get_str("name")?.to_owned();
    let copyright = fs::read(format!("/usr/share/doc/{name}/copyright")).unwrap_or_default();
    let copyright = String::from_utf8_lossy(&copyright);
    let licenses = copyright.lines().filter_map(|line| line.strip_prefix("License:"));
    let licenses = Vec::from_iter(licenses.map(str::trim).collect::<BTreeSet<_>>()).join(", ");
    if !licenses.is_empty() {
        details.insert("license", licenses);
    }
    Some((name, details))
}
