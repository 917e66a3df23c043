-- Format 2 gives each photo one status, and stores a problem as a code in place of an English sentence.
CREATE TABLE new_photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    digest TEXT UNIQUE,
    file TEXT,
    lat REAL,
    lon REAL,
    heading REAL,
    taken TEXT,
    author TEXT,
    licence TEXT,
    from_plan INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL CHECK (status IN ('planned', 'replaced', 'named', 'accepted', 'set_aside', 'put_back')),
    problem TEXT,
    former_digest TEXT,  -- of the photo that was taken out of this row
    CHECK ((digest IS NULL) = (status IN ('planned', 'replaced', 'named'))),
    CHECK ((problem IS NOT NULL) = (status = 'set_aside'))
) STRICT;

INSERT INTO new_photos (id, name, digest, file, lat, lon, heading, taken, author, licence, from_plan, status, problem)
SELECT id, name, digest, file, lat, lon, heading, taken, author, licence, planned,
    CASE
        WHEN digest IS NULL AND planned THEN 'planned'
        WHEN digest IS NULL THEN 'named'
        WHEN problem IS NOT NULL THEN 'set_aside'
        WHEN put_back THEN 'put_back'
        ELSE 'accepted'
    END,
    CASE
        WHEN digest IS NULL OR problem IS NULL THEN NULL
        WHEN problem LIKE 'empty:%' THEN 'empty'
        WHEN problem LIKE 'not an image:%' THEN 'not_an_image'
        WHEN problem LIKE 'damaged:%password' THEN 'not_unzipped'
        WHEN problem LIKE 'damaged:%' THEN 'damaged'
        WHEN problem LIKE 'too large: the file%' THEN 'file_too_large'
        WHEN problem LIKE 'too large:%' THEN 'picture_too_large'
        WHEN problem LIKE 'too small:%' THEN 'too_small'
        WHEN problem LIKE 'blank:%' THEN 'blank'
        WHEN problem LIKE 'too dark:%' THEN 'too_dark'
        WHEN problem LIKE 'no street:%overexposed' THEN 'overexposed'
        WHEN problem LIKE 'no street:%' THEN 'no_street'
        WHEN problem LIKE 'blurred:%' THEN 'blurred'
        ELSE 'unreadable'
    END
FROM photos;

DROP TABLE photos;

ALTER TABLE new_photos RENAME TO photos;

UPDATE settings SET key = 'example' WHERE key = 'note';

-- Format 1 stored a copy of the standard consent text, which must not pass for the organiser's own.
UPDATE settings SET value = json_remove(value, '$.en')
WHERE key = 'consent' AND json_extract(value, '$.en') =
    'We would like to know which streets feel safe to you. You will see two photos at a time; stop '
    || 'whenever you like. We keep your choices, how long they took, and any answers below, for street '
    || 'planning. We keep no name and no network address. You can erase your answers at any time.';

-- It also records imports, so that they can be undone. What the study already holds belongs to no import.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    began REAL NOT NULL,  -- Unix time
    finished INTEGER NOT NULL DEFAULT 0,
    datum TEXT,
    utc_offset REAL,
    track BLOB,  -- the points of a GPX track, as Parquet
    series TEXT,  -- an import replaces the earlier ones of its series
    earlier_setting TEXT  -- JSON
) STRICT;
CREATE INDEX imports_by_series ON imports (series);

CREATE TABLE claims (
    id INTEGER PRIMARY KEY,
    import INTEGER REFERENCES imports ON DELETE CASCADE,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    role TEXT NOT NULL,
    origin TEXT,
    lat REAL,
    lon REAL,
    heading REAL,
    taken TEXT,
    UNIQUE (photo, import, role)
) STRICT;
CREATE INDEX claims_by_import ON claims (import, role);

CREATE TABLE erased_voters (hash TEXT PRIMARY KEY) STRICT;
CREATE INDEX photos_by_former_digest ON photos (former_digest) WHERE former_digest NOT NULL;
CREATE INDEX embeddings_by_photo ON embeddings (photo);

CREATE TABLE problems (
    stretch INTEGER NOT NULL,
    condition TEXT NOT NULL,
    metres REAL NOT NULL,
    photos TEXT NOT NULL,  -- a JSON list of ids
    decision TEXT NOT NULL CHECK (decision IN ('open', 'confirmed', 'dismissed')),
    note TEXT NOT NULL,
    owner TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('not_started', 'planned', 'under_way', 'done')),
    revisit TEXT NOT NULL,  -- an ISO date, or empty
    forced TEXT NOT NULL CHECK (forced IN ('', 'in', 'out')),
    measure TEXT NOT NULL,  -- the name of the measure that was picked, or empty for the cheapest
    PRIMARY KEY (stretch, condition)
) STRICT;

