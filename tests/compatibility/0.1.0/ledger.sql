BEGIN TRANSACTION;
CREATE TABLE answers (                  -- the last accepted result of each task that only reads
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (loop, task)
    );
INSERT INTO "answers" VALUES('review','TODO.md','{"attempt":"20261229-235211-cb9f375a","edition":"0c7271d643257fef e3b0c44298fc1c14"}');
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
INSERT INTO "attempts" VALUES(1,'20261229-235210-7075099a','work','lands',1,1.79858833022282242771e+09,1.79858833062704467778e+09,'{"id":"20261229-235210-7075099a","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","start":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/work/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"24b7c4674a11ce5478adf4838fc63b51edb2449f","tree":"4b4b1bd05309e06a8ec1defad2d15cd0f4529aad","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"test -e lands.txt","exit_code":0,"seconds":0.009,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.009,"stage":"candidate","log":"check-2-candidate.log"},{"command":"test -e lands.txt","exit_code":1,"seconds":0.011,"stage":"base","log":"check-3-base.log"}],"base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","tree":"481ff0f29442638de9cb4c426480ee5a7027fc87","proof":"proved"}','advance',NULL,'it passed the gates, and goes to the reviewer',0.25,100,0,0);
INSERT INTO "attempts" VALUES(2,'20261229-235210-a6bcf6ed','work','lands',1,1.79858833064586853987e+09,1.798588330750522852e+09,'{"id":"20261229-235210-a6bcf6ed","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","start":"24b7c4674a11ce5478adf4838fc63b51edb2449f","role":"reviewer","phase":"review","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/work/0/work','{"call":{},"snapshot":{"commit":"554807041c78b80c4f43221702a5dee167025a6a","tree":"4b4b1bd05309e06a8ec1defad2d15cd0f4529aad","changed":true},"result":{"status":"pass","confidence":0.9}}',NULL,'land',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(3,'20261229-235210-af333a9f','work','asks',1,1.79858833075482678408e+09,1.79858833088399147981e+09,'{"id":"20261229-235210-af333a9f","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"asks","title":"asks","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","start":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/work/0/work','{"call":{},"snapshot":{"commit":"c6e226c3be6aeab9dd7ce75a0385fc3b6e7885e0","tree":"818677714e3466f01a3cc3d62511d12483c133ff","changed":true},"result":{"status":"needs_human","question":"Commas or dots?"}}',NULL,'ask','question','Commas or dots?',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(4,'20261229-235210-598f8cc9','work','fails',1,1.79858833088786458967e+09,1.79858833103525948523e+09,'{"id":"20261229-235210-598f8cc9","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","start":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/work/0/work','{"call":{},"snapshot":{"commit":"963707f80ff7a1019853085377a2a85b9d5be960","tree":"566c3addc9a13c5d209d19173b9af50439c6b7ec","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.002,"stage":"candidate","log":"check-1-candidate.log"}],"base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002"}','retry','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(5,'20261229-235211-92f45b00','work','fails',1,1.79858833103897595411e+09,1.79858833119293975823e+09,'{"id":"20261229-235211-92f45b00","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":2,"target":"refs/heads/treadle/work","base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","start":"963707f80ff7a1019853085377a2a85b9d5be960","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/work/0/work','{"call":{},"snapshot":{"commit":"2115fdec12d99c784da1f4241728a01529a8af99","tree":"8d7b39d64b6d068045e44dc1400fc46c7dcaa124","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.002,"stage":"candidate","log":"check-1-candidate.log"}],"base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002"}','fail','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(6,'20261229-235211-f6565476','work','held',1,1798588331.19603,1.79858833132426142696e+09,'{"id":"20261229-235211-f6565476","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"held","title":"held","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","start":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/work/0/work','{"call":{},"snapshot":{"commit":"95bae94e54c15ee8b11f5e0424587064088c1fb4","tree":"3d8c08bf7f2a26cae2fd62eb2ab50c4e4731e7f4","changed":true},"result_error":"there is no result"}','{"kind":"hold","reason":"protected","detail":"it passes, but changes protected files: guarded.txt","checks":[{"command":"test ! -e broken","exit_code":0,"seconds":0.002,"stage":"candidate","log":"check-1-candidate.log"}],"base":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","tree":"aebe597bef82a3571814990430f6896452aea5a8","proof":"held"}','ask','protected','it passes, but changes protected files: guarded.txt',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(7,'20261229-235211-cb9f375a','review','TODO.md',2,1.79858833162287664415e+09,1.79858833181409311294e+09,'{"id":"20261229-235211-cb9f375a","loop":{"name":"review","file":".treadle/loops/review.md","instructions_line":8,"tasks":{"files":"TODO.md"},"agent":{"use":"sh agent.sh"},"edit":false,"sandbox":"off","limits":{}},"task":{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}},"number":1,"target":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","start":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","agent":{"use":"sh agent.sh"},"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/review/0/work','{"call":{},"result":{"status":"fail","findings":[{"message":"Vague","file":"TODO.md","line":1}]}}','{"kind":"pass","base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","proof":"judged"}','finish',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(8,'20261229-235213-75dc74cc','pulls','merged',3,1.79858833397856450082e+09,1.79858833442756938934e+09,'{"id":"20261229-235213-75dc74cc","loop":{"name":"pulls","file":".treadle/loops/pulls.md","instructions_line":8,"tasks":"PULLS.md","agent":{"use":"sh agent.sh"},"check":["true"],"deliver":"pr","sandbox":"off","limits":{}},"task":{"id":"merged","title":"merged","file":"PULLS.md"},"number":1,"target":"refs/treadle/pulls/bases/3f8f09c8e09f712b","base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","start":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/pulls/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"cfcb57f52f5ed360b4dd19e55e0202ef5edbecc1","tree":"94f92fa7231c2602d73339726141c0c3507e9d9f","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"true","exit_code":0,"seconds":0.013,"stage":"candidate","log":"check-1-candidate.log"}],"base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","tree":"5879d081bd201a60cd92a53ab3569a9e01b2cb40","proof":"held"}','land',NULL,'',0.25,100,0,0);
INSERT INTO "attempts" VALUES(9,'20261229-235215-7593f341','pulls','open',4,1.7985883354775373936e+09,1.7985883358933877945e+09,'{"id":"20261229-235215-7593f341","loop":{"name":"pulls","file":".treadle/loops/pulls.md","instructions_line":8,"tasks":"PULLS.md","agent":{"use":"sh agent.sh"},"check":["true"],"deliver":"pr","sandbox":"off","limits":{}},"task":{"id":"open","title":"open","file":"PULLS.md"},"number":1,"target":"refs/treadle/pulls/bases/2348f99874421257","base":"b9ecfffdbd9d872f16b955b3b5665730fd7fa1b0","start":"b9ecfffdbd9d872f16b955b3b5665730fd7fa1b0","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{}}','/recorded/.cache/treadle/workspaces/5e32ab952a16/pulls/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"f7bc3ca64b6fb3fb60dfad1ebd70f4ca27eb8aeb","tree":"8e350a4decf903c785bb2b449719ab494fd45b6e","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"true","exit_code":0,"seconds":0.01,"stage":"candidate","log":"check-1-candidate.log"}],"base":"b9ecfffdbd9d872f16b955b3b5665730fd7fa1b0","tree":"26f8ea944a7e941a0e79a49c5fa1398ac057d6d2","proof":"held"}','land',NULL,'',0.25,100,0,0);
INSERT INTO "attempts" VALUES(10,'20261229-235216-234e0e73','steps','handed-out',5,1.79858833645100831986e+09,NULL,'{"id":"20261229-235216-234e0e73","loop":{"name":"steps","file":".treadle/loops/steps.md","instructions_line":6,"tasks":"STEPS.md","check":["true"],"sandbox":"off"},"task":{"id":"handed-out","title":"handed out","file":"STEPS.md"},"number":1,"target":"refs/heads/main","base":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","start":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","here":true,"tick":true,"briefing":{}}','/recorded/project',NULL,NULL,NULL,NULL,'',NULL,NULL,0,0);
CREATE TABLE counts (
        loop TEXT NOT NULL,
        state TEXT NOT NULL,
        n INTEGER NOT NULL,
        PRIMARY KEY (loop, state)
    ) WITHOUT ROWID;
INSERT INTO "counts" VALUES('pulls','done',1);
INSERT INTO "counts" VALUES('pulls','in_review',1);
INSERT INTO "counts" VALUES('pulls','pending',0);
INSERT INTO "counts" VALUES('pulls','running',0);
INSERT INTO "counts" VALUES('review','done',1);
INSERT INTO "counts" VALUES('review','pending',0);
INSERT INTO "counts" VALUES('review','running',0);
INSERT INTO "counts" VALUES('steps','pending',0);
INSERT INTO "counts" VALUES('steps','running',1);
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
INSERT INTO "decisions" VALUES(1,'work',1.79858832968423151973e+09,'unwanted','skip','','Not ours');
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
INSERT INTO "events" VALUES(1,'work',1.79858832968577981e+09,'unwanted','skipped','Not ours');
INSERT INTO "events" VALUES(2,'work',1.79858832977278423306e+09,'queued','added','queued');
INSERT INTO "events" VALUES(3,'work',1.79858833022273921966e+09,'lands','started','完了する');
INSERT INTO "events" VALUES(4,'work',1.79858833062790298461e+09,'lands','passed','it passed the gates, and goes to the reviewer');
INSERT INTO "events" VALUES(5,'work',1.79858833064577150343e+09,'lands','started','完了する (reviewer)');
INSERT INTO "events" VALUES(6,'work',1.79858833075115466114e+09,'lands','landed','71baf1357d (proved)');
INSERT INTO "events" VALUES(7,'work',1.7985883307547888756e+09,'asks','started','asks');
INSERT INTO "events" VALUES(8,'work',1.79858833088422656056e+09,'asks','needs you','question: Commas or dots?');
INSERT INTO "events" VALUES(9,'work',1.79858833088783693311e+09,'fails','started','fails');
INSERT INTO "events" VALUES(10,'work',1.7985883310355336666e+09,'fails','retry','check_failed: `test ! -e broken` exited 1');
INSERT INTO "events" VALUES(11,'work',1.79858833103894543651e+09,'fails','started','fails (attempt 2)');
INSERT INTO "events" VALUES(12,'work',1.79858833119321417804e+09,'fails','failed','check_failed: `test ! -e broken` exited 1');
INSERT INTO "events" VALUES(13,'work',1.79858833119600176808e+09,'held','started','held');
INSERT INTO "events" VALUES(14,'work',1.79858833132458758351e+09,'held','needs you','protected: it passes, but changes protected files: guarded.txt');
INSERT INTO "events" VALUES(15,'work',1.79858833132887578013e+09,NULL,'stopped','needs_human');
INSERT INTO "events" VALUES(16,'review',1.7985883316227834225e+09,'TODO.md','started','TODO.md');
INSERT INTO "events" VALUES(17,'review',1.79858833181530809405e+09,'TODO.md','done','');
INSERT INTO "events" VALUES(18,'review',1.79858833182858800885e+09,NULL,'stopped','done');
INSERT INTO "events" VALUES(19,'pulls',1.79858833397846150405e+09,'merged','started','merged');
INSERT INTO "events" VALUES(20,'pulls',1.79858833443252634997e+09,'merged','proposed','http://127.0.0.1:46407/maintainer/project/pull/1 (held)');
INSERT INTO "events" VALUES(21,'pulls',1.79858833455322265622e+09,NULL,'stopped','open_prs');
INSERT INTO "events" VALUES(22,'pulls',1.79858833523108577732e+09,'merged','merged','http://127.0.0.1:46407/maintainer/project/pull/1');
INSERT INTO "events" VALUES(23,'pulls',1.79858833547749710083e+09,'open','started','open');
INSERT INTO "events" VALUES(24,'pulls',1.79858833589424753187e+09,'open','proposed','http://127.0.0.1:46407/maintainer/project/pull/2 (held)');
INSERT INTO "events" VALUES(25,'pulls',1.79858833602614283557e+09,NULL,'stopped','needs_human');
INSERT INTO "events" VALUES(26,'steps',1.79858833645089507104e+09,'handed-out','started','handed out');
CREATE TABLE facts (
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (loop, key)
    );
INSERT INTO "facts" VALUES('work','source','"TODO.md 145 1798588315283349651 1798588315283349651 2190800397 runnable"');
INSERT INTO "facts" VALUES('work','adopted','true');
INSERT INTO "facts" VALUES('work','base','"main"');
INSERT INTO "facts" VALUES('work','base commit','"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46"');
INSERT INTO "facts" VALUES('work','baseline','{"commit":"71baf1357d132ccaa75b46f4fbcdf0100cd7f002","runs":[{"command":"test ! -e broken","exit_code":0,"seconds":0.009,"stage":"candidate","log":"check-2-candidate.log"}]}');
INSERT INTO "facts" VALUES('review','swept','["a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","694d3ce9cbb46f86","851fbec95fe0337e",false]');
INSERT INTO "facts" VALUES('review','source','"851fbec95fe0337e 1035757013 runnable"');
INSERT INTO "facts" VALUES('review','base','"main"');
INSERT INTO "facts" VALUES('review','findings version','1');
INSERT INTO "facts" VALUES('pulls','source','"PULLS.md 24 1798588315283460078 1798588315283460078 4192761045 runnable"');
INSERT INTO "facts" VALUES('pulls','base','"main"');
INSERT INTO "facts" VALUES('pulls','pull merged','{"number":1,"merged":true}');
INSERT INTO "facts" VALUES('pulls','baseline','{"commit":"b9ecfffdbd9d872f16b955b3b5665730fd7fa1b0","runs":[{"command":"true","exit_code":0,"seconds":0.085,"stage":"base","log":"check-1-base.log"}]}');
INSERT INTO "facts" VALUES('pulls','pulls','{"open":{"number":2,"url":"http://127.0.0.1:46407/maintainer/project/pull/2","notes":{"task":"open","title":"2348f99874421257","checked":"768038bc03577d7fb574ebcc4287593159ce89f5","proof":"held","calls":1,"priced":1,"cost_usd":0.25}}}');
INSERT INTO "facts" VALUES('steps','source','"STEPS.md 17 1798588315283607194 1798588315283607194 4192761045 runnable"');
INSERT INTO "facts" VALUES('steps','baseline','{"commit":"a5e8e5787c79f5b9fd8b5a8b2cdb28c524f9ec46","runs":[{"command":"true","exit_code":0,"seconds":0.086,"stage":"base","log":"check-1-base.log"}]}');
INSERT INTO "facts" VALUES('steps','handed out','{"task":"handed-out","role":"worker","attempt":1,"prompt":"# Task handed-out: handed out\n\n## Checks\nYour work counts only if each of these exits 0 on a clean checkout of it, without ignored files:\n```sh\ntrue\n```\n\n## Rules\n- Do this one task and nothing else. Nobody is watching, so do not wait for a reply.\n- Do not weaken, skip or delete tests, change how they are run, or hard-code what they expect.\n- Leave alone `.treadle/`, `STEPS.md`, and agent, CI and git-hook settings, unless the task names them.\n- Leave your changes in the working tree. Do not commit or push, and leave nothing running.\n\n## Result\nWrite one JSON object to the result file if you can, and end your last message with it too. Say `fail` if you could not do it, with what the next attempt should know in `summary`. Say `needs_human`, with a `question`, only for what a person must decide.\nResult file: /recorded/project/.treadle/results/steps.json\n```json\n{\"status\": \"pass | fail | needs_human\", \"summary\": \"what you did, or learned\", \"question\": \"\"}\n```\n","why":"it is the first open task","result_file":"/recorded/project/.treadle/results/steps.json","prints":1}');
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
INSERT INTO "findings" VALUES('review','091cda5c','TODO.md','TODO.md',1,NULL,'medium','Vague','','2318c4f7',1,1.79858833181602025029e+09,1.79858833181602025029e+09,NULL);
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
INSERT INTO "runs" VALUES(1,'work','run',1.79858832999070334434e+09,1.79858833132880306247e+09,'needs_human',NULL,1.33328471599998,1,4,6,1,0,0.25,100);
INSERT INTO "runs" VALUES(2,'review','run',1.79858833157079648972e+09,1.79858833182851910589e+09,'done',NULL,2.51146662999872205546e-01,0,1,1,0,0,NULL,NULL);
INSERT INTO "runs" VALUES(3,'pulls','run',1.79858833338143801684e+09,1.79858833455309677124e+09,'open_prs',NULL,1.16784250999990035779e+00,0,1,1,1,0,0.25,100);
INSERT INTO "runs" VALUES(4,'pulls','run',1.79858833482153415684e+09,1.79858833602608299251e+09,'needs_human',NULL,1.19691176800006360281e+00,0,1,1,1,0,0.25,100);
INSERT INTO "runs" VALUES(5,'steps','next',1.79858833621785473826e+09,NULL,NULL,NULL,0.0,0,1,1,0,0,NULL,NULL);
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
INSERT INTO "tasks" VALUES('work','lands','{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'',1,'{"work":"20261229-235210-7075099a"}','71baf1357d132ccaa75b46f4fbcdf0100cd7f002',1,'proved','gates',1,0);
INSERT INTO "tasks" VALUES('work','asks','{"id":"asks","title":"asks","file":"TODO.md"}',1,1.0e+300,0,0,'pending','',0,'needs_human','question','Commas or dots?',1,'{"work":"20261229-235210-af333a9f","phase":"work"}',NULL,0,NULL,NULL,0,0);
INSERT INTO "tasks" VALUES('work','fails','{"id":"fails","title":"fails","file":"TODO.md"}',2,1.0e+300,0,0,'pending','',0,'failed','check_failed','`test ! -e broken` exited 1',2,'{"failures":2,"trees":["566c3addc9a13c5d209d19173b9af50439c6b7ec","8d7b39d64b6d068045e44dc1400fc46c7dcaa124"],"signatures":["3af9e902dc05cfa4","3af9e902dc05cfa4"],"feedback":"check_failed: `test ! -e broken` exited 1","work":"20261229-235211-92f45b00","phase":"work"}',NULL,0,NULL,NULL,0,0);
INSERT INTO "tasks" VALUES('work','held','{"id":"held","title":"held","file":"TODO.md"}',3,1.0e+300,0,0,'pending','',0,'needs_human','protected','it passes, but changes protected files: guarded.txt',1,'{"work":"20261229-235211-f6565476","phase":"work"}',NULL,0,NULL,NULL,0,0);
INSERT INTO "tasks" VALUES('work','unwanted','{"id":"unwanted","title":"unwanted","file":"TODO.md"}',4,1.0e+300,0,0,'pending','',0,'skipped',NULL,'',0,'{}',NULL,0,NULL,NULL,1,0);
INSERT INTO "tasks" VALUES('work','later','{"id":"later","title":"later","after":["asks"],"file":"TODO.md"}',5,1.0e+300,0,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1);
INSERT INTO "tasks" VALUES('work','queued','{"id":"queued","title":"queued","after":["held"]}',1000000001,1.0e+300,1,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1);
INSERT INTO "tasks" VALUES('review','TODO.md','{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}}',0,1.0e+300,0,0,'pending','0c7271d643257fef e3b0c44298fc1c14',0,'done',NULL,'',1,'{"work":"20261229-235211-cb9f375a","phase":"work"}',NULL,0,'judged','gates',1,0);
INSERT INTO "tasks" VALUES('pulls','merged','{"id":"merged","title":"merged","file":"PULLS.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'http://127.0.0.1:46407/maintainer/project/pull/1',1,'{"work":"20261229-235213-75dc74cc"}','b9ecfffdbd9d872f16b955b3b5665730fd7fa1b0',0,'held','gates',1,0);
INSERT INTO "tasks" VALUES('pulls','open','{"id":"open","title":"open","file":"PULLS.md"}',1,1.0e+300,0,0,'pending','',0,'in_review',NULL,'http://127.0.0.1:46407/maintainer/project/pull/2',1,'{"work":"20261229-235215-7593f341"}','768038bc03577d7fb574ebcc4287593159ce89f5',0,'held',NULL,0,0);
INSERT INTO "tasks" VALUES('steps','handed-out','{"id":"handed-out","title":"handed out","file":"STEPS.md"}',0,1.0e+300,0,0,'pending','',0,'running',NULL,'',0,'{}',NULL,0,NULL,NULL,0,0);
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
