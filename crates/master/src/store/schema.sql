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
    closure   BLOB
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

CREATE INDEX open_deliveries ON deliveries (jid) WHERE is_open;

CREATE TABLE minions (
    id      TEXT PRIMARY KEY,
    dialect BLOB NOT NULL
) WITHOUT ROWID;
