CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;  -- values are JSON

-- Grows with each change to a topic, so that a cache can tell when it is stale.
CREATE TABLE revisions (topic TEXT PRIMARY KEY, number INTEGER NOT NULL) STRICT;

-- Whatever an import stores names it in an `import` column, which is NULL for what came another way.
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

-- `status` is a photo_status.PhotoStatus and `problem` a rejection_reasons.RejectionReason. `from_plan` stays set when a planned point is filled.
CREATE TABLE photos (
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
CREATE INDEX photos_by_former_digest ON photos (former_digest) WHERE former_digest NOT NULL;

-- `role` is a provenance.ProvenanceRole. `origin` is the path of a photo's file, the hash of a track, or the result of
-- video_frames.format_frame_origin.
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

CREATE TABLE measurements (
    photo INTEGER PRIMARY KEY REFERENCES photos,
    segmenter TEXT NOT NULL,
    measures BLOB NOT NULL,  -- little-endian float32, in the order of photo_features.FEATURE_NAMES
    inspection TEXT NOT NULL DEFAULT '{}'  -- a photo_features.QualityRecord, as JSON
) STRICT;

CREATE TABLE sketches (photo INTEGER PRIMARY KEY REFERENCES photos, png BLOB NOT NULL) STRICT;

CREATE TABLE embeddings (
    network TEXT NOT NULL,
    photo INTEGER NOT NULL REFERENCES photos,
    vector BLOB NOT NULL,  -- little-endian float16
    PRIMARY KEY (network, photo)
) STRICT;
CREATE INDEX embeddings_by_photo ON embeddings (photo);

-- A photo_features.Inspection, as little-endian arrays. `network` is the id of the inspection head.
CREATE TABLE inspections (
    photo INTEGER PRIMARY KEY REFERENCES measurements ON DELETE CASCADE,
    network TEXT NOT NULL,
    logits BLOB NOT NULL,  -- float32
    peaks BLOB NOT NULL,  -- float16
    embeddings BLOB NOT NULL  -- float16
) STRICT;

-- Corrections to the logits of conditions, fitted to the planner's decisions. The latest `revision` of a `basis` applies.
CREATE TABLE readout_corrections (
    basis TEXT NOT NULL,  -- identifies the classifiers that are corrected
    revision INTEGER NOT NULL,
    condition TEXT NOT NULL,
    coefficients BLOB NOT NULL,  -- a study_readouts.LogitCorrection, as safetensors
    PRIMARY KEY (basis, revision, condition)
) STRICT;

-- The planner's own conditions. `network` and `coefficients` are NULL unless the study uses the condition.
CREATE TABLE taught_conditions (
    name TEXT PRIMARY KEY,
    network TEXT,
    coefficients BLOB  -- a study_readouts.LinearReadout, as safetensors
) STRICT;

-- `was_detected` is whether the readout detected the condition in the photo when it proposed the photo.
CREATE TABLE taught_labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    condition TEXT NOT NULL REFERENCES taught_conditions ON DELETE CASCADE,
    photo INTEGER NOT NULL REFERENCES photos,
    is_present INTEGER NOT NULL,
    was_detected INTEGER NOT NULL,
    UNIQUE (photo, condition)
) STRICT;

-- A planner's own or an imported judgement: the probability that the photo feels safe. The latest counts.
CREATE TABLE judgements (
    id INTEGER PRIMARY KEY,
    import INTEGER REFERENCES imports ON DELETE CASCADE,
    photo INTEGER NOT NULL REFERENCES photos,
    safe REAL NOT NULL CHECK (safe BETWEEN 0 AND 1)
) STRICT;
CREATE INDEX judgements_by_photo ON judgements (photo);
CREATE INDEX judgements_by_import ON judgements (import);

