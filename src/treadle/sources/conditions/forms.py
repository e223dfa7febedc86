"""The closed table of ways to say what a command must do. The manual's table is made from it.

Words that are not in it are never guessed at: their line is unclear, and an agent is asked. So when a line is
misread, narrow a row. A new row only saves a call.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from treadle.sources.lines import SPAN

Result = Literal["passes", "fails", "exits", "nothing", "count", "prints"]


class Form(NamedTuple):
    result: Result
    check: str  # as the manual shows it
    # `[a/b]` is one of these, and `(a/b)` one or none. N is a number, and TEXT is a code span.
    wordings: tuple[str, ...]
    value: str = ""
    suits: Literal["any", "searches", "others"] = "any"  # the same words may mean another thing of another command


class Expected(NamedTuple):
    result: Result
    value: str = ""  # an exit code; a count such as `2`, `at least 1` or `at most 1`; or the text to be printed
    suits: str = "any"


PASSES = Expected("passes")
_LINES = "[match/matches/hit/hits/result/results/line/lines]"
_COUNTED = "a count of the search's lines"
FORMS = (
    Form(
        "passes",
        "`COMMAND`",
        (
            "[pass/passes/succeed/succeeds/work/works/green/ok]",
            "[run/runs/complete/completes/pass/passes] [successfully/to completion]",
            "[do/does] not fail",
            "[通る/通す/動く/実行できる/失敗しない/グリーン]",
            "[成功/通過/パス/動作/正常終了/正常に終了](する)",
        ),
    ),
    Form(
        "passes",
        "`COMMAND`, unless it is a search",
        (
            "(pass/passes/succeeds/runs) (with) [no/0/zero/without] [errors/warnings/failures/regressions]",
            "[clean/cleanly/クリーン]",
            "[エラー/警告/回帰](が)[なし/ない/出ない/0/0件]",
            "エラー[なく/なしで][通る/終了する/完了する/成功する]",
        ),
        suits="others",
    ),
    Form("fails", "`! COMMAND`", ("[fail/fails]", "[exit/exits] (with) non-zero", "[失敗/異常終了](する)")),
    Form(
        "exits",
        "`COMMAND; test $? -eq N`",
        ("[exit/exits] (with) (code/status) N", "[終了コード/exit code](が/は) N"),
        "N",
    ),
    Form(
        "nothing",
        "`! COMMAND` for grep; any other must print nothing",
        (
            "(return/returns/print/prints/find/finds) [nothing/no output]",
            "(come back/comes back) empty",
            "何も[出ない/出力しない/出力されない/表示されない/返さない/ヒットしない]",
            "[空/出力なし]",
        ),
    ),
    Form(
        "count",
        "the same; but a test or a linter only has to pass",
        (
            f"(returns/finds/has) [no/zero/0] {_LINES}",
            "[0/ゼロ][件/行]",
            "(1件も)[ヒットしない/ヒットなし/該当なし]",
        ),
        "0",
    ),
    Form("count", _COUNTED, (f"(returns/finds/has/gives) (exactly) N {_LINES}", "N[件/行]", "N"), "N", "searches"),
    Form(
        "count",
        _COUNTED,
        (f"(returns/finds/has/gives) at least N {_LINES}", "N[件/行]以上(ヒットする)"),
        "at least N",
        "searches",
    ),
    Form("count", _COUNTED, (f"(returns/finds/has/gives) at most N {_LINES}", "N[件/行]以下"), "at most N", "searches"),
    Form(
        "prints",
        "`COMMAND | grep -F TEXT`",
        ("[print/prints/output/outputs] TEXT", "TEXT [と/が/を][表示/出力][される/する]"),
        "TEXT",
    ),
)
# These may stand before a wording. Alone they say nothing, as in "Run the following".
POINTING_BACK = ("expected", "above", "result", "output", "期待", "期待結果", "上の", "上記", "結果", "出力")
POINTING_AHEAD = ("following", "below", "以下", "次の", "下記")
OPENINGS = (
    *POINTING_BACK,
    *POINTING_AHEAD,
    *(
        "run",
        "running",
        "all",
        "both",
        "of",
        "these",
        "the",
        "command",
        "commands",
        "existing",
        "unit",
        "test",
        "tests",
        "lint",
    ),
    *("build", "typecheck", "must", "should", "still", "is", "are", "be"),
    *("コマンド", "既存", "テスト", "ビルド", "型チェック", "すべて", "全て", "全件", "全"),
    *("実行", "実行して", "実行しても", "実行すると", "が", "は", "で", "の", "を"),
)
ENDINGS = ("である", "になる", "こと", "を確認", "する")

_TEXT = "\ue000"  # stands for a code span
_LONGEST = 200  # characters of words that can be a form
_WITHOUT_MEANING = str.maketrans("", "", " \t*_.,:;()|=→—–。、「」✅")
_AS_PATTERN = {"[": "(?:", "]": ")", "(": "(?:", ")": ")?", "/": "|", " ": "", "N": r"\d{1,9}"}
_NUMBER = re.compile(r"\d+")
# Words near a command that only say that it may be meant otherwise than to pass. They make it unclear, and no more.
_SIGNS_OF_A_RESULT = (
    *("fail", "exit", "nothing", "empty", "print", "output", "return", "expect", "except", "no ", "not ", "gone"),
    *("removed", "→", "=>", "失敗", "終了", "0件", "出力", "表示", "期待", "空", "ない", "なし", "除", "以外"),
)


@lru_cache(maxsize=1024)
def expected_in(words: str) -> Expected | None:
    """Give the result that these words state, if they are a form from their first letter to their last."""
    if len(words) > _LONGEST:
        return None
    texts = [span[2].strip() for span in SPAN.finditer(words)]
    plain = _normalised(words)
    numbers = _NUMBER.findall(plain)
    if len(numbers) > 1:
        return None
    letters = plain.translate(_WITHOUT_MEANING)
    form = next((form for form in FORMS if _whole_line(form.wordings).fullmatch(letters)), None)
    if not form:
        return None
    if form.value == "TEXT":
        return Expected(form.result, texts[0])
    value = form.value.replace("N", str(int(numbers[0]))) if numbers else form.value
    return PASSES if (form.result, value) == ("exits", "0") else Expected(form.result, value, form.suits)


def says_nothing(words: str) -> bool:
    """Tell whether the words only lead to a command, or from it, as "Run" and "Unit tests:" do."""
    if len(words) > _LONGEST:
        return False
    return bool(_whole_line(("",)).fullmatch(_normalised(words).translate(_WITHOUT_MEANING)))


def points_back(words: str) -> bool:
    """Tell whether the words are about the command above them."""
    plain = _normalised(words).strip()
    if plain.startswith(("→", "=")):
        return True
    return any(word in plain for word in POINTING_BACK) and not any(word in plain for word in POINTING_AHEAD)


def points_ahead(words: str) -> bool:
    """Tell whether the words are about the commands below them."""
    plain = _normalised(words).strip("*_ ")
    return plain.endswith(":") or any(word in plain for word in POINTING_AHEAD)


def may_state_a_result(words: str) -> bool:
    """Guess whether words that are no form say how a command ends. The guess may only make a line unclear."""
    plain = _normalised(words)
    return any(sign in plain for sign in _SIGNS_OF_A_RESULT)


def may_say_that_it_passes(words: str) -> bool:
    """Guess whether the words go on from a failure to a success. The guess may only make a line unclear."""
    plain = _normalised(words)
    return any(sign in plain for sign in ("pass", "succe", "green", "成功", "通", "パス"))


def _normalised(words: str) -> str:
    plain = unicodedata.normalize("NFKC", SPAN.sub(_TEXT, words)).lower()
    return plain.replace("=>", "→").replace("->", "→").replace(" - ", " ")


@cache
def _whole_line(wordings: tuple[str, ...]) -> re.Pattern[str]:
    written = "/".join(wordings).replace("TEXT", _TEXT)
    wording = "".join(_AS_PATTERN.get(character, character) for character in written)
    return re.compile(f"(?:{'|'.join(OPENINGS)}){{0,6}}(?:{wording})(?:{'|'.join(ENDINGS)}){{0,4}}")
