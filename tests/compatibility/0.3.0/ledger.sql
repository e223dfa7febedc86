BEGIN TRANSACTION;
CREATE TABLE answers (                  -- the last accepted result of each task that only reads
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (loop, task)
    );
INSERT INTO "answers" VALUES('review','TODO.md','{"attempt":"20270102-073440-5e7e444d","edition":"0c7271d643257fef e3b0c44298fc1c14"}');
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
INSERT INTO "attempts" VALUES(1,'20270102-073439-115aedbd','work','lands',1,1.79887527965718078612e+09,1.79887527973949885363e+09,'{"id":"20270102-073439-115aedbd","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","start":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/work/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"cc0bd9cf493a6cba52df095237ce4862fccb37f8","tree":"4b4b1bd05309e06a8ec1defad2d15cd0f4529aad","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"test -e lands.txt","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-2-candidate.log"},{"command":"test -e lands.txt","exit_code":1,"seconds":0.001,"stage":"base","log":"check-3-base.log"}],"base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","tree":"481ff0f29442638de9cb4c426480ee5a7027fc87","proof":"proved","witnesses":["test -e lands.txt"]}','advance',NULL,'it passed the gates, and goes to the reviewer',0.25,100,0,0);
INSERT INTO "attempts" VALUES(2,'20270102-073439-7cb47a12','work','lands',1,1.79887527974672031404e+09,1.79887527978896903995e+09,'{"id":"20270102-073439-7cb47a12","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","start":"cc0bd9cf493a6cba52df095237ce4862fccb37f8","role":"reviewer","phase":"review","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/work/0/work','{"call":{},"snapshot":{"commit":"96027a46d3fdde373dccce4fb4bfcc31883f4394","tree":"4b4b1bd05309e06a8ec1defad2d15cd0f4529aad","changed":true},"result":{"status":"pass","confidence":0.9}}',NULL,'land',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(3,'20270102-073439-5b9ec973','work','asks',1,1798875279.79331,1.79887527982050204281e+09,'{"id":"20270102-073439-5b9ec973","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"asks","title":"asks","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"159f946b6200b8ea5d1878be382d360a5a279295","start":"159f946b6200b8ea5d1878be382d360a5a279295","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/work/0/work','{"call":{},"snapshot":{"commit":"998e90d1fad6c49ef778b91e95ca52d61eef9b8e","tree":"818677714e3466f01a3cc3d62511d12483c133ff","changed":true},"result":{"status":"needs_human","question":"Commas or dots?"}}',NULL,'ask','question','Commas or dots?',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(4,'20270102-073439-63fda0a6','work','fails',1,1.79887527982367801662e+09,1.79887527987877845767e+09,'{"id":"20270102-073439-63fda0a6","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"159f946b6200b8ea5d1878be382d360a5a279295","start":"159f946b6200b8ea5d1878be382d360a5a279295","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/work/0/work','{"call":{},"snapshot":{"commit":"7331d7c49f731b503bffa8b04ffee807bafced81","tree":"566c3addc9a13c5d209d19173b9af50439c6b7ec","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.001,"stage":"base","log":"check-2-base.log"},{"command":"test ! -e broken","exit_code":1,"seconds":0.001,"stage":"again","log":"check-3-again.log"}],"base":"159f946b6200b8ea5d1878be382d360a5a279295"}','retry','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(5,'20270102-073439-040281b1','work','fails',1,1.79887527988240623474e+09,1.79887527994403386118e+09,'{"id":"20270102-073439-040281b1","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":2,"target":"refs/heads/treadle/work","base":"159f946b6200b8ea5d1878be382d360a5a279295","start":"7331d7c49f731b503bffa8b04ffee807bafced81","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/work/0/work','{"call":{},"snapshot":{"commit":"a9624b9aacde497de732e0ee5d7dd6b4b6c55019","tree":"8d7b39d64b6d068045e44dc1400fc46c7dcaa124","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.001,"stage":"base","log":"check-2-base.log"},{"command":"test ! -e broken","exit_code":1,"seconds":0.001,"stage":"again","log":"check-3-again.log"}],"base":"159f946b6200b8ea5d1878be382d360a5a279295"}','fail','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(6,'20270102-073439-ad88a4c2','work','held',1,1.79887527994768571851e+09,1.79887527999030590051e+09,'{"id":"20270102-073439-ad88a4c2","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"held","title":"held","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"159f946b6200b8ea5d1878be382d360a5a279295","start":"159f946b6200b8ea5d1878be382d360a5a279295","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/work/0/work','{"call":{},"snapshot":{"commit":"45f7565fad9961a8e61ce1c9a74a2ad9a868ceff","tree":"3d8c08bf7f2a26cae2fd62eb2ab50c4e4731e7f4","changed":true},"result_error":"there is no result"}','{"kind":"hold","reason":"protected","detail":"it passes, but changes protected files: guarded.txt","checks":[{"command":"test ! -e broken","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"}],"base":"159f946b6200b8ea5d1878be382d360a5a279295","tree":"aebe597bef82a3571814990430f6896452aea5a8","proof":"held"}','ask','protected','it passes, but changes protected files: guarded.txt',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(7,'20270102-073440-5e7e444d','review','TODO.md',2,1.79887528010346293451e+09,1.79887528017165899277e+09,'{"id":"20270102-073440-5e7e444d","loop":{"name":"review","file":".treadle/loops/review.md","instructions_line":8,"tasks":{"files":"TODO.md"},"agent":{"use":"sh agent.sh"},"edit":false,"sandbox":"off","limits":{}},"task":{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}},"number":1,"target":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","start":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","agent":{"use":"sh agent.sh"},"briefing":{}}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/review/0/work','{"call":{},"result":{"status":"fail","findings":[{"message":"Vague","file":"TODO.md","line":1}]}}','{"kind":"pass","base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","proof":"judged"}','finish',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(8,'20270102-073440-49368183','pulls','merged',3,1.79887528065099382397e+09,1.79887528076735472674e+09,'{"id":"20270102-073440-49368183","loop":{"name":"pulls","file":".treadle/loops/pulls.md","instructions_line":8,"tasks":"PULLS.md","agent":{"use":"sh agent.sh"},"check":["true"],"deliver":"pr","sandbox":"off","limits":{}},"task":{"id":"merged","title":"merged","file":"PULLS.md"},"number":1,"target":"refs/treadle/pulls/bases/3f8f09c8e09f712b","base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","start":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/pulls/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"59f39765d0f51e7c5fc4c9f086cac5eb7981f535","tree":"94f92fa7231c2602d73339726141c0c3507e9d9f","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"true","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"}],"base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","tree":"5879d081bd201a60cd92a53ab3569a9e01b2cb40","proof":"held"}','land',NULL,'',0.25,100,0,0);
INSERT INTO "attempts" VALUES(9,'20270102-073440-947d2c8f','pulls','open',4,1.79887528100548076625e+09,1.79887528117036771778e+09,'{"id":"20270102-073440-947d2c8f","loop":{"name":"pulls","file":".treadle/loops/pulls.md","instructions_line":8,"tasks":"PULLS.md","agent":{"use":"sh agent.sh"},"check":["true"],"deliver":"pr","sandbox":"off","limits":{}},"task":{"id":"open","title":"open","file":"PULLS.md"},"number":1,"target":"refs/treadle/pulls/bases/2348f99874421257","base":"b8a3a839975fb8705eb79ac260b4d813eefdf841","start":"b8a3a839975fb8705eb79ac260b4d813eefdf841","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/cache-of-home/treadle/workspaces/c0432eaffa18/pulls/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"65724a34e9e9f8a4127eff1773a8467d129a4f2c","tree":"8e350a4decf903c785bb2b449719ab494fd45b6e","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"true","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"}],"base":"b8a3a839975fb8705eb79ac260b4d813eefdf841","tree":"26f8ea944a7e941a0e79a49c5fa1398ac057d6d2","proof":"held"}','land',NULL,'',0.25,100,0,0);
INSERT INTO "attempts" VALUES(10,'20270102-073441-2ade1893','steps','handed-out',5,1.79887528135242700578e+09,NULL,'{"id":"20270102-073441-2ade1893","loop":{"name":"steps","file":".treadle/loops/steps.md","instructions_line":6,"tasks":"STEPS.md","check":["true"],"sandbox":"off"},"task":{"id":"handed-out","title":"handed out","file":"STEPS.md"},"number":1,"target":"refs/heads/main","base":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","start":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","here":true,"tick":true,"briefing":{},"most_parts":8}','/recorded/project',NULL,NULL,NULL,NULL,'',NULL,NULL,0,0);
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
INSERT INTO "decisions" VALUES(1,'work',1.79887527946620464323e+09,'unwanted','skip','','Not ours');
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
    , reason TEXT, proof TEXT);
INSERT INTO "events" VALUES(1,'work',1.79887527946701407432e+09,'unwanted','skipped','Not ours',NULL,NULL);
INSERT INTO "events" VALUES(2,'work',1.79887527950492072097e+09,'queued','added','queued',NULL,NULL);
INSERT INTO "events" VALUES(3,'work',1.7988752796571364403e+09,'lands','started','完了する',NULL,NULL);
INSERT INTO "events" VALUES(4,'work',1.7988752797399148941e+09,'lands','passed','it passed the gates, and goes to the reviewer',NULL,NULL);
INSERT INTO "events" VALUES(5,'work',1.79887527974670171737e+09,'lands','started','完了する (reviewer)',NULL,NULL);
INSERT INTO "events" VALUES(6,'work',1.79887527978948831555e+09,'lands','landed','159f946b62 (proved)',NULL,'proved');
INSERT INTO "events" VALUES(7,'work',1.7988752797932915687e+09,'asks','started','asks',NULL,NULL);
INSERT INTO "events" VALUES(8,'work',1.79887527982068657879e+09,'asks','needs you','question: Commas or dots?','question',NULL);
INSERT INTO "events" VALUES(9,'work',1.79887527982365679739e+09,'fails','started','fails',NULL,NULL);
INSERT INTO "events" VALUES(10,'work',1.79887527987889909745e+09,'fails','retry','check_failed: `test ! -e broken` exited 1','check_failed',NULL);
INSERT INTO "events" VALUES(11,'work',1.79887527988238930701e+09,'fails','started','fails (attempt 2)',NULL,NULL);
INSERT INTO "events" VALUES(12,'work',1.79887527994418859478e+09,'fails','failed','check_failed: `test ! -e broken` exited 1','check_failed',NULL);
INSERT INTO "events" VALUES(13,'work',1.79887527994766402246e+09,'held','started','held',NULL,NULL);
INSERT INTO "events" VALUES(14,'work',1.79887527999045324328e+09,'held','needs you','protected: it passes, but changes protected files: guarded.txt','protected',NULL);
INSERT INTO "events" VALUES(15,'work',1.79887527999219894408e+09,NULL,'stopped','needs_human',NULL,NULL);
INSERT INTO "events" VALUES(16,'review',1.79887528010339856152e+09,'TODO.md','started','TODO.md',NULL,NULL);
INSERT INTO "events" VALUES(17,'review',1.79887528017236900329e+09,'TODO.md','done','',NULL,'judged');
INSERT INTO "events" VALUES(18,'review',1.7988752801747970581e+09,NULL,'stopped','done',NULL,NULL);
INSERT INTO "events" VALUES(19,'pulls',1.79887528065095543862e+09,'merged','started','merged',NULL,NULL);
INSERT INTO "events" VALUES(20,'pulls',1.79887528076797246936e+09,'merged','proposed','http://127.0.0.1:41835/maintainer/project/pull/1 (unproved)',NULL,'held');
INSERT INTO "events" VALUES(21,'pulls',1.7988752808028287888e+09,NULL,'stopped','open_prs',NULL,NULL);
INSERT INTO "events" VALUES(22,'pulls',1.79887528097478985788e+09,'merged','merged','http://127.0.0.1:41835/maintainer/project/pull/1',NULL,'held');
INSERT INTO "events" VALUES(23,'pulls',1.79887528100545811653e+09,'open','started','open',NULL,NULL);
INSERT INTO "events" VALUES(24,'pulls',1.79887528117094159128e+09,'open','proposed','http://127.0.0.1:41835/maintainer/project/pull/2 (unproved)',NULL,'held');
INSERT INTO "events" VALUES(25,'pulls',1.7988752811965572834e+09,NULL,'stopped','needs_human',NULL,NULL);
INSERT INTO "events" VALUES(26,'steps',1.79887528135238504412e+09,'handed-out','started','handed out',NULL,NULL);
CREATE TABLE facts (
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (loop, key)
    );
INSERT INTO "facts" VALUES('work','read at','"1833d7cd44ee240100a7b67ea1e3b30962fcc31f"');
INSERT INTO "facts" VALUES('work','source','"TODO.md 145 1798875277754588617 1798875277754588617 2523385988 runnable"');
INSERT INTO "facts" VALUES('work','instructions','"c89d85dcdb710f692246f1ea928c6dff89fd05b34d760a62212da711defc2436"');
INSERT INTO "facts" VALUES('work','base','"main"');
INSERT INTO "facts" VALUES('work','base commit','"1833d7cd44ee240100a7b67ea1e3b30962fcc31f"');
INSERT INTO "facts" VALUES('work','history','{"heads":{"refs/heads/main":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","refs/heads/treadle/work":"159f946b6200b8ea5d1878be382d360a5a279295"},"found":{}}');
INSERT INTO "facts" VALUES('work','baseline','{"commit":"159f946b6200b8ea5d1878be382d360a5a279295","runs":[{"command":"test ! -e broken","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-2-candidate.log"}]}');
INSERT INTO "facts" VALUES('work','tests found','{"commit":"159f946b6200b8ea5d1878be382d360a5a279295","path":""}');
INSERT INTO "facts" VALUES('review','swept','["1833d7cd44ee240100a7b67ea1e3b30962fcc31f","694d3ce9cbb46f86","851fbec95fe0337e",false]');
INSERT INTO "facts" VALUES('review','source','"851fbec95fe0337e 1198868651 runnable"');
INSERT INTO "facts" VALUES('review','base','"main"');
INSERT INTO "facts" VALUES('review','findings version','1');
INSERT INTO "facts" VALUES('pulls','read at','"1833d7cd44ee240100a7b67ea1e3b30962fcc31f"');
INSERT INTO "facts" VALUES('pulls','source','"PULLS.md 24 1798875277754666472 1798875277754666472 2111383510 runnable"');
INSERT INTO "facts" VALUES('pulls','base','"main"');
INSERT INTO "facts" VALUES('pulls','pull merged','{"number":1,"merged":true}');
INSERT INTO "facts" VALUES('pulls','baseline','{"commit":"b8a3a839975fb8705eb79ac260b4d813eefdf841","runs":[{"command":"true","exit_code":0,"seconds":0.001,"stage":"candidate","log":"check-1-candidate.log"}]}');
INSERT INTO "facts" VALUES('pulls','tests found','{"commit":"b8a3a839975fb8705eb79ac260b4d813eefdf841","path":""}');
INSERT INTO "facts" VALUES('pulls','pulls','{"open":{"number":2,"url":"http://127.0.0.1:41835/maintainer/project/pull/2","notes":{"task":"open","title":"2348f99874421257","checked":"ba4ef4f429c8aeb8ba9caeefafef255483cf1d73","proof":"held","calls":1,"priced":1,"cost_usd":0.25}}}');
INSERT INTO "facts" VALUES('steps','read at','"1833d7cd44ee240100a7b67ea1e3b30962fcc31f"');
INSERT INTO "facts" VALUES('steps','source','"STEPS.md 17 1798875277754737555 1798875277754737555 2111383510 runnable"');
INSERT INTO "facts" VALUES('steps','history','{"heads":{"refs/heads/main":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f"},"found":{}}');
INSERT INTO "facts" VALUES('steps','baseline','{"commit":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","runs":[{"command":"true","exit_code":0,"seconds":0.031,"stage":"base","log":"check-1-base.log"}]}');
INSERT INTO "facts" VALUES('steps','tests found','{"commit":"1833d7cd44ee240100a7b67ea1e3b30962fcc31f","path":""}');
INSERT INTO "facts" VALUES('steps','handed out','{"task":"handed-out","role":"worker","attempt":1,"prompt":"# Task handed-out: handed out\n\n## Where this task is written\nSTEPS.md:1. Read on there for whatever is missing here.\n\n## Checks\nYour work counts only if each of these exits 0 on a clean checkout of it, without ignored files:\n```sh\ntrue\n```\n\n## Rules\n- Do this one task and nothing else. Nobody is watching, so do not wait for a reply.\n- Never hard-code what tests expect. Unless the task asks for it, do not weaken or skip them, or change how they run.\n- If the task makes an old test wrong, change just that expectation; if it removes what a test covers, delete that test. Say so in `summary`.\n- Leave alone `.treadle/`, `STEPS.md`, and agent, CI and git-hook settings, unless the task names them.\n- Checks never see what you install or edit outside git''s files, so declare each dependency in its manifest.\n- Leave your changes in the working tree. Do not commit or push, and leave nothing running.\n- If this attempt fails, 2 more will follow.\n\n## If it is too large\nOnly if the task cannot be done well in one call, change nothing, and give from 2 to 8 parts in your result: `\"split\": [{\"title\": \"\", \"body\": \"\", \"check\": \"a command that shows this part done\"}]`. They are done in order, each by a fresh agent, and each must leave the project working. The last must make the checks above pass.\n\n## For later tasks\nYour result may have `\"notes\": [\"\"]`: a few short facts about this repository that cost you time to learn, and that other tasks will need. It may have `\"follow_ups\": [{\"title\": \"\", \"body\": \"\"}]`: real work that you noticed, and left alone because it is not this task''s. Most tasks have neither.\n\n## Result\nWrite one JSON object to the result file if you can, and end your last message with it too. Say `fail` if you could not do it, with what the next attempt should know in `summary`. In `commit` write the commit message, in the style and language of `git log`: a short subject, a blank line, then why, and any caveat that a reviewer should know. Say `needs_human`, with a `question`, only for what a person must decide.\nResult file: /recorded/project/.treadle/results/steps.json\n```json\n{\"status\": \"pass | fail | needs_human\", \"summary\": \"what you did, or learned\", \"question\": \"\",\n \"commit\": \"\"}\n```\n","why":"it is the first open task","result_file":"/recorded/project/.treadle/results/steps.json","prints":1}');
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
INSERT INTO "findings" VALUES('review','091cda5c','TODO.md','TODO.md',1,NULL,'medium','Vague','','2318c4f7',1,1.79887528017282724386e+09,1.79887528017282724386e+09,NULL);
CREATE TABLE follow_ups (
        loop TEXT NOT NULL,
        id TEXT NOT NULL,
        task TEXT NOT NULL,                 -- whose agent proposed it
        proposal TEXT NOT NULL,             -- the task that it would become
        waiting INTEGER NOT NULL,
        PRIMARY KEY (loop, id)
    );
CREATE TABLE landings (                 -- each attempt whose commit the ledger has seen land
        loop TEXT NOT NULL,
        attempt TEXT NOT NULL,
        task TEXT NOT NULL,
        PRIMARY KEY (loop, attempt)
    ) WITHOUT ROWID;
INSERT INTO "landings" VALUES('pulls','20270102-073440-49368183','merged');
INSERT INTO "landings" VALUES('work','20270102-073439-115aedbd','lands');
CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        text TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'unlanded' CHECK (state IN ('unlanded', 'landed', 'dropped')),
        UNIQUE (loop, text)
    );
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
INSERT INTO "runs" VALUES(1,'work','run',1.79887527956453227998e+09,1.79887527999216961858e+09,'needs_human',NULL,4.26152635998732876032e-01,1,4,6,1,0,0.25,100);
INSERT INTO "runs" VALUES(2,'review','run',1.79887528008482289318e+09,1.79887528017476797104e+09,'done',NULL,8.85178960015764459967e-02,0,1,1,0,0,NULL,NULL);
INSERT INTO "runs" VALUES(3,'pulls','run',1.79887528048413181309e+09,1.79887528080279636378e+09,'open_prs',NULL,3.17442514000504161231e-01,0,1,1,1,0,0.25,100);
INSERT INTO "runs" VALUES(4,'pulls','run',1.79887528087382936479e+09,1.79887528119652652736e+09,'needs_human',NULL,3.20764882999355904757e-01,0,1,1,1,0,0.25,100);
INSERT INTO "runs" VALUES(5,'steps','next',1.79887528126420617106e+09,NULL,NULL,NULL,0.0,0,1,1,0,0,NULL,NULL);
CREATE TABLE sightings (                -- a finding is open for as long as a task's last answer has it
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        finding TEXT NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0, -- the task's file or rule is gone
        PRIMARY KEY (loop, task, finding)
    ) WITHOUT ROWID;
INSERT INTO "sightings" VALUES('review','TODO.md','091cda5c',0);
CREATE TABLE state_changes (            -- those that the source's `report` has yet to hear of
        id INTEGER PRIMARY KEY,
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        change TEXT NOT NULL
    );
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
        unmet INTEGER NOT NULL DEFAULT 0, line INTEGER NOT NULL DEFAULT 0, tag TEXT, section TEXT, context TEXT NOT NULL DEFAULT '', added_in INTEGER,   -- tasks before it that do not clear
        PRIMARY KEY (loop, id),
        CHECK ((state = 'done') = (done_by IS NOT NULL))
    );