CREATE TABLE voters (
    id TEXT PRIMARY KEY,
    gender TEXT,
    age TEXT,
    residence TEXT,
    left_out INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The SHA-256 of each erased voter's code and nothing else, so that no table can bring them back.
CREATE TABLE erased_voters (hash TEXT PRIMARY KEY) STRICT;

-- The pair that each voter has on screen.
CREATE TABLE offers (
    voter TEXT PRIMARY KEY REFERENCES voters ON DELETE CASCADE,
    id TEXT NOT NULL,
    "left" INTEGER NOT NULL REFERENCES photos,
    "right" INTEGER NOT NULL REFERENCES photos,
    offered REAL NOT NULL  -- Unix time
) STRICT;

-- Each import has its own row for a vote, so a vote that two imports brought has two rows with one id.
CREATE TABLE votes (
    id TEXT NOT NULL,
    "left" INTEGER NOT NULL REFERENCES photos,
    "right" INTEGER NOT NULL REFERENCES photos,
    winner TEXT NOT NULL CHECK (winner IN ('left', 'right', 'equal')),
    voter TEXT REFERENCES voters ON DELETE CASCADE,
    seconds REAL,
    import INTEGER REFERENCES imports ON DELETE CASCADE
) STRICT;
CREATE UNIQUE INDEX votes_by_id ON votes (id, coalesce(import, 0));
CREATE INDEX votes_by_left ON votes ("left");
CREATE INDEX votes_by_right ON votes ("right");
CREATE INDEX votes_by_import ON votes (import);
CREATE INDEX votes_by_voter ON votes (voter);
CREATE TRIGGER votes_are_final BEFORE UPDATE ON votes BEGIN SELECT RAISE(ABORT, 'votes are never changed'); END;

-- The area, roads, districts and weighting points. Also walks, and residents' records, whose `name` is their category.
CREATE TABLE shapes (
    layer TEXT NOT NULL,
    name TEXT,
    weight REAL,
    shape BLOB NOT NULL,  -- WKB, WGS 84
    import INTEGER REFERENCES imports ON DELETE CASCADE,
    day TEXT,  -- of a record
    attributes TEXT  -- of a road: a JSON object with keys from road_attributes.ROAD_ATTRIBUTES
) STRICT;
CREATE INDEX shapes_by_layer ON shapes (layer, import);
CREATE INDEX shapes_by_import ON shapes (import);

-- The problems that a planner added, decided or annotated. A problem's stretch is derived from its photos and shape.
CREATE TABLE problems (
    problem TEXT PRIMARY KEY,
    condition TEXT NOT NULL,
    source TEXT NOT NULL CHECK (source IN ('model', 'roads', 'planner')),
    shape BLOB NOT NULL,  -- WKB, WGS 84
    metres REAL NOT NULL,
    photos TEXT NOT NULL,  -- a JSON list of ids
    judged_photos TEXT NOT NULL,  -- those that were on screen when the decision was made
    last_photo INTEGER NOT NULL,  -- the study's highest photo id at that time
    decision TEXT NOT NULL
        CHECK (decision IN ('open', 'confirmed', 'dismissed', 'example_confirmed', 'example_dismissed')),
    is_unsure INTEGER NOT NULL,
    severity INTEGER CHECK (severity BETWEEN 1 AND 3),  -- NULL for the default of its type
    quantity REAL,  -- measured, in the unit of its measure
    note TEXT NOT NULL,
    owner TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('not_started', 'planned', 'under_way', 'done')),
    revisit TEXT NOT NULL,  -- an ISO date, or empty
    forced TEXT NOT NULL CHECK (forced IN ('', 'in', 'out')),
    measure TEXT NOT NULL  -- the name of the measure that was picked, or empty for the default
) STRICT;

-- The state of the study when a programme was adopted. `summary` is a planning.baseline.BaselineSummary, as JSON.
CREATE TABLE baselines (adopted TEXT PRIMARY KEY, summary TEXT NOT NULL) STRICT;

CREATE TABLE baseline_tables (
    adopted TEXT NOT NULL REFERENCES baselines ON DELETE CASCADE,
    name TEXT NOT NULL,  -- a field of planning.baseline.Baseline
    content BLOB NOT NULL,  -- Parquet
    PRIMARY KEY (adopted, name)
) STRICT;

-- What a planner states about a length of street. `field` is 'street_type' or an audit item. The highest id applies.
CREATE TABLE annotations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    shape BLOB NOT NULL,  -- WKB, WGS 84
    UNIQUE (field, shape)
) STRICT;

-- Where a provider had no photo, so that the answer is not paid for twice.
CREATE TABLE misses (
    provider TEXT NOT NULL,
    lat REAL NOT NULL,
    lon REAL NOT NULL,
    PRIMARY KEY (provider, lat, lon)
) STRICT;

-- A row is never deleted, so an id never comes to mean another place. A stretch that was cut from roads holds their
-- fingerprint in `roads`. It is NULL for one that was traced through photos.
CREATE TABLE stretches (
    id INTEGER PRIMARY KEY,
    name TEXT,
    number INTEGER,
    near TEXT,  -- the nearest named street, for a stretch with no name
    own_name TEXT,  -- given by the planner
    shape BLOB NOT NULL,  -- WKB, WGS 84
    roads TEXT,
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
    PRIMARY KEY (under, id)
) STRICT;

-- One row. The triggers set `is_stale` when an input of the stretches changes, and stretch_sync.py clears it.
CREATE TABLE stretch_state (is_stale INTEGER NOT NULL) STRICT;
INSERT INTO stretch_state VALUES (0);
CREATE TRIGGER photo_inserted AFTER INSERT ON photos WHEN new.lat NOT NULL AND new.status IN ('accepted', 'put_back')
BEGIN UPDATE stretch_state SET is_stale = 1; END;
CREATE TRIGGER photo_deleted AFTER DELETE ON photos WHEN old.lat NOT NULL AND old.status IN ('accepted', 'put_back')
BEGIN UPDATE stretch_state SET is_stale = 1; END;
CREATE TRIGGER photo_updated AFTER UPDATE ON photos
WHEN (old.lat NOT NULL AND old.status IN ('accepted', 'put_back') OR new.lat NOT NULL AND new.status IN ('accepted', 'put_back'))
    AND (old.name, old.lat, old.lon, old.heading, old.taken, old.status IN ('accepted', 'put_back'))
    IS NOT (new.name, new.lat, new.lon, new.heading, new.taken, new.status IN ('accepted', 'put_back'))
BEGIN UPDATE stretch_state SET is_stale = 1; END;
CREATE TRIGGER road_inserted AFTER INSERT ON shapes WHEN new.layer = 'roads'
BEGIN UPDATE stretch_state SET is_stale = 1; END;
CREATE TRIGGER road_deleted AFTER DELETE ON shapes WHEN old.layer = 'roads'
BEGIN UPDATE stretch_state SET is_stale = 1; END;
CREATE TRIGGER road_updated AFTER UPDATE ON shapes WHEN 'roads' IN (old.layer, new.layer)
BEGIN UPDATE stretch_state SET is_stale = 1; END;
