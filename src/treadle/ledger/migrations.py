"""The schema. Its version is the number of migrations applied; a released migration is never edited."""

MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE tasks (
        loop TEXT NOT NULL,
        id TEXT NOT NULL,
        task TEXT NOT NULL,
        position INTEGER NOT NULL,
        priority REAL NOT NULL,
        queued INTEGER NOT NULL DEFAULT 0,  -- added by a command, not read from the source
        gone INTEGER NOT NULL DEFAULT 0,    -- no longer in the source
        listed_as TEXT,                     -- the state that the source last gave it
        edition TEXT NOT NULL DEFAULT '',   -- what it is about, such as a file's and a rule's content
        stale INTEGER NOT NULL DEFAULT 0,   -- it was done for another edition
        state TEXT NOT NULL
            CHECK (state IN ('pending', 'running', 'in_review', 'done', 'failed', 'needs_human', 'skipped')),
        reason TEXT,
        detail TEXT NOT NULL DEFAULT '',
        attempts INTEGER NOT NULL DEFAULT 0,
        history TEXT NOT NULL DEFAULT '{}',
        landed TEXT,                        -- its commit
        unmerged INTEGER NOT NULL DEFAULT 0,  -- that commit is on the loop's branch, and not yet in the base
        proof TEXT,
        done_by TEXT CHECK (done_by IN ('gates', 'person', 'source', 'branch', 'checkpoint')),
        clears INTEGER NOT NULL DEFAULT 0,  -- the tasks after it may start
        unmet INTEGER NOT NULL DEFAULT 0,   -- tasks before it that do not clear
        PRIMARY KEY (loop, id),
        CHECK ((state = 'done') = (done_by IS NOT NULL))
    );
    CREATE INDEX ready ON tasks (loop, priority, position) WHERE state = 'pending' AND unmet = 0 AND gone = 0;
    CREATE INDEX by_state ON tasks (loop, state, position);
    CREATE INDEX unmerged ON tasks (loop) WHERE unmerged;
    CREATE TRIGGER freshen AFTER UPDATE OF state ON tasks WHEN new.stale AND new.state = 'done' BEGIN
        UPDATE tasks SET stale = 0 WHERE loop = new.loop AND id = new.id;
    END;

    CREATE TABLE dependencies (
        loop TEXT NOT NULL,
        after TEXT NOT NULL,
        task TEXT NOT NULL,
        PRIMARY KEY (loop, after, task)
    ) WITHOUT ROWID;
    CREATE TRIGGER clear AFTER UPDATE OF clears ON tasks WHEN new.clears != old.clears BEGIN
        UPDATE tasks SET unmet = unmet + old.clears - new.clears
        WHERE loop = new.loop AND id IN (SELECT task FROM dependencies WHERE loop = new.loop AND after = new.id);
    END;

    CREATE TABLE counts (
        loop TEXT NOT NULL,
        state TEXT NOT NULL,
        n INTEGER NOT NULL,
        PRIMARY KEY (loop, state)
    ) WITHOUT ROWID;
    CREATE TRIGGER count_new AFTER INSERT ON tasks BEGIN
        INSERT INTO counts VALUES (new.loop, new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
    END;
    CREATE TRIGGER count_changed AFTER UPDATE OF state, gone ON tasks
    WHEN new.state != old.state OR new.gone != old.gone BEGIN
        UPDATE counts SET n = n - 1 + old.gone WHERE loop = old.loop AND state = old.state;
        INSERT INTO counts VALUES (new.loop, new.state, 1 - new.gone) ON CONFLICT DO UPDATE SET n = n + 1 - new.gone;
    END;

    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        driver TEXT NOT NULL,               -- run or next
        started REAL NOT NULL,
        ended REAL,
        stopped TEXT,
        request TEXT,                       -- what `stop` asked for
        seconds REAL NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,  -- tasks that failed in a row
        tasks INTEGER NOT NULL DEFAULT 0,
        calls INTEGER NOT NULL DEFAULT 0,
        priced INTEGER NOT NULL DEFAULT 0,  -- calls whose cost is known
        estimated INTEGER NOT NULL DEFAULT 0,
        cost_usd REAL,
        tokens INTEGER
    );
    CREATE INDEX runs_by_loop ON runs (loop, id);

    CREATE TABLE attempts (
        sequence INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        run INTEGER NOT NULL REFERENCES runs,
        started REAL NOT NULL,
        ended REAL,
        "order" TEXT NOT NULL,
        place TEXT NOT NULL,                -- the folder that the agent worked in
        work TEXT,
        verdict TEXT,
        step TEXT,                          -- what was decided
        reason TEXT,
        detail TEXT NOT NULL DEFAULT '',
        cost_usd REAL,
        tokens INTEGER,
        estimated INTEGER NOT NULL DEFAULT 0,
        pruned INTEGER NOT NULL DEFAULT 0
    );
    CREATE UNIQUE INDEX one_open_attempt ON attempts (loop, task) WHERE ended IS NULL;
    CREATE INDEX attempts_by_task ON attempts (loop, task, run);
    CREATE INDEX attempts_by_run ON attempts (run);
    CREATE INDEX attempts_by_time ON attempts (loop, started);
    CREATE INDEX unpruned ON attempts (loop, sequence) WHERE NOT pruned;
    CREATE TRIGGER count_call AFTER INSERT ON attempts BEGIN
        UPDATE runs SET
            calls = calls + 1,
            tasks = tasks + NOT EXISTS (
                SELECT 1 FROM attempts WHERE loop = new.loop AND task = new.task AND run = new.run AND id != new.id)
        WHERE id = new.run;
    END;
    CREATE TRIGGER charge AFTER UPDATE OF cost_usd, tokens ON attempts BEGIN
        UPDATE runs SET
            priced = priced + (new.cost_usd IS NOT NULL) - (old.cost_usd IS NOT NULL),
            estimated = estimated + new.estimated - old.estimated,
            cost_usd = coalesce(coalesce(cost_usd, 0) + new.cost_usd - coalesce(old.cost_usd, 0), cost_usd),
            tokens = coalesce(coalesce(tokens, 0) + new.tokens - coalesce(old.tokens, 0), tokens)
        WHERE id = new.run;
    END;

    CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        at REAL NOT NULL,
        task TEXT,
        kind TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX events_by_loop ON events (loop, id);

    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        at REAL NOT NULL,
        task TEXT NOT NULL,
        kind TEXT NOT NULL,
        about TEXT NOT NULL,                -- what the person was looking at
        note TEXT NOT NULL
    );
    CREATE INDEX decisions_by_task ON decisions (loop, task);

    CREATE TABLE answers (                  -- the last accepted result of each task that only reads
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (loop, task)
    );

    CREATE TABLE findings (
        loop TEXT NOT NULL,
        id TEXT NOT NULL,
        task TEXT NOT NULL,                 -- the last to report it
        file TEXT NOT NULL,
        line INTEGER,
        rule TEXT,
        severity TEXT NOT NULL,
        message TEXT NOT NULL,
        suggestion TEXT NOT NULL,
        point TEXT NOT NULL,                -- its words, whatever their case and punctuation
        openings INTEGER NOT NULL,          -- how often it has come, or come back
        first_seen REAL NOT NULL,
        last_seen REAL NOT NULL,
        dismissal TEXT,                     -- a person's reason
        PRIMARY KEY (loop, id)
    );
    CREATE INDEX findings_by_point ON findings (loop, file, point);

    CREATE TABLE sightings (                -- a finding is open for as long as a task's last answer has it
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        finding TEXT NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0, -- the task's file or rule is gone
        PRIMARY KEY (loop, task, finding)
    ) WITHOUT ROWID;
    CREATE INDEX sightings_by_finding ON sightings (loop, finding, retired);

    CREATE TABLE facts (
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (loop, key)
    );
    """,
    """
    ALTER TABLE events ADD reason TEXT;
    ALTER TABLE events ADD proof TEXT;
    UPDATE events SET reason = 'discarded' WHERE kind = 'discarded';
    UPDATE events SET reason = substr(text, 1, instr(text, ':') - 1)
    WHERE kind IN ('retry', 'needs you', 'failed') AND substr(text, 1, instr(text, ':') - 1) IN (
        'no_change', 'out_of_scope', 'too_large', 'protected', 'check_failed', 'tests_changed', 'no_progress',
        'invalid_result', 'timeout', 'agent_error', 'conflict', 'contract', 'question', 'approval', 'review',
        'discarded');
    UPDATE events SET proof = (
        SELECT value FROM json_each('["proved", "held", "judged"]') WHERE text LIKE '% (' || value || ')')
    WHERE kind IN ('landed', 'proposed', 'mended');
    UPDATE events SET proof = (
        SELECT proof FROM events pushed WHERE loop = events.loop AND id < events.id AND task = events.task
            AND proof IS NOT NULL ORDER BY id DESC LIMIT 1)
    WHERE kind = 'merged' AND task IS NOT NULL;
    """,
    """
    ALTER TABLE tasks ADD line INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE tasks ADD tag TEXT;      -- which of its file's lists it is in
    ALTER TABLE tasks ADD section TEXT;  -- the headings above it
    ALTER TABLE tasks ADD context TEXT NOT NULL DEFAULT '';
    -- So that each task file is read again.
    UPDATE facts SET value = '"unread"' WHERE key = 'source' AND loop IN (
        SELECT loop FROM tasks WHERE task ->> 'file' IS NOT NULL);
    """,
    """
    ALTER TABLE tasks ADD added_in INTEGER;  -- the run in which an agent's proposal became this task
    CREATE INDEX added ON tasks (loop, added_in) WHERE added_in IS NOT NULL;
    """,
    """
    CREATE TABLE follow_ups (
        loop TEXT NOT NULL,
        id TEXT NOT NULL,
        task TEXT NOT NULL,                 -- whose agent proposed it
        proposal TEXT NOT NULL,             -- the task that it would become
        waiting INTEGER NOT NULL,
        PRIMARY KEY (loop, id)
    );
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        text TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'unlanded' CHECK (state IN ('unlanded', 'landed', 'dropped')),
        UNIQUE (loop, text)
    );
    CREATE INDEX notes_by_task ON notes (loop, task);
    CREATE INDEX landed_notes ON notes (loop, id) WHERE state = 'landed';
    CREATE TRIGGER land_notes AFTER UPDATE OF state ON tasks WHEN new.state = 'done' AND new.landed IS NOT NULL BEGIN
        UPDATE notes SET state = 'landed' WHERE loop = new.loop AND task = new.id AND state = 'unlanded';
    END;
    CREATE TRIGGER withdraw_notes AFTER UPDATE OF state ON tasks
    WHEN new.detail = 'undone' OR (old.state = 'done' AND new.reason IN ('discarded', 'conflict')) BEGIN
        UPDATE notes SET state = 'unlanded' WHERE loop = new.loop AND task = new.id AND state = 'landed';
    END;
    """,
    """
    CREATE TABLE landings (                 -- each attempt whose commit the ledger has seen land
        loop TEXT NOT NULL,
        attempt TEXT NOT NULL,
        task TEXT NOT NULL,
        PRIMARY KEY (loop, attempt)
    ) WITHOUT ROWID;
    INSERT INTO landings SELECT a.loop, a.id, a.task FROM attempts a JOIN (
        SELECT loop, task, max(at) AS at FROM events WHERE kind IN ('landed', 'merged', 'found') GROUP BY loop, task
    ) last ON last.loop = a.loop AND last.task = a.task
    WHERE a.step = 'land' OR (a.started <= last.at AND a.step IN ('ask', 'advance'));
    INSERT OR IGNORE INTO landings SELECT loop, history ->> 'work', id FROM tasks
    WHERE state = 'done' AND landed IS NOT NULL AND history ->> 'work' IS NOT NULL;
    UPDATE facts SET value = json_set(value, '$.recalled', tasks.detail) FROM tasks
    WHERE facts.loop = tasks.loop AND key = 'issue ' || tasks.id AND detail LIKE 'an earlier run left it so: see %';
    CREATE INDEX set_aside ON tasks (loop) WHERE history ->> 'aside' IS NOT NULL;
    """,
    """
    CREATE TABLE state_changes (            -- those that the source's `report` has yet to hear of
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        change TEXT NOT NULL
    );
    CREATE TRIGGER note_change AFTER UPDATE OF state ON tasks
    WHEN new.state != old.state AND EXISTS (SELECT 1 FROM facts WHERE loop = new.loop AND key = 'reporting') BEGIN
        INSERT INTO state_changes VALUES (NULL, new.loop, lower(hex(randomblob(16))), json_object(
            'id', new.id, 'state', new.state, 'reason', new.reason, 'detail', new.detail, 'commit', new.landed,
            'url', iif(new.state IN ('in_review', 'done') AND new.detail GLOB 'http*://*/pull*/[0-9]*', new.detail, (
                SELECT pull.value ->> 'url' FROM facts, json_each(facts.value) pull
                WHERE facts.loop = new.loop AND facts.key = 'pulls' AND pull.key = new.id))));
    END;
    """,
)
