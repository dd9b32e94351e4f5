-- Times are microseconds since 1970. Blobs are msgpack, with fields by name.

CREATE TABLE origin (
    id     INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    mark   TEXT
);

CREATE TABLE jobs (
    jid       TEXT PRIMARY KEY,
    job       BLOB NOT NULL,
    kept_from INTEGER NOT NULL,
    -- The rest, but for a token, is null for a job that this master did not publish.
    origin    INTEGER,
    serial    INTEGER,
    token     TEXT UNIQUE,
    deadline  INTEGER,
    broadcast INTEGER,
    closure   BLOB,
    holds     INTEGER,
    -- The master above that it came from; empty if that is no longer one.
    upstream  TEXT
);

CREATE INDEX jobs_by_age ON jobs (kept_from);

CREATE TABLE deliveries (
    jid     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    minion  TEXT NOT NULL,
    state   BLOB NOT NULL,
    is_open INTEGER NOT NULL,
    result  BLOB,
    PRIMARY KEY (jid, minion)
);

CREATE INDEX open_deliveries ON deliveries (minion, jid) WHERE is_open;

CREATE TABLE minions (
    id      TEXT PRIMARY KEY,
    dialect BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE syndics (
    id      TEXT PRIMARY KEY,
    dialect BLOB NOT NULL
) WITHOUT ROWID;

-- Each job's way through each syndic.
CREATE TABLE legs (
    jid     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    syndic  TEXT NOT NULL,
    state   BLOB NOT NULL,
    is_open INTEGER NOT NULL,
    -- Null until the syndic has named its minions.
    gaps    BLOB,
    PRIMARY KEY (jid, syndic)
);

CREATE INDEX open_legs ON legs (syndic) WHERE is_open;

-- What the syndics say of their minions. The results are with the deliveries.
CREATE TABLE beneath (
    jid      TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    minion   TEXT NOT NULL,
    syndic   TEXT NOT NULL,
    state    BLOB NOT NULL,
    is_open  INTEGER NOT NULL,
    absence  BLOB,
    PRIMARY KEY (jid, minion, syndic)
);

CREATE INDEX open_beneath ON beneath (syndic) WHERE is_open;

-- What the masters above have yet to hear. A row without a result stands for how things are when it is read.
CREATE TABLE news (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    version   INTEGER NOT NULL DEFAULT 0,
    -- Empty if any of them will do.
    upstream  TEXT NOT NULL,
    jid       TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    -- Empty for the account of the job.
    minion    TEXT NOT NULL,
    result    BLOB,
    is_copied INTEGER NOT NULL DEFAULT 0,
    UNIQUE (jid, minion)
);

CREATE INDEX news_by_upstream ON news (upstream);
CREATE INDEX uncopied_results ON news (upstream) WHERE result IS NOT NULL AND NOT is_copied;
