BEGIN TRANSACTION;
CREATE TABLE answers (                  -- the last accepted result of each task that only reads
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (loop, task)
    );
INSERT INTO "answers" VALUES('review','TODO.md','{"attempt":"20261225-210940-eea650d6","edition":"0c7271d643257fef e3b0c44298fc1c14"}');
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
INSERT INTO "attempts" VALUES(1,'20261225-210937-24bdd618','work','lands',1,1.79823297795557475084e+09,1.7982329783237235546e+09,'{"id":"20261225-210937-24bdd618","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"a537156a3b088530c6e90f3de16aae9e4b31a748","start":"a537156a3b088530c6e90f3de16aae9e4b31a748","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/work/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"bb991218428dc9d10ca78f575a7253e1e0f5b657","tree":"3dce953ea6fe5feae3d62d892db0f38532cfde18","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"test -e lands.txt","exit_code":0,"seconds":0.021,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.016,"stage":"candidate","log":"check-2-candidate.log"},{"command":"test -e lands.txt","exit_code":1,"seconds":0.003,"stage":"base","log":"check-3-base.log"}],"base":"a537156a3b088530c6e90f3de16aae9e4b31a748","tree":"ecb4eeeb05b577cd8876b329f2729f7813d86076","proof":"proved"}','advance',NULL,'it passed the gates, and goes to the reviewer',0.25,100,0,0);
INSERT INTO "attempts" VALUES(2,'20261225-210938-ae6ab752','work','lands',1,1.79823297835498881343e+09,1.79823297847735595698e+09,'{"id":"20261225-210938-ae6ab752","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"a537156a3b088530c6e90f3de16aae9e4b31a748","start":"bb991218428dc9d10ca78f575a7253e1e0f5b657","role":"reviewer","phase":"review","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/work/0/work','{"call":{},"snapshot":{"commit":"bd2ca394e5131f5950a300eda58806cbdefb7e89","tree":"3dce953ea6fe5feae3d62d892db0f38532cfde18","changed":true},"result":{"status":"pass","confidence":0.9}}',NULL,'land',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(3,'20261225-210938-c0a79a55','work','asks',1,1.79823297848202967638e+09,1.79823297855056381221e+09,'{"id":"20261225-210938-c0a79a55","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"asks","title":"asks","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","start":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/work/0/work','{"call":{},"snapshot":{"commit":"3e151110aa64d25b8563cc6e8b252c1a8d3c0420","tree":"f8c3f25b676c677602231412efb252f7adcc32e0","changed":true},"result":{"status":"needs_human","question":"Commas or dots?"}}',NULL,'ask','question','Commas or dots?',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(4,'20261225-210938-5edb472e','work','fails',1,1.79823297855629920961e+09,1.79823297871975898744e+09,'{"id":"20261225-210938-5edb472e","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","start":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/work/0/work','{"call":{},"snapshot":{"commit":"499d4097c034fcc3f2a4cb777977157b8aa4f9f6","tree":"1b62ab902c7aa7b97a9916d4f3c06c003cd211e4","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.007,"stage":"candidate","log":"check-1-candidate.log"}],"base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e"}','retry','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(5,'20261225-210938-18e6a889','work','fails',1,1798232978.72976,1.79823297896178579328e+09,'{"id":"20261225-210938-18e6a889","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":2,"target":"refs/heads/treadle/work","base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","start":"499d4097c034fcc3f2a4cb777977157b8aa4f9f6","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/work/0/work','{"call":{},"snapshot":{"commit":"2201acddecdf627f4de8acc9bd6b4b9417bc527d","tree":"ba4167a167608fe40baa5d42e78e9789622d2637","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.008,"stage":"candidate","log":"check-1-candidate.log"}],"base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e"}','fail','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(6,'20261225-210938-58115808','work','held',1,1.79823297896659922605e+09,1.79823297919200634957e+09,'{"id":"20261225-210938-58115808","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"held","title":"held","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","start":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/work/0/work','{"call":{},"snapshot":{"commit":"8d4c038a92ffed8a4026367c918a854ea0e2240b","tree":"aa16eb56303df589e9f39f3b68a3c67d1a0a4634","changed":true},"result_error":"there is no result"}','{"kind":"hold","reason":"protected","detail":"it passes, but changes protected files: guarded.txt","checks":[{"command":"test ! -e broken","exit_code":0,"seconds":0.008,"stage":"candidate","log":"check-1-candidate.log"}],"base":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","tree":"8f840e8b9f831035346e0dfcaa5bccb235597f95","proof":"held"}','ask','protected','it passes, but changes protected files: guarded.txt',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(7,'20261225-210940-eea650d6','review','TODO.md',2,1.79823298003334188467e+09,1.79823298022212576868e+09,'{"id":"20261225-210940-eea650d6","loop":{"name":"review","file":".treadle/loops/review.md","instructions_line":8,"tasks":{"files":"TODO.md"},"agent":{"use":"sh agent.sh"},"edit":false,"sandbox":"off","limits":{}},"task":{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}},"number":1,"target":"a537156a3b088530c6e90f3de16aae9e4b31a748","base":"a537156a3b088530c6e90f3de16aae9e4b31a748","start":"a537156a3b088530c6e90f3de16aae9e4b31a748","agent":{"use":"sh agent.sh"},"briefing":{}}','/recorded/.cache/treadle/workspaces/3b4ce2c57f09/review/0/work','{"call":{},"result":{"status":"fail","findings":[{"message":"Vague","file":"TODO.md","line":1}]}}','{"kind":"pass","base":"a537156a3b088530c6e90f3de16aae9e4b31a748","proof":"judged"}','finish',NULL,'',NULL,NULL,0,0);
CREATE TABLE counts (
        loop TEXT NOT NULL,
        state TEXT NOT NULL,
        n INTEGER NOT NULL,
        PRIMARY KEY (loop, state)
    ) WITHOUT ROWID;
INSERT INTO "counts" VALUES('review','done',1);
INSERT INTO "counts" VALUES('review','pending',0);
INSERT INTO "counts" VALUES('review','running',0);
INSERT INTO "counts" VALUES('work','done',1);
INSERT INTO "counts" VALUES('work','failed',1);
INSERT INTO "counts" VALUES('work','needs_human',2);
INSERT INTO "counts" VALUES('work','pending',2);
INSERT INTO "counts" VALUES('work','running',0);
INSERT INTO "counts" VALUES('work','skipped',1);
CREATE TABLE decisions (
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        at REAL NOT NULL,
        task TEXT NOT NULL,
        kind TEXT NOT NULL,
        about TEXT NOT NULL,                -- what the person was looking at
        note TEXT NOT NULL
    );
INSERT INTO "decisions" VALUES(1,'work',1.79823297636335968966e+09,'unwanted','skip','','Not ours');
CREATE TABLE dependencies (
        loop TEXT NOT NULL,
        after TEXT NOT NULL,
        task TEXT NOT NULL,
        PRIMARY KEY (loop, after, task)
    ) WITHOUT ROWID;
INSERT INTO "dependencies" VALUES('work','asks','later');
INSERT INTO "dependencies" VALUES('work','held','queued');
CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        at REAL NOT NULL,
        task TEXT,
        kind TEXT NOT NULL,
        text TEXT NOT NULL
    );
INSERT INTO "events" VALUES(1,'work',1.79823297637399029729e+09,'unwanted','skipped','Not ours');
INSERT INTO "events" VALUES(2,'work',1.79823297713900256151e+09,'queued','added','queued');
INSERT INTO "events" VALUES(3,'work',1798232977.95554,'lands','started','完了する');
INSERT INTO "events" VALUES(4,'work',1.79823297832416796682e+09,'lands','passed','it passed the gates, and goes to the reviewer');
INSERT INTO "events" VALUES(5,'work',1.79823297835496878627e+09,'lands','started','完了する (reviewer)');
INSERT INTO "events" VALUES(6,'work',1.79823297847766113278e+09,'lands','landed','76d76ee012 (proved)');
INSERT INTO "events" VALUES(7,'work',1.79823297848200678826e+09,'asks','started','asks');
INSERT INTO "events" VALUES(8,'work',1.79823297855073308947e+09,'asks','needs you','question: Commas or dots?');
INSERT INTO "events" VALUES(9,'work',1.79823297855628347393e+09,'fails','started','fails');
INSERT INTO "events" VALUES(10,'work',1.79823297871993398669e+09,'fails','retry','check_failed: `test ! -e broken` exited 1');
INSERT INTO "events" VALUES(11,'work',1.79823297872974562647e+09,'fails','started','fails (attempt 2)');
INSERT INTO "events" VALUES(12,'work',1.79823297896194577221e+09,'fails','failed','check_failed: `test ! -e broken` exited 1');
INSERT INTO "events" VALUES(13,'work',1.79823297896658110617e+09,'held','started','held');
INSERT INTO "events" VALUES(14,'work',1.79823297919213795663e+09,'held','needs you','protected: it passes, but changes protected files: guarded.txt');
INSERT INTO "events" VALUES(15,'work',1.79823297919750308988e+09,NULL,'stopped','needs_human');
INSERT INTO "events" VALUES(16,'review',1.79823298003328299523e+09,'TODO.md','started','TODO.md');
INSERT INTO "events" VALUES(17,'review',1.7982329802226967811e+09,'TODO.md','done','');
INSERT INTO "events" VALUES(18,'review',1.79823298022968053821e+09,NULL,'stopped','done');
CREATE TABLE facts (
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (loop, key)
    );
INSERT INTO "facts" VALUES('work','source','"TODO.md 145 1798232975622432124 1798232975622432124 2190800397 runnable"');
INSERT INTO "facts" VALUES('work','adopted','true');
INSERT INTO "facts" VALUES('work','base','"main"');
INSERT INTO "facts" VALUES('work','base commit','"a537156a3b088530c6e90f3de16aae9e4b31a748"');
INSERT INTO "facts" VALUES('work','baseline','{"commit":"76d76ee0120d02e4b2a81a98f8791d22c86d432e","runs":[{"command":"test ! -e broken","exit_code":0,"seconds":0.016,"stage":"candidate","log":"check-2-candidate.log"}]}');
INSERT INTO "facts" VALUES('review','swept','["a537156a3b088530c6e90f3de16aae9e4b31a748","694d3ce9cbb46f86","851fbec95fe0337e",false]');
INSERT INTO "facts" VALUES('review','source','"851fbec95fe0337e 1035757013 runnable"');
INSERT INTO "facts" VALUES('review','base','"main"');
INSERT INTO "facts" VALUES('review','findings version','1');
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
INSERT INTO "findings" VALUES('review','091cda5c','TODO.md','TODO.md',1,NULL,'medium','Vague','','2318c4f7',1,1.79823298022303342813e+09,1.79823298022303342813e+09,NULL);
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
INSERT INTO "runs" VALUES(1,'work','run',1.79823297779625773436e+09,1.79823297919746041299e+09,'needs_human',NULL,1.39819670399992901366e+00,1,4,6,1,0,0.25,100);
INSERT INTO "runs" VALUES(2,'review','run',1.79823297998040962223e+09,1.7982329802296335697e+09,'done',NULL,2.42325594999783788807e-01,0,1,1,0,0,NULL,NULL);
CREATE TABLE sightings (                -- a finding is open for as long as a task's last answer has it
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        finding TEXT NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0, -- the task's file or rule is gone
        PRIMARY KEY (loop, task, finding)
    ) WITHOUT ROWID;
INSERT INTO "sightings" VALUES('review','TODO.md','091cda5c',0);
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
INSERT INTO "tasks" VALUES('work','lands','{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'',1,'{"work":"20261225-210937-24bdd618"}','76d76ee0120d02e4b2a81a98f8791d22c86d432e',1,'proved','gates',1,0);
INSERT INTO "tasks" VALUES('work','asks','{"id":"asks","title":"asks","file":"TODO.md"}',1,1.0e+300,0,0,'pending','',0,'needs_human','question','Commas or dots?',1,'{"work":"20261225-210938-c0a79a55","phase":"work"}',NULL,0,NULL,NULL,0,0);
INSERT INTO "tasks" VALUES('work','fails','{"id":"fails","title":"fails","file":"TODO.md"}',2,1.0e+300,0,0,'pending','',0,'failed','check_failed','`test ! -e broken` exited 1',2,'{"failures":2,"trees":["1b62ab902c7aa7b97a9916d4f3c06c003cd211e4","ba4167a167608fe40baa5d42e78e9789622d2637"],"signatures":["3af9e902dc05cfa4","3af9e902dc05cfa4"],"feedback":"check_failed: `test ! -e broken` exited 1","work":"20261225-210938-18e6a889","phase":"work"}',NULL,0,NULL,NULL,0,0);
INSERT INTO "tasks" VALUES('work','held','{"id":"held","title":"held","file":"TODO.md"}',3,1.0e+300,0,0,'pending','',0,'needs_human','protected','it passes, but changes protected files: guarded.txt',1,'{"work":"20261225-210938-58115808","phase":"work"}',NULL,0,NULL,NULL,0,0);
INSERT INTO "tasks" VALUES('work','unwanted','{"id":"unwanted","title":"unwanted","file":"TODO.md"}',4,1.0e+300,0,0,'pending','',0,'skipped',NULL,'',0,'{}',NULL,0,NULL,NULL,1,0);
INSERT INTO "tasks" VALUES('work','later','{"id":"later","title":"later","after":["asks"],"file":"TODO.md"}',5,1.0e+300,0,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1);
INSERT INTO "tasks" VALUES('work','queued','{"id":"queued","title":"queued","after":["held"]}',1000000001,1.0e+300,1,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1);
INSERT INTO "tasks" VALUES('review','TODO.md','{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}}',0,1.0e+300,0,0,'pending','0c7271d643257fef e3b0c44298fc1c14',0,'done',NULL,'',1,'{"work":"20261225-210940-eea650d6","phase":"work"}',NULL,0,'judged','gates',1,0);
CREATE INDEX ready ON tasks (loop, priority, position) WHERE state = 'pending' AND unmet = 0 AND gone = 0;
CREATE INDEX by_state ON tasks (loop, state, position);
CREATE INDEX unmerged ON tasks (loop) WHERE unmerged;
CREATE TRIGGER freshen AFTER UPDATE OF state ON tasks WHEN new.stale AND new.state = 'done' BEGIN
        UPDATE tasks SET stale = 0 WHERE loop = new.loop AND id = new.id;
    END;
CREATE TRIGGER clear AFTER UPDATE OF clears ON tasks WHEN new.clears != old.clears BEGIN
        UPDATE tasks SET unmet = unmet + old.clears - new.clears
        WHERE loop = new.loop AND id IN (SELECT task FROM dependencies WHERE loop = new.loop AND after = new.id);
    END;
CREATE TRIGGER count_new AFTER INSERT ON tasks BEGIN
        INSERT INTO counts VALUES (new.loop, new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
    END;
CREATE TRIGGER count_changed AFTER UPDATE OF state, gone ON tasks
    WHEN new.state != old.state OR new.gone != old.gone BEGIN
        UPDATE counts SET n = n - 1 + old.gone WHERE loop = old.loop AND state = old.state;
        INSERT INTO counts VALUES (new.loop, new.state, 1 - new.gone) ON CONFLICT DO UPDATE SET n = n + 1 - new.gone;
    END;
CREATE INDEX runs_by_loop ON runs (loop, id);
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
CREATE INDEX events_by_loop ON events (loop, id);
CREATE INDEX decisions_by_task ON decisions (loop, task);
CREATE INDEX findings_by_point ON findings (loop, file, point);
CREATE INDEX sightings_by_finding ON sightings (loop, finding, retired);
COMMIT;
PRAGMA user_version = 1;
