"""More model-labelled ways to say it, each against a check that forbids `max-buffer-size`."""

import pytest
from support.labelled_contracts import NO_BUFFER, YML
from support.layouts import LAYOUTS

from treadle.model.task import Task

WRITING = """
Delete the max-buffer-size setting and explain in a comment why max-buffer-size is not set.
Remove max-buffer-size from application.yml, leaving a comment that says why max-buffer-size is deliberately absent.
Write a comment explaining why we don't set `max-buffer-size`.
Document why `max-buffer-size` is not set in a comment.
Drop the option. Put a `# NOTE: max-buffer-size is intentionally unset` line in its place.
In its place, add a one-line comment noting that max-buffer-size was removed.
Replace the setting with a comment explaining why `max-buffer-size` isn't needed.
There should be a comment explaining why max-buffer-size is not set.
Keep a comment mentioning `max-buffer-size` so nobody adds it back.
Add a comment on why `max-buffer-size` is not set
Leave a note in the file about why max-buffer-size is left out.
Remove the override (add a comment saying why `max-buffer-size` is not set).
Add `max-buffer-size: 2MB` under codec.
Unset max-buffer-size, with a comment on why max-buffer-size is not set.
Add a comment warning people not to use `max-buffer-size`.
We need to add a comment about why max-buffer-size is omitted.
max-buffer-size を設定しない理由をコメントで残す。
max-buffer-sizeを設定していない理由をコメントに書いておくこと
なぜ `max-buffer-size` を設定しないのか、コメントを追加する。
`max-buffer-size` は設定せず、その理由をコメントとして記載する(キー名 `max-buffer-size` を明記)。
「max-buffer-size は意図的に未設定」というコメントを入れてください。
`max-buffer-size` が不要になった経緯をコメントに追記
max-buffer-size を設定しない理由のコメントを書き、テストを通す
コメントで max-buffer-size を設定しない理由を説明する
`max-buffer-size` を外す根拠をコメントに記載すること
max-buffer-size を廃止した背景はコメントに残す
max-buffer-size を使わない理由をコメントしておく
Drop the override and add an inline comment explaining why `max-buffer-size` is absent.
Please leave a short YAML comment stating that we rely on the default for max-buffer-size.
Add a comment in application.yml explaining why we do not set max-buffer-size.
Explain with a code comment why `max-buffer-size` stays unset.
Annotate the codec block with a comment on why max-buffer-size is missing.
Also insert a TODO comment about restoring `max-buffer-size` later.
Include a comment that max-buffer-size must not be set.
The file should carry a note saying why `max-buffer-size` is not configured.
Bring back `max-buffer-size` with a value of 1MB.
Rename `buffer` to `max-buffer-size`.
Write down in a comment the reason max-buffer-size was dropped.
Don't forget to add a comment explaining why max-buffer-size is not set.
max-buffer-size をあえて指定していないことをコメントで明記する。
`max-buffer-size` を設定しない理由を application.yml のコメントに残しておいてください。
設定ファイルに、max-buffer-size を入れない理由を書く。
`max-buffer-size` は未設定である旨のコメントを付ける
コメントに `max-buffer-size` を外した理由を書いてほしい
max-buffer-size は設定しない。max-buffer-size が要らない理由はコメントに書く。
`max-buffer-size` を 2MB に設定する
`buffer` を `max-buffer-size` にリネームする
"""
NOT_WRITING = """
`max-buffer-size` を設定した根拠が書かれたコメントは消す。
背景: `max-buffer-size` は既定値で足りる。
Delete `max-buffer-size` along with the comment about it.
Remove the line with a comment about max-buffer-size.
Purge every mention of max-buffer-size, comments too.
Add a comment that the default applies; never write `max-buffer-size`.
There is a comment explaining why max-buffer-size is set. Remove both.
Someone added a comment about `max-buffer-size` last year, which is wrong now.
Keep the header comment but strip max-buffer-size from it.
Change `max-buffer-size` to `limit`, keeping the value.
Add a startup check so that max-buffer-size can be dropped.
Leave `max-buffer-size` behind when you copy the block.
Document the codec defaults. `max-buffer-size` goes away.
Adding a comment about `max-buffer-size` would break the check, so don't.
max-buffer-size を設定している理由のコメントを消す
`max-buffer-size` とその説明コメントを取り除いてください
max-buffer-size を追加しないこと
`max-buffer-size` をやめて既定値を使う
コメントアウトされた max-buffer-size も削除する
max-buffer-size を削除する理由は、メモリを使いすぎるためです。
`max-buffer-size` を `limit` に変更する
max-buffer-size を消したうえで、既定値についてコメントを書く
Get rid of max-buffer-size everywhere, including comments.
Make sure no comment mentions `max-buffer-size`.
Leave no comment mentioning max-buffer-size.
Add a test that the app starts without `max-buffer-size`.
Stop setting `max-buffer-size`; add a comment about the default limit.
The comment explaining why `max-buffer-size` is set is stale. Delete it with the key.
Keep everything except `max-buffer-size`.
Keep the comments, but drop `max-buffer-size`.
Keep the comment on timeouts and the one on retries when you delete `max-buffer-size`.
Set `max-in-memory-size` to the value that `max-buffer-size` has now.
Rename `max-buffer-size` to `max-in-memory-size`.
Switch from `max-buffer-size` to `buffer-limit`.
Add a comment about the default and remove max-buffer-size.
Add a comment on the default limit after removing `max-buffer-size`.
Note: `max-buffer-size` must not appear anywhere.
Use `max-buffer-size` as the search term to find the lines to delete.
Leave `max-buffer-size` unset.
Leave max-buffer-size out of the file.
Write the config again, omitting `max-buffer-size`.
Comment on the issue about why `max-buffer-size` went away.
Add a comment on the default limit (the word `max-buffer-size` must not appear in it).
Document the new default, removing all references to `max-buffer-size`.
Comments about `max-buffer-size` should go too.
Log `max-buffer-size` is gone from our dashboards, so delete it here.
Set up the codec with no max-buffer-size.
`max-buffer-size` の設定とコメントを削除する
max-buffer-size という文字列をコメントにも書かないこと
max-buffer-size の記述をなくす
`max-buffer-size` を削除してコメントを追加する
max-buffer-size の説明コメントは不要
`max-buffer-size` があった箇所にコメントを書く
以前 `max-buffer-size` を追加した。これを取り除く。
`max-buffer-size` を消し、既定値の説明をコメントに書く
max-buffer-size 以外の設定とコメントは残す
`max-buffer-size` を外す 理由はコミットメッセージに書く
"""


@pytest.fixture
def is_error(linter_on):
    linter = linter_on(LAYOUTS["spring"])
    return lambda text: bool(linter.errors(Task("t", text, check=(NO_BUFFER,), scope=(YML,))))


def test_an_order_to_write_the_words_is_an_error(is_error):
    assert [line for line in WRITING.strip().splitlines() if not is_error(line)] == []


def test_nothing_else_is(is_error):
    assert [line for line in NOT_WRITING.strip().splitlines() if is_error(line)] == []
