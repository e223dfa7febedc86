"""Listing a sweep of files by 10 rules: at first, with nothing changed, after one edit, and its report."""

from harness import TREADLE, git, measure, repository, scratch

RULES = [f"Rule {number}: {'a few more words ' * 10}" for number in range(10)]

with scratch() as folder:
    print("| files | cells | first listing | `status` | `next` | after one edit | `report --format html` |")
    print("|---|---|---|---|---|---|---|")
    for files in (1_000, 10_000):
        tasks = {"files": "*.py", "rules": RULES}
        root = repository(folder / "sweep", todo=0, files=files, tasks=tasks, edit=False, check=[], sandbox="off")
        (folder / "result.json").write_text('{"status": "pass"}')
        figures = [measure(root, TREADLE, "next")]
        measure(root, TREADLE, "ingest", "--result", str(folder / "result.json"))
        figures += [measure(root, TREADLE, "status"), measure(root, TREADLE, "next")]
        measure(root, TREADLE, "ingest", "--result", str(folder / "result.json"))
        (root / "src/d0/f0.py").write_text("VALUE = -1\n")
        git(root, "commit", "-qam", "Edit")
        figures += [measure(root, TREADLE, "status"), measure(root, TREADLE, "report", "--format", "html")]
        cells = " | ".join(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in figures)
        print(f"| {files:,} | {files * len(RULES):,} | {cells} |", flush=True)
