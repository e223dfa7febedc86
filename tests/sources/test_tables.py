"""CSV and TSV."""

import pytest
from support.task_files import TaskFiles

from treadle.errors import TreadleError
from treadle.sources.amend import amend

CLEAN = 'id,title,check,scope,status,owner\n1,"Say ""hi""","make a\nmake b",lib/,todo,web\n2,画面,,,done,\n'


@pytest.fixture
def table(tmp_path):
    return lambda text: TaskFiles(tmp_path, "tasks.csv", text)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Task\n"Sprint 4" plan,,\n\n' + CLEAN,
        CLEAN.replace("web\n", "web\n,,,\n\n"),
        CLEAN.replace("web\n", "web,,\n").replace("done,\n", "done"),
        CLEAN.replace("id,title,check", "ID,TITLE,完了条件"),
        CLEAN + "id,title,check,scope,status,owner\n",
    ],
)
def test_a_table_reads_and_is_ticked_the_same_however_it_was_saved(table, text):
    file = table(text)
    assert file.states == {"1": "pending", "2": "done"}
    first, second = file.tasks.values()
    assert (first.title, first.check, first.scope) == ('Say "hi"', ("make a", "make b"), ("lib/",))
    assert (first.fields, second.fields, second.title) == ({"owner": "web"}, {"owner": ""}, "画面")
    assert file.ticked("1", "2") == text.replace("todo", "done")


def test_cells_with_several_values(table):
    task = table('title,scope,after,check\nA,,,\nB,,,\nC,"a/, b/;c/",a、b,"x; y, z"\n').tasks["c"]
    assert (task.scope, task.after, task.check) == (("a/", "b/", "c/"), ("a", "b"), ("x; y, z",))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('title,status\nA,"To Do"\n', 'title,status\nA,"Done"\n'),
        ("title,note,status\nA\r\n", "title,note,status\nA,,done\r\n"),
        ("件名,状態\nA,未着手", "件名,状態\nA,完了"),
        ("Task,Done\nA,FALSE\n", "Task,Done\nA,TRUE\n"),
        ('title,note,status\nA,5" disk,\n', 'title,note,status\nA,5" disk,done\n'),
        ("title\nA\n", "title\nA\n"),
    ],
)
def test_ticking(table, before, after):
    assert table(before).ticked("a") == after


def test_amending_adds_the_columns_that_it_needs(table, tmp_path):
    table("title;check\r\nA;old\r\nB\r\n")
    content = amend(tmp_path, "tasks.csv", "a", {"check": ['x; "y"'], "scope": ["a/", "b/"]})
    assert content == b'title;check;scope\r\nA;"x; ""y""";"[""a/"", ""b/""]"\r\nB;;\r\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Fix it,make\n", "tasks.csv:1: no column is named `title`"),
        ("", "no column is named `title`"),
        ("title,status\nA,\nFix a, b,todo\n", "tasks.csv:3: this row has 3 cells"),
        ('title\nA\n"B\nC\n', "tasks.csv:3: this row is not valid CSV"),
        ("title,Check,check\n", "two columns are `check`"),
        ("id,title\n1,\n", "tasks.csv:2: this task has no title"),
    ],
)
def test_mistakes(table, text, message):
    with pytest.raises(TreadleError, match=message):
        table(text).source.read()


def test_a_table_that_was_pasted_with_its_fence(tmp_path):
    assert list(TaskFiles(tmp_path, "tasks.csv", "```csv\ntitle,status\nA,todo\n```\n").tasks) == ["a"]


def test_a_hidden_check_is_one_command_whatever_commas_it_has(tmp_path):
    (task,) = TaskFiles(tmp_path, "tasks.csv", 'title,hidden_check\nA,"cut -d, -f1 a; true"\n').tasks.values()
    assert task.hidden_check == ("cut -d, -f1 a; true",)


def test_a_pasted_command_has_plain_spaces(tmp_path):
    (task,) = TaskFiles(tmp_path, "tasks.csv", "title,check\nA,! git\u00a0grep old\n").tasks.values()
    assert task.check == ("! git grep old",)