INSERT INTO "tasks" VALUES('work','lands','{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'',1,'{"work":"20270102-073439-115aedbd"}','159f946b6200b8ea5d1878be382d360a5a279295',1,'proved','gates',1,0,1,'','','',NULL);
INSERT INTO "tasks" VALUES('work','asks','{"id":"asks","title":"asks","file":"TODO.md"}',1,1.0e+300,0,0,'pending','',0,'needs_human','question','Commas or dots?',1,'{"work":"20270102-073439-5b9ec973","phase":"work"}',NULL,0,NULL,NULL,0,0,4,'','','',NULL);
INSERT INTO "tasks" VALUES('work','fails','{"id":"fails","title":"fails","file":"TODO.md"}',2,1.0e+300,0,0,'pending','',0,'failed','check_failed','`test ! -e broken` exited 1',2,'{"failures":2,"trees":["566c3addc9a13c5d209d19173b9af50439c6b7ec","8d7b39d64b6d068045e44dc1400fc46c7dcaa124"],"signatures":["3af9e902dc05cfa4","3af9e902dc05cfa4"],"feedback":"check_failed: `test ! -e broken` exited 1","work":"20270102-073439-040281b1","phase":"work"}',NULL,0,NULL,NULL,0,0,5,'','','',NULL);
INSERT INTO "tasks" VALUES('work','held','{"id":"held","title":"held","file":"TODO.md"}',3,1.0e+300,0,0,'pending','',0,'needs_human','protected','it passes, but changes protected files: guarded.txt',1,'{"work":"20270102-073439-ad88a4c2","phase":"work"}',NULL,0,NULL,NULL,0,0,6,'','','',NULL);
INSERT INTO "tasks" VALUES('work','unwanted','{"id":"unwanted","title":"unwanted","file":"TODO.md"}',4,1.0e+300,0,0,'pending','',0,'skipped',NULL,'',0,'{}',NULL,0,NULL,NULL,1,0,7,'','','',NULL);
INSERT INTO "tasks" VALUES('work','later','{"id":"later","title":"later","after":["asks"],"file":"TODO.md"}',5,1.0e+300,0,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1,8,'','','',NULL);
INSERT INTO "tasks" VALUES('work','queued','{"id":"queued","title":"queued","after":["held"]}',1000000001,1.0e+300,1,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1,0,'','','',NULL);
INSERT INTO "tasks" VALUES('review','TODO.md','{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}}',0,1.0e+300,0,0,'pending','0c7271d643257fef e3b0c44298fc1c14',0,'done',NULL,'',1,'{"work":"20270102-073440-5e7e444d","phase":"work"}',NULL,0,'judged','gates',1,0,0,'','','',NULL);
INSERT INTO "tasks" VALUES('pulls','merged','{"id":"merged","title":"merged","file":"PULLS.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'http://127.0.0.1:41835/maintainer/project/pull/1',1,'{"work":"20270102-073440-49368183"}','b8a3a839975fb8705eb79ac260b4d813eefdf841',0,'held','gates',1,0,1,'','','',NULL);
INSERT INTO "tasks" VALUES('pulls','open','{"id":"open","title":"open","file":"PULLS.md"}',1,1.0e+300,0,0,'pending','',0,'in_review',NULL,'http://127.0.0.1:41835/maintainer/project/pull/2',1,'{"work":"20270102-073440-947d2c8f"}','ba4ef4f429c8aeb8ba9caeefafef255483cf1d73',0,'held',NULL,0,0,2,'','','',NULL);
INSERT INTO "tasks" VALUES('steps','handed-out','{"id":"handed-out","title":"handed out","file":"STEPS.md"}',0,1.0e+300,0,0,'pending','',0,'running',NULL,'',0,'{}',NULL,0,NULL,NULL,0,0,1,'','','',NULL);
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
CREATE INDEX added ON tasks (loop, added_in) WHERE added_in IS NOT NULL;
CREATE INDEX notes_by_task ON notes (loop, task);
CREATE INDEX landed_notes ON notes (loop, id) WHERE state = 'landed';
CREATE TRIGGER land_notes AFTER UPDATE OF state ON tasks WHEN new.state = 'done' AND new.landed IS NOT NULL BEGIN
        UPDATE notes SET state = 'landed' WHERE loop = new.loop AND task = new.id AND state = 'unlanded';
    END;
CREATE TRIGGER withdraw_notes AFTER UPDATE OF state ON tasks
    WHEN new.detail = 'undone' OR (old.state = 'done' AND new.reason IN ('discarded', 'conflict')) BEGIN
        UPDATE notes SET state = 'unlanded' WHERE loop = new.loop AND task = new.id AND state = 'landed';
    END;
CREATE INDEX set_aside ON tasks (loop) WHERE history ->> 'aside' IS NOT NULL;
CREATE TRIGGER note_change AFTER UPDATE OF state ON tasks
    WHEN new.state != old.state AND EXISTS (SELECT 1 FROM facts WHERE loop = new.loop AND key = 'reporting') BEGIN
        INSERT INTO state_changes VALUES (NULL, new.loop, lower(hex(randomblob(16))), json_object(
            'id', new.id, 'state', new.state, 'reason', new.reason, 'detail', new.detail, 'commit', new.landed,
            'url', iif(new.state IN ('in_review', 'done') AND new.detail GLOB 'http*://*/pull*/[0-9]*', new.detail, (
                SELECT pull.value ->> 'url' FROM facts, json_each(facts.value) pull
                WHERE facts.loop = new.loop AND facts.key = 'pulls' AND pull.key = new.id))));
    END;
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 7;