ALTER TABLE shapes RENAME TO old_shapes;
CREATE TABLE shapes (
    layer TEXT NOT NULL,
    name TEXT,
    weight REAL,
    shape BLOB NOT NULL,
    import INTEGER REFERENCES imports ON DELETE CASCADE,
    day TEXT
) STRICT;
INSERT INTO shapes SELECT *, NULL, NULL FROM old_shapes ORDER BY rowid;
DROP TABLE old_shapes;
CREATE INDEX shapes_by_layer ON shapes (layer, import);
CREATE INDEX shapes_by_import ON shapes (import);

ALTER TABLE judgements RENAME TO old_judgements;
CREATE TABLE judgements (
    id INTEGER PRIMARY KEY,
    import INTEGER REFERENCES imports ON DELETE CASCADE,
    photo INTEGER NOT NULL REFERENCES photos,
    safe REAL NOT NULL CHECK (safe BETWEEN 0 AND 1)
) STRICT;
INSERT INTO judgements (photo, safe) SELECT photo, safe FROM old_judgements;
DROP TABLE old_judgements;
CREATE INDEX judgements_by_photo ON judgements (photo);
CREATE INDEX judgements_by_import ON judgements (import);

ALTER TABLE votes RENAME TO old_votes;
CREATE TABLE votes (
    id TEXT NOT NULL,
    "left" INTEGER NOT NULL REFERENCES photos,
    "right" INTEGER NOT NULL REFERENCES photos,
    winner TEXT NOT NULL CHECK (winner IN ('left', 'right', 'equal')),
    voter TEXT REFERENCES voters ON DELETE CASCADE,
    seconds REAL,
    import INTEGER REFERENCES imports ON DELETE CASCADE
) STRICT;

-- A voter from a table gets the table's code after their name, as a new import gives it. A survey's codes stay.
INSERT INTO votes (id, "left", "right", winner, voter, seconds)
SELECT id, "left", "right", winner,
    iif(id LIKE '________:%' AND (length(voter) < 12 OR voter GLOB '*[^0-9a-fA-F-]*'), voter || '@' || substr(id, 1, 8), voter),
    seconds
FROM old_votes ORDER BY rowid;
INSERT OR IGNORE INTO voters
SELECT votes.voter, gender, age, residence, left_out
FROM votes JOIN old_votes USING (id) JOIN voters ON voters.id = old_votes.voter;
DELETE FROM voters WHERE id IN (SELECT voter FROM old_votes EXCEPT SELECT voter FROM votes);
DROP TABLE old_votes;
CREATE UNIQUE INDEX votes_by_id ON votes (id, coalesce(import, 0));
CREATE INDEX votes_by_left ON votes ("left");
CREATE INDEX votes_by_right ON votes ("right");
CREATE INDEX votes_by_import ON votes (import);
CREATE INDEX votes_by_voter ON votes (voter);
CREATE TRIGGER votes_are_final BEFORE UPDATE ON votes BEGIN SELECT RAISE(ABORT, 'votes are never changed'); END;

ALTER TABLE measurements ADD COLUMN inspection TEXT NOT NULL DEFAULT '{}';

UPDATE measurements SET inspection = '{"checked":false}';

-- A row is never deleted, so an id never comes to mean another place. A stretch that was cut from roads holds their
-- fingerprint in `roads`. One that was traced through photos holds one of them in `anchor`.
CREATE TABLE stretches (
    id INTEGER PRIMARY KEY,
    name TEXT,
    number INTEGER,
    near TEXT,  -- the nearest named street, for a stretch with no name
    own_name TEXT,  -- given by the planner
    shape BLOB NOT NULL,  -- WKB, WGS 84
    roads TEXT,
    anchor INTEGER,
    retired INTEGER NOT NULL DEFAULT 0,
    heir INTEGER  -- the stretch that now lies where a retired one did
) STRICT;

-- The stretches as they were when the study last had other roads, so that undoing an import of roads brings them back.
CREATE TABLE former_stretches (
    under TEXT NOT NULL,  -- the fingerprint of those roads, or '' for none
    id INTEGER NOT NULL,
    name TEXT,
    number INTEGER,
    shape BLOB NOT NULL,
    roads TEXT,
    anchor INTEGER,
    PRIMARY KEY (under, id)
) STRICT;
