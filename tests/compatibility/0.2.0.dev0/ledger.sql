BEGIN TRANSACTION;
CREATE TABLE answers (                  -- the last accepted result of each task that only reads
        loop TEXT NOT NULL,
        task TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (loop, task)
    );
INSERT INTO "answers" VALUES('review','TODO.md','{"attempt":"20270101-073117-6bb5c7e9","edition":"0c7271d643257fef e3b0c44298fc1c14"}');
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
INSERT INTO "attempts" VALUES(1,'20270101-073116-82e98efe','work','lands',1,1.79878867670768547055e+09,1.79878867687254571918e+09,'{"id":"20270101-073116-82e98efe","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"343e94102aa596acd36d3d12407e769a60b078f9","start":"343e94102aa596acd36d3d12407e769a60b078f9","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/work/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"0994caf805ef1891c08132a8a89a9a133d5590c6","tree":"4b4b1bd05309e06a8ec1defad2d15cd0f4529aad","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"test -e lands.txt","exit_code":0,"seconds":0.003,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.002,"stage":"candidate","log":"check-2-candidate.log"},{"command":"test -e lands.txt","exit_code":1,"seconds":0.006,"stage":"base","log":"check-3-base.log"}],"base":"343e94102aa596acd36d3d12407e769a60b078f9","tree":"481ff0f29442638de9cb4c426480ee5a7027fc87","proof":"proved","witnesses":["test -e lands.txt"]}','advance',NULL,'it passed the gates, and goes to the reviewer',0.25,100,0,0);
INSERT INTO "attempts" VALUES(2,'20270101-073116-41f88afd','work','lands',1,1.79878867689201068875e+09,1.7987886769805090428e+09,'{"id":"20270101-073116-41f88afd","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"343e94102aa596acd36d3d12407e769a60b078f9","start":"0994caf805ef1891c08132a8a89a9a133d5590c6","role":"reviewer","phase":"review","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/work/0/work','{"call":{},"snapshot":{"commit":"86f5c729c43ccaa227b8cbf92e478f170c04fb1a","tree":"4b4b1bd05309e06a8ec1defad2d15cd0f4529aad","changed":true},"result":{"status":"pass","confidence":0.9}}',NULL,'land',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(3,'20270101-073116-834d32b9','work','asks',1,1.79878867698690772056e+09,1.79878867703660869602e+09,'{"id":"20270101-073116-834d32b9","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"asks","title":"asks","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","start":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/work/0/work','{"call":{},"snapshot":{"commit":"f26ec76670d84a127c7dd4e6ac11179f184a9ac4","tree":"818677714e3466f01a3cc3d62511d12483c133ff","changed":true},"result":{"status":"needs_human","question":"Commas or dots?"}}',NULL,'ask','question','Commas or dots?',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(4,'20270101-073117-32773b97','work','fails',1,1.79878867704890370369e+09,1.79878867716882276535e+09,'{"id":"20270101-073117-32773b97","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","start":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/work/0/work','{"call":{},"snapshot":{"commit":"2102185926b8b6271a8979969c8fcecc0330af24","tree":"566c3addc9a13c5d209d19173b9af50439c6b7ec","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.003,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.002,"stage":"base","log":"check-2-base.log"},{"command":"test ! -e broken","exit_code":1,"seconds":0.005,"stage":"again","log":"check-3-again.log"}],"base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6"}','retry','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(5,'20270101-073117-19c00e52','work','fails',1,1.79878867717493820185e+09,1.79878867729060983654e+09,'{"id":"20270101-073117-19c00e52","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"fails","title":"fails","file":"TODO.md"},"number":2,"target":"refs/heads/treadle/work","base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","start":"2102185926b8b6271a8979969c8fcecc0330af24","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/work/0/work','{"call":{},"snapshot":{"commit":"cf892c535f9b64abee0b920b670e3956733a1fb6","tree":"8d7b39d64b6d068045e44dc1400fc46c7dcaa124","changed":true},"result_error":"there is no result"}','{"kind":"fail","reason":"check_failed","detail":"`test ! -e broken` exited 1","checks":[{"command":"test ! -e broken","exit_code":1,"seconds":0.003,"stage":"candidate","log":"check-1-candidate.log"},{"command":"test ! -e broken","exit_code":0,"seconds":0.003,"stage":"base","log":"check-2-base.log"},{"command":"test ! -e broken","exit_code":1,"seconds":0.003,"stage":"again","log":"check-3-again.log"}],"base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6"}','fail','check_failed','`test ! -e broken` exited 1',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(6,'20270101-073117-c439d456','work','held',1,1.79878867729568195344e+09,1.79878867737492251395e+09,'{"id":"20270101-073117-c439d456","loop":{"name":"work","file":".treadle/loops/work.md","instructions_line":12,"tasks":"TODO.md","agent":{"use":"sh agent.sh"},"reviewer":{"use":"sh agent.sh"},"check":["test ! -e broken"],"protect":["guarded.txt"],"sandbox":"off","limits":{"attempts":2,"time":5400.0}},"task":{"id":"held","title":"held","file":"TODO.md"},"number":1,"target":"refs/heads/treadle/work","base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","start":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/work/0/work','{"call":{},"snapshot":{"commit":"03f15909343057d6f88793bba2ae43220b64a155","tree":"3d8c08bf7f2a26cae2fd62eb2ab50c4e4731e7f4","changed":true},"result_error":"there is no result"}','{"kind":"hold","reason":"protected","detail":"it passes, but changes protected files: guarded.txt","checks":[{"command":"test ! -e broken","exit_code":0,"seconds":0.003,"stage":"candidate","log":"check-1-candidate.log"}],"base":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","tree":"aebe597bef82a3571814990430f6896452aea5a8"}','ask','protected','it passes, but changes protected files: guarded.txt',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(7,'20270101-073117-6bb5c7e9','review','TODO.md',2,1.79878867757582473754e+09,1.79878867768520212173e+09,'{"id":"20270101-073117-6bb5c7e9","loop":{"name":"review","file":".treadle/loops/review.md","instructions_line":8,"tasks":{"files":"TODO.md"},"agent":{"use":"sh agent.sh"},"edit":false,"sandbox":"off","limits":{}},"task":{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}},"number":1,"target":"343e94102aa596acd36d3d12407e769a60b078f9","base":"343e94102aa596acd36d3d12407e769a60b078f9","start":"343e94102aa596acd36d3d12407e769a60b078f9","agent":{"use":"sh agent.sh"},"briefing":{}}','/recorded/.cache/treadle/workspaces/e1f638fcaced/review/0/work','{"call":{},"result":{"status":"fail","findings":[{"message":"Vague","file":"TODO.md","line":1}]}}','{"kind":"pass","base":"343e94102aa596acd36d3d12407e769a60b078f9","proof":"judged"}','finish',NULL,'',NULL,NULL,0,0);
INSERT INTO "attempts" VALUES(8,'20270101-073124-e2962ead','pulls','merged',3,1.79878868421650910374e+09,1.79878868453733325007e+09,'{"id":"20270101-073124-e2962ead","loop":{"name":"pulls","file":".treadle/loops/pulls.md","instructions_line":8,"tasks":"PULLS.md","agent":{"use":"sh agent.sh"},"check":["true"],"deliver":"pr","sandbox":"off","limits":{}},"task":{"id":"merged","title":"merged","file":"PULLS.md"},"number":1,"target":"refs/treadle/pulls/bases/3f8f09c8e09f712b","base":"343e94102aa596acd36d3d12407e769a60b078f9","start":"343e94102aa596acd36d3d12407e769a60b078f9","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/pulls/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"29d6d22b445f7256f1b063ea96d4d3c1b325a6d4","tree":"94f92fa7231c2602d73339726141c0c3507e9d9f","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"true","exit_code":0,"seconds":0.003,"stage":"candidate","log":"check-1-candidate.log"}],"base":"343e94102aa596acd36d3d12407e769a60b078f9","tree":"5879d081bd201a60cd92a53ab3569a9e01b2cb40","proof":"held"}','land',NULL,'',0.25,100,0,0);
INSERT INTO "attempts" VALUES(9,'20270101-073125-6035bc8f','pulls','open',4,1.79878868533603167526e+09,1.79878868584869313239e+09,'{"id":"20270101-073125-6035bc8f","loop":{"name":"pulls","file":".treadle/loops/pulls.md","instructions_line":8,"tasks":"PULLS.md","agent":{"use":"sh agent.sh"},"check":["true"],"deliver":"pr","sandbox":"off","limits":{}},"task":{"id":"open","title":"open","file":"PULLS.md"},"number":1,"target":"refs/treadle/pulls/bases/2348f99874421257","base":"145d577cf140e3a04dee5ae377f1214edd4333dd","start":"145d577cf140e3a04dee5ae377f1214edd4333dd","agent":{"use":"sh agent.sh"},"tick":true,"briefing":{},"most_parts":8}','/recorded/.cache/treadle/workspaces/e1f638fcaced/pulls/0/work','{"call":{"usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}},"snapshot":{"commit":"170705c1fdd60fb5e4dd153764949699ca41bd25","tree":"8e350a4decf903c785bb2b449719ab494fd45b6e","changed":true},"result":{"status":"pass","usage":{"cost_usd":0.25,"input_tokens":90,"output_tokens":10}}}','{"kind":"pass","checks":[{"command":"true","exit_code":0,"seconds":0.006,"stage":"candidate","log":"check-1-candidate.log"}],"base":"145d577cf140e3a04dee5ae377f1214edd4333dd","tree":"26f8ea944a7e941a0e79a49c5fa1398ac057d6d2","proof":"held"}','land',NULL,'',0.25,100,0,0);
INSERT INTO "attempts" VALUES(10,'20270101-073126-942bbfaf','steps','handed-out',5,1.79878868645514035221e+09,NULL,'{"id":"20270101-073126-942bbfaf","loop":{"name":"steps","file":".treadle/loops/steps.md","instructions_line":6,"tasks":"STEPS.md","check":["true"],"sandbox":"off"},"task":{"id":"handed-out","title":"handed out","file":"STEPS.md"},"number":1,"target":"refs/heads/main","base":"343e94102aa596acd36d3d12407e769a60b078f9","start":"343e94102aa596acd36d3d12407e769a60b078f9","here":true,"tick":true,"briefing":{},"most_parts":8}','/recorded/project',NULL,NULL,NULL,NULL,'',NULL,NULL,0,0);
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
INSERT INTO "decisions" VALUES(1,'work',1.79878867637702631945e+09,'unwanted','skip','','Not ours');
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
INSERT INTO "events" VALUES(1,'work',1.79878867637840175633e+09,'unwanted','skipped','Not ours',NULL,NULL);
INSERT INTO "events" VALUES(2,'work',1.79878867644865679739e+09,'queued','added','queued',NULL,NULL);
INSERT INTO "events" VALUES(3,'work',1.79878867670760965351e+09,'lands','started','完了する',NULL,NULL);
INSERT INTO "events" VALUES(4,'work',1.79878867687354516979e+09,'lands','passed','it passed the gates, and goes to the reviewer',NULL,NULL);
INSERT INTO "events" VALUES(5,'work',1.79878867689198184017e+09,'lands','started','完了する (reviewer)',NULL,NULL);
INSERT INTO "events" VALUES(6,'work',1.79878867698118472106e+09,'lands','landed','7f0fb86104 (proved)',NULL,'proved');
INSERT INTO "events" VALUES(7,'work',1.79878867698687934873e+09,'asks','started','asks',NULL,NULL);
INSERT INTO "events" VALUES(8,'work',1.79878867703691387169e+09,'asks','needs you','question: Commas or dots?','question',NULL);
INSERT INTO "events" VALUES(9,'work',1.79878867704887247087e+09,'fails','started','fails',NULL,NULL);
INSERT INTO "events" VALUES(10,'work',1.7987886771692152023e+09,'fails','retry','check_failed: `test ! -e broken` exited 1','check_failed',NULL);
INSERT INTO "events" VALUES(11,'work',1.79878867717491102221e+09,'fails','started','fails (attempt 2)',NULL,NULL);
INSERT INTO "events" VALUES(12,'work',1.79878867729081654545e+09,'fails','failed','check_failed: `test ! -e broken` exited 1','check_failed',NULL);
INSERT INTO "events" VALUES(13,'work',1.79878867729565668099e+09,'held','started','held',NULL,NULL);
INSERT INTO "events" VALUES(14,'work',1.79878867737512803076e+09,'held','needs you','protected: it passes, but changes protected files: guarded.txt','protected',NULL);
INSERT INTO "events" VALUES(15,'work',1.79878867737888884547e+09,NULL,'stopped','needs_human',NULL,NULL);
INSERT INTO "events" VALUES(16,'review',1.79878867757569885256e+09,'TODO.md','started','TODO.md',NULL,NULL);
INSERT INTO "events" VALUES(17,'review',1.79878867768611431119e+09,'TODO.md','done','',NULL,'judged');
INSERT INTO "events" VALUES(18,'review',1.79878867768978333474e+09,NULL,'stopped','done',NULL,NULL);
INSERT INTO "events" VALUES(19,'pulls',1.79878868421643090249e+09,'merged','started','merged',NULL,NULL);
INSERT INTO "events" VALUES(20,'pulls',1.79878868453864693643e+09,'merged','proposed','http://127.0.0.1:39395/maintainer/project/pull/1 (unproved)',NULL,'held');
INSERT INTO "events" VALUES(21,'pulls',1.79878868464490747455e+09,NULL,'stopped','open_prs',NULL,NULL);
INSERT INTO "events" VALUES(22,'pulls',1.79878868520657825462e+09,'merged','merged','http://127.0.0.1:39395/maintainer/project/pull/1',NULL,'held');
INSERT INTO "events" VALUES(23,'pulls',1.79878868533598136906e+09,'open','started','open',NULL,NULL);
INSERT INTO "events" VALUES(24,'pulls',1.79878868584982752804e+09,'open','proposed','http://127.0.0.1:39395/maintainer/project/pull/2 (unproved)',NULL,'held');
INSERT INTO "events" VALUES(25,'pulls',1.79878868595613789554e+09,NULL,'stopped','needs_human',NULL,NULL);
INSERT INTO "events" VALUES(26,'steps',1.79878868645482778553e+09,'handed-out','started','handed out',NULL,NULL);
CREATE TABLE facts (
        loop TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (loop, key)
    );
INSERT INTO "facts" VALUES('work','read at','"343e94102aa596acd36d3d12407e769a60b078f9"');
INSERT INTO "facts" VALUES('work','source','"TODO.md 145 1798788671171331471 1798788671171331471 1238559858 runnable"');
INSERT INTO "facts" VALUES('work','history','{"heads":{"refs/heads/main":"343e94102aa596acd36d3d12407e769a60b078f9"},"found":{}}');
INSERT INTO "facts" VALUES('work','base','"main"');
INSERT INTO "facts" VALUES('work','base commit','"343e94102aa596acd36d3d12407e769a60b078f9"');
INSERT INTO "facts" VALUES('work','baseline','{"commit":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","runs":[{"command":"test ! -e broken","exit_code":0,"seconds":0.002,"stage":"candidate","log":"check-2-candidate.log"}]}');
INSERT INTO "facts" VALUES('work','tests found','{"commit":"7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6","path":""}');
INSERT INTO "facts" VALUES('review','swept','["343e94102aa596acd36d3d12407e769a60b078f9","694d3ce9cbb46f86","851fbec95fe0337e",false]');
INSERT INTO "facts" VALUES('review','source','"851fbec95fe0337e 178336655 runnable"');
INSERT INTO "facts" VALUES('review','base','"main"');
INSERT INTO "facts" VALUES('review','findings version','1');
INSERT INTO "facts" VALUES('pulls','read at','"343e94102aa596acd36d3d12407e769a60b078f9"');
INSERT INTO "facts" VALUES('pulls','source','"PULLS.md 24 1798788671171377448 1798788671171377448 640128851 runnable"');
INSERT INTO "facts" VALUES('pulls','base','"main"');
INSERT INTO "facts" VALUES('pulls','pull merged','{"number":1,"merged":true}');
INSERT INTO "facts" VALUES('pulls','baseline','{"commit":"145d577cf140e3a04dee5ae377f1214edd4333dd","runs":[{"command":"true","exit_code":0,"seconds":0.003,"stage":"candidate","log":"check-1-candidate.log"}]}');
INSERT INTO "facts" VALUES('pulls','tests found','{"commit":"145d577cf140e3a04dee5ae377f1214edd4333dd","path":""}');
INSERT INTO "facts" VALUES('pulls','pulls','{"open":{"number":2,"url":"http://127.0.0.1:39395/maintainer/project/pull/2","notes":{"task":"open","title":"2348f99874421257","checked":"5e641f304d55d7d47a0bea91bb009f77de3989f4","proof":"held","calls":1,"priced":1,"cost_usd":0.25}}}');
INSERT INTO "facts" VALUES('steps','read at','"343e94102aa596acd36d3d12407e769a60b078f9"');
INSERT INTO "facts" VALUES('steps','source','"STEPS.md 17 1798788671171415922 1798788671171415922 640128851 runnable"');
INSERT INTO "facts" VALUES('steps','history','{"heads":{"refs/heads/main":"343e94102aa596acd36d3d12407e769a60b078f9"},"found":{}}');
INSERT INTO "facts" VALUES('steps','baseline','{"commit":"343e94102aa596acd36d3d12407e769a60b078f9","runs":[{"command":"true","exit_code":0,"seconds":0.097,"stage":"base","log":"check-1-base.log"}]}');
INSERT INTO "facts" VALUES('steps','tests found','{"commit":"343e94102aa596acd36d3d12407e769a60b078f9","path":""}');
INSERT INTO "facts" VALUES('steps','handed out','{"task":"handed-out","role":"worker","attempt":1,"prompt":"# Task handed-out: handed out\n\n## Where this task is written\nSTEPS.md:1. Read on there for whatever is missing here.\n\n## Checks\nYour work counts only if each of these exits 0 on a clean checkout of it, without ignored files:\n```sh\ntrue\n```\n\n## Rules\n- Do this one task and nothing else. Nobody is watching, so do not wait for a reply.\n- Do not weaken, skip or delete tests, change how they are run, or hard-code what they expect.\n- If the task makes an old test''s expectation wrong, change just that expectation, and say so in `summary`.\n- Leave alone `.treadle/`, `STEPS.md`, and agent, CI and git-hook settings, unless the task names them.\n- Checks never see what you install or edit outside git''s files, so declare each dependency in its manifest.\n- Leave your changes in the working tree. Do not commit or push, and leave nothing running.\n- If this attempt fails, 2 more will follow.\n\n## If it is too large\nOnly if the task cannot be done well in one call, change nothing, and give from 2 to 8 parts in your result: `\"split\": [{\"title\": \"\", \"body\": \"\", \"check\": \"a command that shows this part done\"}]`. They are done in order, each by a fresh agent, and each must leave the project working. The last must make the checks above pass.\n\n## For later tasks\nYour result may have `\"notes\": [\"\"]`: a few short facts about this repository that cost you time to learn, and that other tasks will need. It may have `\"follow_ups\": [{\"title\": \"\", \"body\": \"\"}]`: real work that you noticed, and left alone because it is not this task''s. Most tasks have neither.\n\n## Result\nWrite one JSON object to the result file if you can, and end your last message with it too. Say `fail` if you could not do it, with what the next attempt should know in `summary`. In `commit` write the commit message, in the style and language of `git log`: a short subject, a blank line, then why, and any caveat that a reviewer should know. Say `needs_human`, with a `question`, only for what a person must decide.\nResult file: /recorded/project/.treadle/results/steps.json\n```json\n{\"status\": \"pass | fail | needs_human\", \"summary\": \"what you did, or learned\", \"question\": \"\",\n \"commit\": \"\"}\n```\n","why":"it is the first open task","result_file":"/recorded/project/.treadle/results/steps.json","prints":1}');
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
INSERT INTO "findings" VALUES('review','091cda5c','TODO.md','TODO.md',1,NULL,'medium','Vague','','2318c4f7',1,1.79878867768681120872e+09,1.79878867768681120872e+09,NULL);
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
INSERT INTO "runs" VALUES(1,'work','run',1.79878867655388331413e+09,1.79878867737882709504e+09,'needs_human',NULL,8.22476350999977512401e-01,1,4,6,1,0,0.25,100);
INSERT INTO "runs" VALUES(2,'review','run',1.79878867753936100013e+09,1.79878867768973493574e+09,'done',NULL,1.48273555999821837758e-01,0,1,1,0,0,NULL,NULL);
INSERT INTO "runs" VALUES(3,'pulls','run',1.79878868352963614462e+09,1.7987886846448054314e+09,'open_prs',NULL,1.1130049089999829448e+00,0,1,1,1,0,0.25,100);
INSERT INTO "runs" VALUES(4,'pulls','run',1.79878868481028890606e+09,1.79878868595606398583e+09,'needs_human',NULL,1.12911458300004596821e+00,0,1,1,1,0,0.25,100);
INSERT INTO "runs" VALUES(5,'steps','next',1.79878868619969606397e+09,NULL,NULL,NULL,0.0,0,1,1,0,0,NULL,NULL);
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
        unmet INTEGER NOT NULL DEFAULT 0, line INTEGER NOT NULL DEFAULT 0, tag TEXT, section TEXT, context TEXT NOT NULL DEFAULT '', added_in INTEGER,   -- tasks before it that do not clear
        PRIMARY KEY (loop, id),
        CHECK ((state = 'done') = (done_by IS NOT NULL))
    );
INSERT INTO "tasks" VALUES('work','lands','{"id":"lands","title":"完了する","check":["test -e lands.txt"],"file":"TODO.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'',1,'{"work":"20270101-073116-82e98efe"}','7f0fb8610416a3cf2d9cf8c7b9b1b39ea8b237a6',1,'proved','gates',1,0,1,'','','',NULL);
INSERT INTO "tasks" VALUES('work','asks','{"id":"asks","title":"asks","file":"TODO.md"}',1,1.0e+300,0,0,'pending','',0,'needs_human','question','Commas or dots?',1,'{"work":"20270101-073116-834d32b9","phase":"work"}',NULL,0,NULL,NULL,0,0,4,'','','',NULL);
INSERT INTO "tasks" VALUES('work','fails','{"id":"fails","title":"fails","file":"TODO.md"}',2,1.0e+300,0,0,'pending','',0,'failed','check_failed','`test ! -e broken` exited 1',2,'{"failures":2,"trees":["566c3addc9a13c5d209d19173b9af50439c6b7ec","8d7b39d64b6d068045e44dc1400fc46c7dcaa124"],"signatures":["3af9e902dc05cfa4","3af9e902dc05cfa4"],"feedback":"check_failed: `test ! -e broken` exited 1","work":"20270101-073117-19c00e52","phase":"work"}',NULL,0,NULL,NULL,0,0,5,'','','',NULL);
INSERT INTO "tasks" VALUES('work','held','{"id":"held","title":"held","file":"TODO.md"}',3,1.0e+300,0,0,'pending','',0,'needs_human','protected','it passes, but changes protected files: guarded.txt',1,'{"work":"20270101-073117-c439d456","phase":"work"}',NULL,0,NULL,NULL,0,0,6,'','','',NULL);
INSERT INTO "tasks" VALUES('work','unwanted','{"id":"unwanted","title":"unwanted","file":"TODO.md"}',4,1.0e+300,0,0,'pending','',0,'skipped',NULL,'',0,'{}',NULL,0,NULL,NULL,1,0,7,'','','',NULL);
INSERT INTO "tasks" VALUES('work','later','{"id":"later","title":"later","after":["asks"],"file":"TODO.md"}',5,1.0e+300,0,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1,8,'','','',NULL);
INSERT INTO "tasks" VALUES('work','queued','{"id":"queued","title":"queued","after":["held"]}',1000000001,1.0e+300,1,0,'pending','',0,'pending',NULL,'',0,'{}',NULL,0,NULL,NULL,0,1,0,'','','',NULL);
INSERT INTO "tasks" VALUES('review','TODO.md','{"id":"TODO.md","title":"TODO.md","body":"This task is about one file: `TODO.md`. Read all of it, and other files only to understand it. Each finding needs its file and line.","fields":{"file":"TODO.md","edition":"0c7271d643257fef e3b0c44298fc1c14"}}',0,1.0e+300,0,0,'pending','0c7271d643257fef e3b0c44298fc1c14',0,'done',NULL,'',1,'{"work":"20270101-073117-6bb5c7e9","phase":"work"}',NULL,0,'judged','gates',1,0,0,'','','',NULL);
INSERT INTO "tasks" VALUES('pulls','merged','{"id":"merged","title":"merged","file":"PULLS.md"}',0,1.0e+300,0,0,'pending','',0,'done',NULL,'http://127.0.0.1:39395/maintainer/project/pull/1',1,'{"work":"20270101-073124-e2962ead"}','145d577cf140e3a04dee5ae377f1214edd4333dd',0,'held','gates',1,0,1,'','','',NULL);
INSERT INTO "tasks" VALUES('pulls','open','{"id":"open","title":"open","file":"PULLS.md"}',1,1.0e+300,0,0,'pending','',0,'in_review',NULL,'http://127.0.0.1:39395/maintainer/project/pull/2',1,'{"work":"20270101-073125-6035bc8f"}','5e641f304d55d7d47a0bea91bb009f77de3989f4',0,'held',NULL,0,0,2,'','','',NULL);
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
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 5;
