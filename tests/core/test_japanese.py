"""What is stored in English is said in Japanese, and what others wrote is left alone."""

import re

import polib
import pytest
from support.messages import SOURCE, sentences

from treadle.i18n import speaking
from treadle.i18n.retelling import retold
from treadle.reports.wording import explained

CATALOGUE = {entry.msgid: entry.msgstr for entry in polib.pofile(SOURCE / "i18n/ja.retold.po")}
# These are written into commits and tests.
STAY_ENGLISH = ("This reverts", "This undoes", "Approved by a", "Unproved: no", "Why no test shows", "Treadle broke")


def test_every_sentence_of_the_catalogue_is_in_the_source_with_the_same_values():
    assert not CATALOGUE.keys() - sentences(".")
    for english, japanese in CATALOGUE.items():
        assert set(re.findall(r"\{(\d)", english)) == set(re.findall(r"\{(\d)", japanese)), english


def test_every_sentence_of_a_gate_a_decision_or_a_merge_is_in_the_catalogue():
    found = sentences("gates", "decide", "stack", "delivery")
    prose = {text for text in found if len(re.findall(r"(?:^| )[a-zA-Z]{2,}(?= |$|[,.:;])", text)) >= 3}
    assert len(prose) > 150
    assert not {text for text in prose - CATALOGUE.keys() if not text.startswith(STAY_ENGLISH)}


def test_no_sentence_is_taken_for_another():
    with speaking("ja"):
        for english, japanese in CATALOGUE.items():
            if " " in english:
                values = [f"v{number}" for number in range(4)]
                said = retold(english.format(*values))
                assert all(part in said for part in re.split(r"\{.*?\}", japanese)), (english, said)


@pytest.mark.parametrize(
    ("english", "japanese"),
    [
        (
            "it failed the same way 3 times. check_failed: `make a: b` exited 2\nnothing was changed",
            "同じ失敗を 3 回繰り返しました。チェックが失敗します: "
            "`make a: b`: 終了コード 2 で終了しました\nnothing was changed",
        ),
        (
            "main has changed the same lines of a.py. The agent is to fit its work in",
            "main でも同じ行が変更されています。対象: a.py。エージェントが変更を合わせ直します",
        ),
        (
            "app.py has conflict markers\nx.orig is a leftover of a tool",
            "app.py: コンフリクトマーカーが残っています\nx.orig: ツールが残した不要なファイルです",
        ),
        ("the set-up command `npm ci` exited 1", "セットアップコマンド `npm ci`: 終了コード 1 で終了しました"),
        ("The agent said: {0} is done\nit is skipped", "エージェントの説明: {0} is done\nit is skipped"),
        ("`done` is done, so there is nothing to skip", "`done` の状態は「完了」なので、この操作（skip）はできません"),
        ("Something else. Altogether: unknown", "Something else. Altogether: unknown"),
    ],
)
def test_sentences_within_sentences(english, japanese):
    with speaking("ja"):
        assert explained(english) == japanese


def test_the_commands_of_the_morning_speak_japanese_and_json_does_not(sample):
    sample.start_with("- [ ] a\n  - scope: `src/`\n", language="ja", limits={"attempts": 1})
    sample.treadle("run", code=3)
    for command in ("summary", "status", "inbox", "show a"):
        assert "スコープ（src/）の外を変更しています: a.txt" in sample.treadle(*command.split()).stdout, command
    assert sample.json("inbox")[0]["detail"] == "changed outside the scope (src/): a.txt"
    assert "タスク `b` はありません\n  対処: " in sample.treadle("skip", "b", code=2).stderr
    assert sample.treadle("skip", "a").stdout == "a: スキップしました。\n"
