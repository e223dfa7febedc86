"""How a person names the tasks of a decision."""


def test_a_prefix_names_one_task_and_a_whole_id_wins(sample):
    sample.start_with(["fix", "fix login", "fix logout"])
    assert [sample.json("show", name)["id"] for name in ("fix", "fix-logi", "work/fix-logo")] == [
        *("fix", "fix-login", "fix-logout")
    ]
    assert "fix-login, fix-logout" in sample.treadle("skip", "fix", "fix-l", code=2).stderr
    sample.treadle("skip", "", code=2)
    assert set(sample.outcomes().values()) == {"pending"}


def test_several_are_approved_at_once_and_a_refusal_holds_up_no_other(sample):
    sample.start_with(["one", "two", "three", "four"], level=1)
    sample.treadle("run", code=3)
    assert [row["id"] for row in sample.json("approve", "on", "one", "tw")] == ["one", "two"]
    assert "`one` is done" in sample.treadle("approve", "one", "th", code=2).stderr
    sample.write({"TODO.md": "- [ ] one\n- [ ] two\n- [ ] three\n"})
    assert "no longer in TODO.md" in sample.treadle("approve", "four", code=2).stderr
    assert sample.landed() == ["one", "two", "three"]


def test_the_commands_that_are_offered_name_a_task_by_a_start_that_fits_no_other(sample):
    titles = [
        "Show the delivery date on the order page in the shop",
        "Show the delivery date in each mail that a customer gets",
        "注文ページに配送予定日を表示して顧客に知らせる",
    ]
    sample.start_with(titles, level=1)
    sample.treadle("run", code=3)
    offered = [item["commands"][1].removeprefix("treadle approve ") for item in sample.json("inbox")]
    assert offered == ["show-the-delivery-date-on", "show-the-delivery-date-in", "注文ページに配送"]
    sample.treadle("approve", *offered)
    assert set(sample.outcomes().values()) == {"done"}
    assert f"task: {offered[0]}\n" in sample.treadle("summary").stdout
    sample.treadle("merge", "--only", offered[0])
    assert len(sample.landed("main")) == 1
