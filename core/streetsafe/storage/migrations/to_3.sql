-- Format 3 has provenance records for every photo. Rows that predate the import history get records with no import.
INSERT INTO claims (photo, role, lat, lon, heading, taken)
SELECT photos.id, roles.value, lat, lon, heading, taken
FROM photos CROSS JOIN json_each('["plan", "table", "file"]') AS roles
WHERE NOT EXISTS (SELECT 1 FROM claims WHERE photo = photos.id) AND CASE roles.value
    WHEN 'plan' THEN from_plan WHEN 'file' THEN digest NOT NULL ELSE status = 'named' AND lat NOT NULL END;

ALTER TABLE stretches DROP COLUMN anchor;
ALTER TABLE former_stretches DROP COLUMN anchor;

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

ALTER TABLE shapes ADD COLUMN attributes TEXT;

ALTER TABLE problems RENAME TO problems_by_stretch;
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

-- A decision of format 2 applied to its whole stretch, whose row is never deleted.
INSERT INTO problems
SELECT condition || '-stretch-' || stretch, condition, 'model', shape, metres, photos, '[]',
    (SELECT coalesce(max(id), 0) FROM photos WHERE digest NOT NULL),
    decision, 0, NULL, NULL, note, owner, status, revisit, forced, measure
FROM problems_by_stretch JOIN stretches ON stretches.id = stretch;
DROP TABLE problems_by_stretch;
